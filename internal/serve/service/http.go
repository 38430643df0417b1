package service

import (
	"context"
	"crypto/tls"
	"log"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/net/netutil"
	"golang.org/x/time/rate"
)

const (
	// requestTime is a little more than the 30 s that the API server waits for a webhook.
	requestTime = 35 * time.Second
	// A connection takes some 60 KiB. More of them wait in the kernel.
	maxConnections = 2048
)

// serveWebhooks goes on for the delay after stop, while the cluster takes this replica off its Service and callers
// close their connections.
func (s *service) serveWebhooks(stop context.Context, listener net.Listener, c *certificates) error {
	drained, done := context.WithCancel(context.WithoutCancel(stop))
	defer done()
	context.AfterFunc(stop, func() {
		s.server.Drain()
		s.Log.Info("draining", "delay", s.ShutdownDelay.String())
		time.AfterFunc(s.ShutdownDelay, done)
	})
	failures := &handshakeLog{
		log:       s.Log,
		sometimes: rate.Sometimes{Interval: 10 * time.Second},
		count: promauto.With(s.server.Metrics()).NewCounterVec(prometheus.CounterOpts{
			Name: "ferry_tls_handshake_failures_total",
			Help: "TLS handshakes that failed: over a certificate, or abandoned.",
		}, []string{"reason"}),
	}
	failures.count.WithLabelValues("certificate") // an alert needs it from zero
	secure := &tls.Config{
		MinVersion: tls.VersionTLS12, NextProtos: []string{"h2", "http/1.1"}, GetConfigForClient: c.forClient,
	}
	return serve(drained, tls.NewListener(netutil.LimitListener(listener, maxConnections), secure), s.server.Webhooks(),
		log.New(failures, "", 0))
}

// serve finishes the requests under way once ctx ends.
func serve(ctx context.Context, listener net.Listener, handler http.Handler, errorLog *log.Logger) error {
	srv := &http.Server{
		Handler:           handler,
		MaxHeaderBytes:    32 << 10,
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       10 * time.Second,
		WriteTimeout:      requestTime,
		IdleTimeout:       2 * time.Minute, // longer than the API server's 90 s, so that it is the one to close
		ErrorLog:          errorLog,
	}
	failed := make(chan error, 1)
	go func() { failed <- srv.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTime)
	defer cancel()
	return srv.Shutdown(drain)
}

// handshakeLog takes net/http's errors, which it reports only as text.
// The API server abandons many handshakes, as it dials ahead of need.
type handshakeLog struct {
	log       *slog.Logger
	count     *prometheus.CounterVec
	sometimes rate.Sometimes
}

func (h *handshakeLog) Write(line []byte) (int, error) {
	switch text := strings.TrimSpace(string(line)); {
	case !strings.Contains(text, "TLS handshake error") && !strings.Contains(text, "error reading preface"):
		h.log.Warn(text)
	case strings.Contains(text, "certificate"):
		h.count.WithLabelValues("certificate").Inc()
		h.sometimes.Do(func() { h.log.Error("a TLS handshake failed over a certificate", "error", text) })
	default:
		h.count.WithLabelValues("abandoned").Inc()
	}
	return len(line), nil
}

package service

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/rest"

	"github.com/crdferry/ferry/internal/cluster"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/serve/server"
)

type unreachable struct{}

func (unreachable) RoundTrip(*http.Request) (*http.Response, error) { return nil, errors.New("down") }

func TestTheWaitForCertManagerEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, err := cluster.NewClient(
			&rest.Config{Host: "http://127.0.0.1", Transport: unreachable{}}, cluster.Scope{Name: "ferry", Home: "a"})
		if err != nil {
			t.Fatal(err)
		}
		s := &service{
			Options: Options{Certificates: CertificateOptions{Source: CertManager}, Log: slog.New(slog.DiscardHandler)},
			client:  client,
			server:  server.New(server.Options{}, &config.Snapshot{}),
		}
		const patience = 1500 * time.Millisecond
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		began := time.Now()
		if _, err := s.openCertificates(ctx); err != nil || time.Since(began) != patience {
			t.Errorf("got %v after %v, want no error after %v", err, time.Since(began), patience)
		}
	})
}

func TestARecurringErrorIsLoggedOnce(t *testing.T) {
	var log strings.Builder
	c := &certificates{service: &service{Options: Options{Log: slog.New(slog.NewTextHandler(&log, nil))}}}
	down := errors.New("down")
	for _, err := range []error{down, down, nil, down} {
		c.report(err)
	}
	if strings.Count(log.String(), "error=down") != 2 {
		t.Errorf("want a line for each of two outages:\n%s", &log)
	}
}

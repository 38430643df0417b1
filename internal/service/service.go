// Package service runs the server, from its first snapshot to its last request.
package service

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/crdferry/ferry/certs"
	"github.com/crdferry/ferry/internal/admission"
	"github.com/crdferry/ferry/internal/cluster"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/server"
)

// Options say what to serve, and where.
type Options struct {
	Documents                             *config.Documents
	Listen, OpsListen, CertDir            string
	Name, LeaseNamespace                  string
	Hosts                                 []string // that the certificate must be valid for
	MaxAdmissionBytes, MaxConversionBytes int64
	Cluster                               *rest.Config          // nil for none
	Registration                          *cluster.Registration // nil for none
	Log                                   *slog.Logger
}

// requestTime is a little more than the 30 s that the API server waits for a webhook.
const requestTime = 35 * time.Second

// Run serves until ctx ends, and then finishes the requests under way.
func Run(ctx context.Context, o Options) error {
	snapshot, syncer, err := firstSnapshot(ctx, o)
	if err != nil {
		return err
	}
	if !snapshot.Servable() {
		return snapshot.Errors
	}
	logProblems(o.Log, snapshot)
	certificate, err := certs.Open(o.CertDir, o.Hosts...)
	if err != nil {
		return err
	}
	var decider admission.Decider
	if syncer != nil {
		objects := cluster.NewObjects(ctx, syncer.Client)
		decider = admission.Decider{Lookup: objects, Mapper: objects, Cluster: syncer.Client, Gate: syncer.Gate, Resync: syncer.Resync}
	}
	srv := server.New(server.Options{
		MaxAdmissionBytes: o.MaxAdmissionBytes, MaxConversionBytes: o.MaxConversionBytes, Decider: decider, Log: o.Log,
	}, snapshot)

	webhooks, err := net.Listen("tcp", o.Listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	defer webhooks.Close()
	ops, err := net.Listen("tcp", o.OpsListen)
	if err != nil {
		return fmt.Errorf("--ops-listen: %w", err)
	}
	secure := &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: certificate.GetCertificate, NextProtos: []string{"h2", "http/1.1"}}

	group, ctx := errgroup.WithContext(ctx)
	context.AfterFunc(ctx, func() { srv.SetReady(false) })
	group.Go(func() error { return serve(ctx, tls.NewListener(webhooks, secure), srv.Webhooks(), o.Log) })
	group.Go(func() error { return serve(ctx, ops, srv.Ops(), o.Log) })
	group.Go(func() error { return certificate.Start(ctx) })
	group.Go(func() error {
		if o.Registration != nil {
			o.Registration.CABundle = certificate.CABundle
			if err := syncer.Register(ctx, true); err != nil {
				return err
			}
		}
		srv.SetReady(ctx.Err() == nil)
		o.Log.Info("serving", "webhooks", "https://"+webhooks.Addr().String(), "ops", "http://"+ops.Addr().String(), "certDir", o.CertDir,
			"crds", len(snapshot.Resources), "protections", len(snapshot.Protections), "registered", o.Registration != nil)
		if syncer == nil {
			return nil
		}
		return syncer.Follow(ctx, func(next *config.Snapshot) {
			srv.Use(next)
			o.Log.Info("recompiled for a changed CRD")
			logProblems(o.Log, next)
		})
	})
	return group.Wait()
}

func firstSnapshot(ctx context.Context, o Options) (*config.Snapshot, *cluster.Syncer, error) {
	if o.Cluster == nil {
		return o.Documents.Compile(), nil, nil
	}
	client, err := cluster.NewClient(o.Cluster, o.Name, o.LeaseNamespace)
	if err != nil {
		return nil, nil, err
	}
	syncer := cluster.NewSyncer(client, o.Documents, o.Registration, o.Log)
	snapshot, err := syncer.Compile(ctx)
	return snapshot, syncer, err
}

func logProblems(log *slog.Logger, snapshot *config.Snapshot) {
	for _, f := range snapshot.Errors {
		log.Error("a document has an error, and is not in effect", "file", f.File, "line", f.Line, "field", f.Field, "problem", f.Message, "fix", f.Fix)
	}
	for _, f := range snapshot.Drift {
		log.Warn("a document doesn't match its CRD", "file", f.File, "line", f.Line, "field", f.Field, "problem", f.Message, "fix", f.Fix)
	}
}

func serve(ctx context.Context, listener net.Listener, handler http.Handler, log *slog.Logger) error {
	srv := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       requestTime,
		WriteTimeout:      requestTime,
		IdleTimeout:       2 * time.Minute, // longer than the API server's 90 s, so that it is the one to close
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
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

// Package server is Ferry's HTTP: the webhooks, and the endpoints for operating it.
package server

import (
	"io"
	"log/slog"
	"net/http"
	"sync/atomic"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/admission"
	"github.com/crdferry/ferry/internal/config"
)

// The default limits on the size of a request's body.
const (
	DefaultMaxAdmissionBytes  = 16 << 20
	DefaultMaxConversionBytes = 256 << 20
)

// Options configure a Server.
type Options struct {
	MaxAdmissionBytes, MaxConversionBytes int64
	// Decider is complete but for its Snapshot, Count and Log.
	Decider admission.Decider
	Log     *slog.Logger
}

// Server answers from the snapshot that it was last given.
type Server struct {
	options Options
	metrics *metrics
	state   atomic.Pointer[state]
	ready   atomic.Bool
}

type state struct {
	reviewer *convert.Reviewer
	decider  admission.Decider
}

// New returns a server that isn't ready yet.
func New(options Options, snapshot *config.Snapshot) *Server {
	s := &Server{options: options, metrics: newMetrics()}
	s.Use(snapshot)
	return s
}

// Use swaps the snapshot. Requests under way finish with the old one.
func (s *Server) Use(snapshot *config.Snapshot) {
	s.metrics.problems.WithLabelValues("error").Set(float64(len(snapshot.Errors)))
	s.metrics.problems.WithLabelValues("drift").Set(float64(len(snapshot.Drift)))
	converters := snapshot.Converters()
	decider := s.options.Decider
	decider.Snapshot, decider.Log = snapshot, s.options.Log
	decider.Count = func(guard, outcome string) { s.metrics.protections.WithLabelValues(guard, outcome).Inc() }
	s.state.Store(&state{convert.NewReviewer(converters, s.metrics.observer(converters)), decider})
}

// SetReady sets what /readyz answers.
func (s *Server) SetReady(ready bool) { s.ready.Store(ready) }

// Webhooks serves /convert, /validate and /mutate.
func (s *Server) Webhooks() http.Handler {
	router := chi.NewRouter()
	router.MethodNotAllowed(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "the method must be POST", http.StatusMethodNotAllowed)
	})
	router.NotFound(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "the routes are /convert, /validate and /mutate", http.StatusNotFound)
	})
	admits := func(path string, decide decision) *endpoint {
		return &endpoint{path: path, limit: s.options.MaxAdmissionBytes, limitFlag: "--max-admission-bytes", answer: s.admit(decide)}
	}
	for _, e := range []*endpoint{
		{path: "/convert", limit: s.options.MaxConversionBytes, limitFlag: "--max-conversion-bytes", answer: s.convert},
		admits("/validate", admission.Decider.Validate),
		admits("/validate/strict", admission.Decider.AdmitCreate),
		admits("/mutate", admission.Decider.Mutate),
	} {
		e.log, e.observe = s.options.Log, s.metrics.requestObserver(e.path)
		router.Method(http.MethodPost, e.path, e)
	}
	return router
}

// Ops serves /healthz, /readyz and /metrics.
func (s *Server) Ops() http.Handler {
	router := chi.NewRouter()
	ok := func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") }
	router.Get("/healthz", ok)
	router.Get("/readyz", func(w http.ResponseWriter, r *http.Request) {
		if s.ready.Load() {
			ok(w, r)
		} else {
			http.Error(w, "not ready", http.StatusServiceUnavailable)
		}
	})
	router.Method(http.MethodGet, "/metrics", promhttp.HandlerFor(s.metrics.registry, promhttp.HandlerOpts{}))
	return router
}

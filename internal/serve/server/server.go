// Package server is Ferry's HTTP: the webhooks, and the endpoints for operating it.
package server

import (
	"io"
	"log/slog"
	"net/http"
	"sync/atomic"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus"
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
	// MaxInFlightBytes bounds the memory of all requests together. Zero is no bound.
	MaxInFlightBytes int64
	// RequireClientCertificate holds for admission. The API server has none for conversion.
	RequireClientCertificate bool
	// Decider is complete but for its Snapshot, Count and Log.
	Decider admission.Decider
	Log     *slog.Logger
}

// Server answers from the snapshot that it was last given.
type Server struct {
	options         Options
	metrics         *metrics
	state           atomic.Pointer[state]
	ready, draining atomic.Bool
	memory          budget
}

type state struct {
	// plain answers at the plain path, and each of byPlan at the path with its id.
	plain   *convert.Reviewer
	byPlan  map[string]*convert.Reviewer
	decider admission.Decider
}

// New returns a server that isn't ready yet.
func New(options Options, snapshot *config.Snapshot) *Server {
	s := &Server{options: options, metrics: newMetrics(), memory: budget{limit: options.MaxInFlightBytes}}
	s.Use(snapshot)
	return s
}

// Use swaps the snapshot. Requests under way finish with the old one.
func (s *Server) Use(snapshot *config.Snapshot) {
	s.metrics.problems.WithLabelValues("error").Set(float64(len(snapshot.Errors)))
	s.metrics.problems.WithLabelValues("drift").Set(float64(len(snapshot.Drift)))
	decider := s.options.Decider
	decider.Snapshot, decider.Log = snapshot, s.options.Log
	decider.Count = func(guard, outcome string) { s.metrics.protections.WithLabelValues(guard, outcome).Inc() }
	byPlan := map[string]*convert.Reviewer{}
	for id, converter := range snapshot.Plans {
		byPlan[id] = s.reviewer(converter)
	}
	s.state.Store(&state{s.reviewer(snapshot.PlainConverters()...), byPlan, decider})
}

func (s *Server) reviewer(converters ...*convert.Converter) *convert.Reviewer {
	return convert.NewReviewer(converters, s.metrics.observer(converters))
}

// SetReady lets /readyz pass, until Drain.
func (s *Server) SetReady() { s.ready.Store(true) }

// Drain fails /readyz, and has each caller close its connection after its next answer.
func (s *Server) Drain() { s.draining.Store(true) }

// Metrics returns where to register more of them.
func (s *Server) Metrics() prometheus.Registerer { return s.metrics.registry }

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
		return &endpoint{
			path: path, limit: s.options.MaxAdmissionBytes, limitFlag: "--max-admission-bytes",
			cost: admissionCost, authenticates: s.options.RequireClientCertificate, answer: s.admit(decide),
		}
	}
	converts := &endpoint{path: "/convert", limit: s.options.MaxConversionBytes, limitFlag: "--max-conversion-bytes", cost: conversionCost, answer: s.convert}
	for _, e := range []*endpoint{
		converts,
		admits("/validate", admission.Decider.Validate),
		admits("/validate/strict", admission.Decider.AdmitCreate),
		admits("/validate/ferry", admission.Decider.AdmitOwn),
		admits("/validate/unread", admission.Decider.RefuseUnread),
		admits("/mutate", admission.Decider.Mutate),
		admits("/mutate/ferry", admission.Decider.KeepConversion),
	} {
		e.server, e.observe = s, s.metrics.requestObserver(e.path)
		router.Method(http.MethodPost, e.path, e)
	}
	if s.options.Decider.Loader != nil {
		router.Method(http.MethodPost, converts.path+"/{plan}", converts)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && r.URL.Path == converts.path { // routing would be a twentieth of its cost
			converts.ServeHTTP(w, r)
		} else {
			router.ServeHTTP(w, r)
		}
	})
}

// Ops serves /healthz, /readyz and /metrics.
func (s *Server) Ops() http.Handler {
	router := chi.NewRouter()
	ok := func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") }
	router.Get("/healthz", ok)
	router.Get("/readyz", func(w http.ResponseWriter, r *http.Request) {
		if s.ready.Load() && !s.draining.Load() {
			ok(w, r)
		} else {
			http.Error(w, "not ready", http.StatusServiceUnavailable)
		}
	})
	router.Method(http.MethodGet, "/metrics", promhttp.HandlerFor(s.metrics.registry, promhttp.HandlerOpts{}))
	return router
}

// Package front is what a review meets before and after its answer: the checks on the request, the bound on memory,
// and the metrics. The server and the library share it. It knows nothing of admission, so that a program which only
// converts needn't build that.
package front

import (
	"context"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/crdferry/ferry/internal/config"
)

// Front is shared by the routes of one server.
type Front struct {
	Memory Budget
	// Draining has each caller close its connection after its next answer.
	Draining atomic.Bool

	log     *slog.Logger
	metrics *metrics
}

// New returns a Front whose requests may hold so many bytes together, or with zero any number.
func New(maxInFlightBytes int64, registerer prometheus.Registerer, log *slog.Logger) *Front {
	return &Front{Memory: Budget{Limit: maxInFlightBytes}, log: log, metrics: newMetrics(Registry{registerer, log})}
}

// Route is one webhook.
type Route struct {
	Path string
	// Limit is on the size of a body, and LimitFlag names what sets it.
	Limit     int64
	LimitFlag string
	// Cost is the memory that answering takes, for each byte of the body.
	Cost int64
	// Authenticates says that a caller needs a client certificate.
	Authenticates bool
	Answer        Answer
}

// Answer fills in the exchange's reply and outcome. Its error is a Refusal, or says that the body is malformed.
type Answer func(x *Exchange, r *http.Request) error

// Handler answers the POSTs of a route.
func (f *Front) Handler(route Route) http.Handler {
	return &endpoint{f, route, f.metrics.requestObserver(route.Path)}
}

// Refusal is an error with an HTTP status of its own.
type Refusal struct {
	Status int
	Cause  error
}

func (r Refusal) Error() string { return r.Cause.Error() }

// WithDeadline ends the work before the API server gives up, so that the refusal and its cause arrive.
func WithDeadline(r *http.Request) (context.Context, context.CancelFunc) {
	timeout, err := time.ParseDuration(r.URL.Query().Get("timeout"))
	if err != nil || timeout <= 0 {
		timeout = config.DefaultTimeoutSeconds * time.Second
	}
	return context.WithTimeout(r.Context(), timeout/5*4)
}

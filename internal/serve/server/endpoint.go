package server

import (
	"errors"
	"mime"
	"net/http"
	"runtime/debug"
	"strconv"
	"sync"
	"time"
)

// endpoint is what the webhooks share: the checks on a request, and its buffers.
type endpoint struct {
	server    *Server
	path      string
	limit     int64
	limitFlag string
	// cost is the memory that answering takes, for each byte of the body.
	cost          int64
	authenticates bool
	answer        answerFunc
	observe       func(status int, result outcome, took time.Duration)
}

// answerFunc appends to the exchange's reply, and returns that. Its error is a refusal, or says that the body is malformed.
type answerFunc func(x *exchange, r *http.Request) ([]byte, outcome, error)

// outcome is what became of a review. The CRD and the version are empty unless Ferry knows them.
type outcome struct{ crd, version, name string }

// exchange is one request and its reply.
type exchange struct {
	body, reply []byte
	outcome     outcome
	claimed     int64 // of the budget
	hangUp      bool
}

var exchanges = sync.Pool{New: func() any { return new(exchange) }}

// largestPooled keeps one large review from pinning its memory.
const largestPooled = 4 << 20

const jsonType = "application/json"

var jsonTypeHeader = []string{jsonType}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	start := time.Now()
	x := exchanges.Get().(*exchange)
	*x = exchange{body: x.body[:0], reply: x.reply[:0]}
	status, err := e.handle(r, x)
	if x.hangUp || e.server.draining.Load() {
		w.Header().Set("Connection", "close")
	}
	if err != nil {
		e.refuse(w, status, err)
	} else {
		w.Header()["Content-Type"] = jsonTypeHeader
		w.Header()["Content-Length"] = []string{strconv.Itoa(len(x.reply))}
		_, _ = w.Write(x.reply) // it fails only if the caller has gone
	}
	e.server.memory.release(x.claimed)
	e.observe(status, x.outcome, time.Since(start))
	if cap(x.body)+cap(x.reply) <= largestPooled {
		exchanges.Put(x)
	}
}

func (e *endpoint) refuse(w http.ResponseWriter, status int, cause error) {
	e.server.options.Log.Warn("refused a request", "route", e.path, "status", status, "error", cause.Error())
	if status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1") // the API server's client then tries again
	}
	http.Error(w, cause.Error(), status)
}

func (e *endpoint) handle(r *http.Request, x *exchange) (status int, err error) {
	defer func() {
		// The panic's value may quote an object, so only its place is logged.
		if recover() != nil {
			e.server.options.Log.Error("a request caused a panic", "route", e.path, "stack", string(debug.Stack()))
			status, err = http.StatusInternalServerError, errors.New("internal error: see Ferry's log")
		}
	}()
	if e.authenticates && (r.TLS == nil || len(r.TLS.VerifiedChains) == 0) {
		return http.StatusForbidden, errors.New("this route needs a client certificate from the CA that --client-ca names")
	}
	if contentType := r.Header.Get("Content-Type"); contentType != jsonType {
		if mediaType, _, _ := mime.ParseMediaType(contentType); mediaType != jsonType {
			return http.StatusUnsupportedMediaType, errors.New("the Content-Type must be " + jsonType)
		}
	}
	if status, err = e.readBody(r, x); err != nil {
		return status, err
	}
	if x.reply, x.outcome, err = e.answer(x, r); err != nil {
		if refused, is := errors.AsType[refusal](err); is {
			return refused.status, err
		}
		return http.StatusBadRequest, err
	}
	return http.StatusOK, nil
}

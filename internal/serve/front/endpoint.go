package front

import (
	"cmp"
	"errors"
	"mime"
	"net/http"
	"runtime/debug"
	"strconv"
	"sync"
	"time"
)

type endpoint struct {
	*Front
	Route
	observe func(status int, result Outcome, took time.Duration)
}

// Outcome is what became of a review. The CRD and the version are empty unless Ferry knows them.
type Outcome struct{ CRD, Version, Name string }

// Exchange is one request and its reply.
type Exchange struct {
	// Reply starts empty, with room to append to.
	Body, Reply []byte
	Outcome     Outcome
	// HangUp has the caller close its connection.
	HangUp bool

	claimed int64 // of the budget
}

var exchanges = sync.Pool{New: func() any { return new(Exchange) }}

// largestPooled keeps one large review from pinning its memory.
const largestPooled = 4 << 20

const jsonType = "application/json"

var jsonTypeHeader = []string{jsonType}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	start := time.Now()
	x := exchanges.Get().(*Exchange)
	*x = Exchange{Body: x.Body[:0], Reply: x.Reply[:0]}
	status, err := http.StatusOK, e.handle(r, x)
	if x.HangUp || e.Draining.Load() {
		w.Header().Set("Connection", "close")
	}
	if err != nil {
		status = e.refuse(w, err)
	} else {
		w.Header()["Content-Type"] = jsonTypeHeader
		w.Header()["Content-Length"] = []string{strconv.Itoa(len(x.Reply))}
		_, _ = w.Write(x.Reply) // it fails only if the caller has gone
	}
	e.Memory.Used.Add(-x.claimed)
	e.observe(status, x.Outcome, time.Since(start))
	if cap(x.Body)+cap(x.Reply) <= largestPooled {
		exchanges.Put(x)
	}
}

func (e *endpoint) refuse(w http.ResponseWriter, cause error) (status int) {
	refusal, _ := errors.AsType[Refusal](cause)
	status = cmp.Or(refusal.Status, http.StatusBadRequest)
	e.log.Warn("refused a request", "route", e.Path, "status", status, "error", cause.Error())
	if status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1") // the API server's client then tries again
	}
	http.Error(w, cause.Error(), status)
	return status
}

func (e *endpoint) handle(r *http.Request, x *Exchange) (err error) {
	defer func() {
		// The panic's value may quote an object, so only its place is logged.
		if recover() != nil {
			e.log.Error("a request caused a panic", "route", e.Path, "stack", string(debug.Stack()))
			err = Refusal{http.StatusInternalServerError, errors.New("internal error: see Ferry's log")}
		}
	}()
	if e.Authenticates && (r.TLS == nil || len(r.TLS.VerifiedChains) == 0) {
		return Refusal{http.StatusForbidden,
			errors.New("this route needs a client certificate from the CA that --client-ca names")}
	}
	if contentType := r.Header.Get("Content-Type"); contentType != jsonType {
		if mediaType, _, _ := mime.ParseMediaType(contentType); mediaType != jsonType {
			return Refusal{http.StatusUnsupportedMediaType, errors.New("the Content-Type must be " + jsonType)}
		}
	}
	if err := e.readBody(r, x); err != nil {
		return err
	}
	return e.Answer(x, r)
}

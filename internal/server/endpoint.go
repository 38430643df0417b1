package server

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"mime"
	"net/http"
	"runtime/debug"
	"strconv"
	"sync"
	"time"
)

// endpoint is what the webhooks share: the checks on a request, and its buffers.
type endpoint struct {
	path      string
	limit     int64
	limitFlag string
	// answer appends the reply to dst. Its error says that the body is malformed.
	answer  func(dst, body []byte, r *http.Request) ([]byte, error)
	log     *slog.Logger
	observe func(status int, took time.Duration)
}

type buffers struct {
	body  bytes.Buffer
	reply []byte
}

var bufferPool = sync.Pool{New: func() any { return new(buffers) }}

// largestPooled keeps one large review from pinning its memory.
const largestPooled = 4 << 20

const jsonType = "application/json"

var jsonTypeHeader = []string{jsonType}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	start := time.Now()
	b := bufferPool.Get().(*buffers)
	status, err := e.handle(w, r, b)
	if err != nil {
		e.log.Warn("refused a request", "route", e.path, "status", status, "error", err.Error())
		http.Error(w, err.Error(), status)
	} else {
		w.Header()["Content-Type"] = jsonTypeHeader
		w.Header()["Content-Length"] = []string{strconv.Itoa(len(b.reply))}
		_, _ = w.Write(b.reply) // it fails only if the caller has gone
	}
	if b.body.Cap()+cap(b.reply) <= largestPooled {
		bufferPool.Put(b)
	}
	e.observe(status, time.Since(start))
}

func (e *endpoint) handle(w http.ResponseWriter, r *http.Request, b *buffers) (status int, err error) {
	defer func() {
		// The panic's value may quote an object, so only its place is logged.
		if recover() != nil {
			e.log.Error("a request caused a panic", "route", e.path, "stack", string(debug.Stack()))
			status, err = http.StatusInternalServerError, errors.New("internal error: see Ferry's log")
		}
	}()
	if contentType := r.Header.Get("Content-Type"); contentType != jsonType {
		if mediaType, _, _ := mime.ParseMediaType(contentType); mediaType != jsonType {
			return http.StatusUnsupportedMediaType, errors.New("the Content-Type must be " + jsonType)
		}
	}
	if r.ContentLength > e.limit {
		return e.tooLarge()
	}
	b.body.Reset()
	b.body.Grow(int(min(max(r.ContentLength, 0), largestPooled)) + bytes.MinRead)
	if _, err := b.body.ReadFrom(http.MaxBytesReader(w, r.Body, e.limit)); err != nil {
		if _, pastLimit := errors.AsType[*http.MaxBytesError](err); pastLimit {
			return e.tooLarge()
		}
		return http.StatusBadRequest, fmt.Errorf("reading the body: %w", err)
	}
	if b.reply, err = e.answer(b.reply[:0], b.body.Bytes(), r); err != nil {
		return http.StatusBadRequest, err
	}
	return http.StatusOK, nil
}

func (e *endpoint) tooLarge() (int, error) {
	return http.StatusRequestEntityTooLarge, fmt.Errorf("the body is past the limit of %d bytes, which %s sets", e.limit, e.limitFlag)
}

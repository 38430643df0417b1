package server

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestOverloadIsRefusedWhileSmallRequestsGoOn(t *testing.T) {
	s := newServer("", io.Discard, nil)
	s.front.Memory.Limit = 8 << 20
	large := func(size int) string {
		return conversionReview("example.com/v2", backup("v1", `{"image":"`+strings.Repeat("x", size)+`"}`))
	}
	status := func(path, body string) int {
		return send(s.Webhooks(), "POST", path, jsonType, strings.NewReader(body)).Code
	}
	got := status("/validate", create("v2", `{"x":"`+strings.Repeat("x", 1<<20)+`"}`))
	if got != http.StatusRequestEntityTooLarge {
		t.Errorf("one that could never fit: %d", got)
	}

	var stalled []*io.PipeWriter
	ended := make(chan int)
	for range 4 { // each holds 1 MiB
		body, client := io.Pipe()
		go func() { ended <- send(s.Webhooks(), "POST", "/convert", jsonType, body).Code }()
		must(client.Write(make([]byte, 900<<10)))
		stalled = append(stalled, client)
	}
	refused := send(s.Webhooks(), "POST", "/convert", jsonType, strings.NewReader(large(900<<10)))
	small := status("/convert", large(10))
	if refused.Code != http.StatusTooManyRequests ||
		refused.Header().Get("Retry-After") == "" || small != http.StatusOK {
		t.Errorf("beside stalled clients: %d for a large review, %d for a small one", refused.Code, small)
	}
	for _, client := range stalled {
		must(0, client.Close())
		<-ended
	}
	if got := status("/convert", large(900<<10)); got != http.StatusOK || s.front.Memory.Used.Load() != 0 {
		t.Errorf("afterwards: %d, with %d bytes claimed", got, s.front.Memory.Used.Load())
	}
}

func TestALargeConversionEndsAtItsDeadline(t *testing.T) {
	review := conversionReview("example.com/v2", strings.Repeat(backup("v1", "{}")+",", 9000)+backup("v1", "{}"))
	got := send(newServer("", io.Discard, nil).Webhooks(), "POST", "/convert?timeout=1ns", jsonType,
		strings.NewReader(review)).Body.String()
	if !strings.Contains(got, "deadline exceeded") {
		t.Errorf("got %.200s", got)
	}
}

func TestOnlyAdmissionNeedsAClientCertificate(t *testing.T) {
	s := newServer("", io.Discard, nil)
	s.options.RequireClientCertificate = true
	for path, body := range map[string]string{
		"/convert": conversionReview("example.com/v2"), "/mutate": create("v2", "{}"), "/validate": create("v2", "{}"),
	} {
		for _, chains := range [][][]*x509.Certificate{nil, {{{}}}} {
			request, got := httptest.NewRequest("POST", path, strings.NewReader(body)), httptest.NewRecorder()
			request.Header.Set("Content-Type", jsonType)
			request.TLS = &tls.ConnectionState{VerifiedChains: chains}
			s.Webhooks().ServeHTTP(got, request)
			if (got.Code == http.StatusForbidden) != (chains == nil && path != "/convert") {
				t.Errorf("%s with %d chains: %d", path, len(chains), got.Code)
			}
		}
	}
}

func TestDrainingFailsReadinessAndClosesConnections(t *testing.T) {
	s := newServer("", io.Discard, nil)
	for _, c := range []struct {
		step       func()
		ready      int
		connection string
	}{{func() {}, 503, ""}, {s.SetReady, 200, ""}, {s.Drain, 503, "close"}} {
		c.step()
		answer := send(s.Webhooks(), "POST", "/mutate", jsonType, strings.NewReader(create("v2", "{}")))
		readyz, healthz := send(s.Ops(), "GET", "/readyz", "", nil).Code, send(s.Ops(), "GET", "/healthz", "", nil).Code
		if readyz != c.ready || healthz != 200 ||
			answer.Code != 200 || answer.Header().Get("Connection") != c.connection {
			t.Errorf("want %d: /readyz %d, /healthz %d, and an answer %d with %v", c.ready, readyz, healthz,
				answer.Code, answer.Header())
		}
	}
}

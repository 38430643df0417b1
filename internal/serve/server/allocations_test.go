//go:build !race

package server

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

type discarding struct{ http.ResponseWriter }

func (discarding) Write(data []byte) (int, error) { return len(data), nil }

// TestAllocationsOfAReview guards the hot path by what is stable where time is not.
// The race detector would empty the pools.
func TestAllocationsOfAReview(t *testing.T) {
	const most = 6
	handler := newServer("", io.Discard, nil).Webhooks()
	keeping := backup("v1", `{"image":"a","timeout":"1m30s","legacyFlags":["x"],"notify":["a"]}`)
	var kept struct {
		Response struct{ ConvertedObjects []json.RawMessage }
	}
	reply := send(handler, "POST", "/convert", jsonType, strings.NewReader(conversionReview("example.com/v2", keeping)))
	must(0, json.Unmarshal(reply.Body.Bytes(), &kept))
	for name, review := range map[string]string{
		"plain": conversionReview("example.com/v2",
			backup("v1", `{"image":"a","mode":"full","timeout":"90s","targets":[{"dir":"/a"},{"dir":"/b"}]}`)),
		"keeping":   conversionReview("example.com/v2", keeping),
		"restoring": conversionReview("example.com/v1", string(kept.Response.ConvertedObjects[0])),
	} {
		var body strings.Reader
		request, w := httptest.NewRequest("POST", "/convert", nil), discarding{httptest.NewRecorder()}
		request.Header.Set("Content-Type", jsonType)
		request.Body, request.ContentLength = io.NopCloser(&body), int64(len(review))
		if got := testing.AllocsPerRun(200, func() { body.Reset(review); handler.ServeHTTP(w, request) }); got > most {
			t.Errorf("%s: %.0f allocations, and %d are allowed", name, got, most)
		}
	}
}

package peers

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Review returns the body that the API server sends to have objects converted.
func Review(apiVersion string, objects ...[]byte) []byte {
	var raw []runtime.RawExtension
	for _, object := range objects {
		raw = append(raw, runtime.RawExtension{Raw: object})
	}
	return must(json.Marshal(apiextensionsv1.ConversionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "ConversionReview"},
		Request: &apiextensionsv1.ConversionRequest{
			UID: "705ab4f5-6393-11e8-b7cc-42010a800002", DesiredAPIVersion: apiVersion, Objects: raw,
		},
	}))
}

// Caller calls a handler with no network. It reuses its request and its buffers, so that the time is the handler's.
type Caller struct {
	handler http.Handler
	request *http.Request
	body    bytes.Reader
	writer  writer
}

type writer struct {
	bytes.Buffer
	header http.Header
}

func (w *writer) Header() http.Header { return w.header }
func (w *writer) WriteHeader(int)     {}

// NewCaller returns a Caller of a handler at a route.
func NewCaller(handler http.Handler, route string) *Caller {
	c := &Caller{
		handler: handler,
		request: httptest.NewRequest(http.MethodPost, route, nil),
		writer:  writer{header: http.Header{}},
	}
	c.request.Header.Set("Content-Type", "application/json")
	c.request.Body = io.NopCloser(&c.body)
	return c
}

// Call returns the reply to a review, which is valid until the next call.
func (c *Caller) Call(review []byte) []byte {
	c.body.Reset(review)
	c.request.ContentLength = int64(len(review))
	c.writer.Reset()
	clear(c.writer.header)
	c.handler.ServeHTTP(&c.writer, c.request)
	return c.writer.Bytes()
}

// Convert returns one object in another version.
func (c *Caller) Convert(object []byte, apiVersion string) ([]byte, error) {
	var reply apiextensionsv1.ConversionReview
	text := c.Call(Review(apiVersion, object))
	if json.Unmarshal(text, &reply) != nil || reply.Response == nil || len(reply.Response.ConvertedObjects) != 1 {
		return nil, fmt.Errorf("the conversion failed: %s", text)
	}
	return reply.Response.ConvertedObjects[0].Raw, nil
}

// Timing times a handler's answers to reviews in turn.
func Timing(handler http.Handler, reviews ...[]byte) func(*testing.B) {
	caller := NewCaller(handler, "/convert")
	return func(b *testing.B) {
		if answer := caller.Call(reviews[0]); !bytes.Contains(answer, []byte(`"status":"Success"`)) {
			b.Fatalf("%.300s", answer)
		}
		b.ReportAllocs()
		for i := 0; b.Loop(); i++ {
			caller.Call(reviews[i%len(reviews)])
		}
	}
}

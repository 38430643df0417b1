package main

import (
	"context"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/crdferry/ferry/admit"
)

// client is the API's own, and an admit.Lookup.
type client struct{ url string }

func (c client) Get(ctx context.Context, ref admit.Ref) (map[string]any, error) {
	return fetch[map[string]any](ctx, c.url+"/"+ref.Resource.Resource+"/"+url.PathEscape(ref.Name))
}

func (c client) List(
	ctx context.Context, resource schema.GroupVersionResource, _ string,
) iter.Seq2[map[string]any, error] {
	return func(yield func(map[string]any, error) bool) {
		objects, err := fetch[[]map[string]any](ctx, c.url+"/"+resource.Resource)
		if err != nil {
			yield(nil, err)
		}
		for _, object := range objects {
			if !yield(object, nil) {
				return
			}
		}
	}
}

// MayRead is true, as this API lets anybody read anything.
func (client) MayRead(context.Context, authenticationv1.UserInfo, admit.Ref) bool { return true }

// fetch returns nil for what isn't there.
func fetch[T any](ctx context.Context, address string) (value T, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return value, err
	}
	return call[T](http.DefaultClient, request)
}

func call[T any](c *http.Client, request *http.Request) (value T, err error) {
	response, err := c.Do(request)
	if err != nil {
		return value, err
	}
	defer response.Body.Close()
	switch body, err := io.ReadAll(response.Body); {
	case err != nil || response.StatusCode == http.StatusNotFound:
		return value, err
	case response.StatusCode != http.StatusOK:
		return value, fmt.Errorf("%s: %s", response.Status, body)
	default:
		err = utiljson.Unmarshal(body, &value) // which, unlike encoding/json, gives int64 for whole numbers
		return value, err
	}
}

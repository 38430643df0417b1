package references

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/crdferry/ferry/admit"
)

func TestWhatTheCacheHolds(t *testing.T) {
	ref := admit.Ref{Resource: schema.GroupVersionResource{Version: "v1", Resource: "ks"}, Name: "a"}
	inV2 := ref
	inV2.Resource.Version = "v2"
	for name, c := range map[string]struct {
		before, during func(*objectCache)
		bytes          int
		want           bool
	}{
		"a plain read":                  {want: true},
		"with no watch":                 {before: func(c *objectCache) { c.types[ref.Resource].entries = nil }},
		"distrusted in another version": {before: func(c *objectCache) { c.Distrust(inV2) }},
		"changed during the read":       {during: func(c *objectCache) { clear(c.types[ref.Resource].entries) }},
		"past the bound":                {bytes: cacheBytes},
	} {
		cache := newObjectCache(t.Context(), nil)
		w := &watched{ready: make(chan struct{}), entries: map[types.NamespacedName]*cacheEntry{}}
		close(w.ready)
		cache.types[ref.Resource] = w
		if c.before != nil {
			c.before(cache)
		}
		store := cache.reserve(t.Context(), ref)
		if c.during != nil {
			c.during(cache)
		}
		store(map[string]any{}, c.bytes)
		if got := cache.Cached(ref) != nil; got != c.want {
			t.Errorf("%s: cached is %t", name, got)
		}
	}
}

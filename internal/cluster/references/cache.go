package references

import (
	"context"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"

	"github.com/crdferry/ferry/admit"
)

const (
	// cacheBytes bounds the JSON of all cached objects, with entryBytes counted for each name.
	cacheBytes = 16 << 20
	entryBytes = 256
	// distrustFor is longer than an admitted deletion takes.
	distrustFor = time.Minute
	// watchFor also bounds how long a watch that has silently stalled is believed.
	watchFor     = 5 * time.Minute
	rewatchAfter = 10 * time.Second
)

// objectCache holds the objects that were looked up, for as long as a watch of their type shows no change to them.
// Unlike an informer it holds no others, and answers nothing while its watch is down.
type objectCache struct {
	ctx    context.Context
	client metadata.Interface

	mutex sync.Mutex
	types map[schema.GroupVersionResource]*watched
	bytes int
}

type watched struct {
	ready   chan struct{}                        // closed once the watch is open, or has failed
	entries map[types.NamespacedName]*cacheEntry // nil while there is no watch
}

type cacheEntry struct {
	object     map[string]any // nil while it is being read
	distrusted time.Time      // until then
}

func newObjectCache(ctx context.Context, client metadata.Interface) *objectCache {
	return &objectCache{ctx: ctx, client: client, types: map[schema.GroupVersionResource]*watched{}}
}

func keyOf(ref admit.Ref) types.NamespacedName {
	return types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}
}

// Cached returns nil for an object that it doesn't hold.
func (c *objectCache) Cached(ref admit.Ref) map[string]any {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if w := c.types[ref.Resource]; w != nil && w.entries[keyOf(ref)] != nil {
		return w.entries[keyOf(ref)].object
	}
	return nil
}

// Distrust holds for the object in every version.
func (c *objectCache) Distrust(ref admit.Ref) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for resource, w := range c.types {
		if resource.GroupResource() == ref.Resource.GroupResource() && w.entries != nil {
			c.charge(entryBytes)
			w.entries[keyOf(ref)] = &cacheEntry{distrusted: time.Now().Add(distrustFor)}
		}
	}
}

// charge empties the cache when it is full. Entries that have gone are counted until then.
func (c *objectCache) charge(bytes int) {
	c.bytes += bytes
	if c.bytes > cacheBytes {
		for _, w := range c.types {
			clear(w.entries)
		}
		c.bytes = 0
	}
}

// reserve comes before a read. What it returns stores the result, unless the watch has shown a change meanwhile.
func (c *objectCache) reserve(ctx context.Context, ref admit.Ref) (store func(object map[string]any, bytes int)) {
	c.mutex.Lock()
	w := c.types[ref.Resource]
	if w == nil {
		w = &watched{ready: make(chan struct{})}
		c.types[ref.Resource] = w
		go c.follow(ref.Resource, w)
	}
	c.mutex.Unlock()
	select {
	case <-w.ready:
	case <-ctx.Done():
	case <-time.After(time.Second): // the read needs no watch
	}

	c.mutex.Lock()
	defer c.mutex.Unlock()
	key, entry := keyOf(ref), &cacheEntry{}
	if held := w.entries[key]; w.entries != nil && (held == nil || time.Now().After(held.distrusted)) {
		c.charge(entryBytes)
		w.entries[key] = entry
	}
	return func(object map[string]any, bytes int) {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.charge(bytes)
		entry.object = object // unseen if the entry has been taken out
	}
}

// follow watches a type once. The next lookup after it ends starts another watch.
func (c *objectCache) follow(resource schema.GroupVersionResource, w *watched) {
	ctx, cancel := context.WithTimeout(c.ctx, watchFor)
	defer cancel()
	locked := func(change func()) {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		change()
	}
	forget := func() { locked(func() { w.entries = nil; delete(c.types, resource) }) }
	var events watch.Interface
	list, err := c.client.Resource(resource).List(ctx, metav1.ListOptions{Limit: 1})
	if err == nil {
		events, err = c.client.Resource(resource).Watch(ctx, metav1.ListOptions{ResourceVersion: list.ResourceVersion})
	}
	if err != nil { // most often for want of the right, and lookups then go uncached
		close(w.ready)
		time.AfterFunc(rewatchAfter, forget)
		return
	}
	defer forget()
	defer events.Stop()
	locked(func() { w.entries = map[types.NamespacedName]*cacheEntry{} })
	close(w.ready)
	for event := range events.ResultChan() {
		changed, isObject := event.Object.(metav1.Object)
		if !isObject {
			return
		}
		locked(func() {
			delete(w.entries, types.NamespacedName{Namespace: changed.GetNamespace(), Name: changed.GetName()})
		})
	}
}

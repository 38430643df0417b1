package e2e

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// load reads and writes Backups through both versions.
// Each client has an object of its own, with values that only one version shows.
type load struct {
	r        *resource
	clients  sync.WaitGroup
	stopping atomic.Bool
	requests atomic.Int64

	mutex    sync.Mutex
	failures []error
	// wrong are reads that lacked an acknowledged write.
	wrong []error
}

func startLoad(r *resource) *load {
	l := &load{r: r}
	for i := range 4 {
		c := &loadClient{load: l, name: fmt.Sprint("load-", i)}
		r.apply("old", "v1", c.name, oldSpec(0))
		r.apply("new", "v2", c.name, newSpec(0))
		c.old, c.new = []int{0}, []int{0}
		l.clients.Go(c.run)
	}
	r.t.Cleanup(l.stop)
	return l
}

func oldSpec(n int) string {
	return fmt.Sprintf(`{image: i%d, timeout: 1m%[1]ds, legacyFlags: [f%[1]d]}`, n)
}

func newSpec(n int) string { return fmt.Sprintf(`{encryption: {keyName: k%d}}`, n) }

type loadClient struct {
	*load
	name string
	// old and new are the last acknowledged write through each version, and those since whose fate is unknown.
	old, new []int
}

func (c *loadClient) run() {
	for n := 1; !c.stopping.Load(); n++ {
		c.write(&c.old, n, c.r.tryApply("old", c.r.object("v1", c.name, oldSpec(n))))
		c.verify()
		c.write(&c.new, n, c.r.tryApply("new", c.r.object("v2", c.name, newSpec(n))))
		c.verify()
		_, err := c.r.in("v1").List(ctx, metav1.ListOptions{})
		c.count(err)
		time.Sleep(20 * time.Millisecond)
	}
}

func (c *loadClient) write(possible *[]int, n int, err error) {
	if c.count(err) {
		*possible = nil
	}
	*possible = append(*possible, n)
}

func (c *loadClient) verify() {
	for version, want := range map[string]struct {
		possible []int
		spec     func(int) string
	}{"v1": {c.old, oldSpec}, "v2": {c.new, newSpec}} {
		got, err := c.r.in(version).Get(ctx, c.name, metav1.GetOptions{})
		if !c.count(err) {
			continue
		}
		shows := func(n int) bool {
			for name, value := range parse(want.spec(n)) {
				if !cmp.Equal(value, at(got.Object, "spec."+name)) {
					return false
				}
			}
			return true
		}
		if !slices.ContainsFunc(want.possible, shows) {
			c.mutex.Lock()
			c.wrong = append(c.wrong, fmt.Errorf("%s in %s is %v, and not of the writes %v",
				c.name, version, got.Object["spec"], want.possible))
			c.mutex.Unlock()
		}
	}
}

func (l *load) count(err error) (succeeded bool) {
	l.requests.Add(1)
	if err != nil {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		l.failures = append(l.failures, fmt.Errorf("%s: %w", time.Now().Format(time.StampMilli), err))
	}
	return err == nil
}

func (l *load) failed() int {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return len(l.failures)
}

// awaitSteady returns once 100 requests in a row have passed.
func (l *load) awaitSteady() {
	l.r.t.Helper()
	from, failed := l.requests.Load(), l.failed()
	eventually(l.r.t, func() error {
		if now := l.failed(); now != failed {
			from, failed = l.requests.Load(), now
		}
		if l.requests.Load() < from+100 {
			return errors.New("requests still fail")
		}
		return nil
	})
}

func (l *load) stop() {
	l.stopping.Store(true)
	l.clients.Wait()
}

// expectNothingLost ends the load.
func (l *load) expectNothingLost() {
	l.r.t.Helper()
	l.awaitSteady()
	l.stop()
	l.r.t.Logf("%d requests, %d failed", l.requests.Load(), len(l.failures))
	check(l.r.t, errors.Join(l.wrong[:min(len(l.wrong), 5)]...))
}

// expectNoFailure also looks at managedFields, which the API server drops without a word where it can't convert them.
func (l *load) expectNoFailure() {
	l.r.t.Helper()
	l.expectNothingLost()
	check(l.r.t, errors.Join(l.failures[:min(len(l.failures), 5)]...))
	for _, o := range must(l.r.in("v2").List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=load-0"})).Items {
		equal(l.r.t, "managers", 2, len(o.GetManagedFields()))
	}
}

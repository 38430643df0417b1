package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/crdferry/ferry/tests/controlplane"
)

var soakTime = flag.Duration("soak.time", 20*time.Second, "how long TestSoak runs")

// view is where a version shows a fact of the model, and how it spells the fact's number.
type view struct{ path, format string }

// facts are independent of each other. A version that doesn't list one hides it, or shows it in a form that isn't
// checked.
var facts = []map[string]view{
	{"v1": {"spec.image", "i%d"}, "v2": {"spec.runner.image", "i%d"}, "v3": {"spec.container.image", "i%d"}},
	{"v1": {"spec.retries", "%d"}, "v2": {"spec.retries", "%d"}, "v3": {"spec.retries", "%d"}},
	{"v1": {"spec.env", "[{name: a, value: v%d}]"}, "v2": {"spec.env", "{a: v%d}"}, "v3": {"spec.env", "{a: v%d}"}},
	{"v1": {"spec.waits", "[%ds]"}, "v2": {"spec.waits", "[%d]"}, "v3": {"spec.waits", "[%d]"}},
	{"v1": {"spec.timeout", "1m%ds"}},
	{"v1": {"spec.schedule", `"@every %dh"`}},
	{"v1": {"spec.legacyFlags.a", "f%d"}},
	{"v1": {"spec.legacyFlags.b", "g%d"}},
	{"v2": {"spec.sizeBytes", "%d7"}},
	{
		"v2": {"spec.ports", "[{name: a, number: %d, secure: true}]"},
		"v3": {"spec.ports", "[{name: a, number: %d, secure: true}]"},
	},
	{"v3": {"spec.tags", "[{name: t%d, pinned: true}]"}},
	{"v1": {"status.phase", "p%d"}, "v2": {"status.phase", "p%d"}, "v3": {"status.phase", "p%d"}},
}

// soakClient has a model of an object: the number of each fact, where 0 is absence.
type soakClient struct {
	*resource
	name   string
	random *rand.Rand
	model  []int
	serial int
	// applied is the version in which a fact's last write was an apply, whose manager alone then owns it.
	applied map[int]string
	// Of the clients that share the object, this one has the facts that leave this remainder.
	sharers, place int
}

func (v view) value(n int) any {
	if n == 0 {
		return nil
	}
	return parse("value: " + fmt.Sprintf(v.format, n))["value"]
}

func (c *soakClient) holding(version string, v view, n int) *unstructured.Unstructured {
	o := c.object(version, c.name, "{}")
	must(0, unstructured.SetNestedField(o.Object, v.value(n), strings.Split(v.path, ".")...))
	return o
}

// step makes one write, and returns what it was.
func (c *soakClient) step(versions []string) (what string, err error) {
	fact, version := c.random.IntN(len(facts)), versions[c.random.IntN(len(versions))]
	v, shown := facts[fact][version]
	if !shown || fact%c.sharers != c.place {
		return "nothing", nil
	}
	c.serial++
	n, choice, manager := c.serial, c.random.IntN(20), fmt.Sprint("m", fact)
	force := metav1.ApplyOptions{FieldManager: manager, Force: true}
	applied := c.applied[fact]
	delete(c.applied, fact)
	switch isStatus := strings.HasPrefix(v.path, "status"); {
	case c.model == nil && isStatus:
		return "nothing", nil
	case c.model == nil:
		c.model, what = make([]int, len(facts)), "create"
		_, err = c.in(version).Create(ctx, c.holding(version, v, n), metav1.CreateOptions{})
	case isStatus:
		what, err = "status", c.tryPatch(version, c.name, fmt.Sprintf("status: {phase: %s}", v.value(n)), "status")
	// an earlier writer may own parts of an object too
	case applied == version && choice%2 == 0 && !strings.Contains(v.format, "{"):
		what, n = "apply without", 0
		_, err = c.in(version).Apply(ctx, c.name, c.object(version, c.name, "{}"), force)
	case choice == 0 && c.sharers == 1 && c.random.IntN(5) == 0:
		clear(c.applied)
		c.model = nil
		return "delete", c.in(version).Delete(ctx, c.name, metav1.DeleteOptions{})
	case choice < 6:
		what = "update"
		for again := true; again; again = apierrors.IsConflict(err) {
			o, getErr := c.in(version).Get(ctx, c.name, metav1.GetOptions{})
			err = getErr
			if err == nil {
				must(0, unstructured.SetNestedField(o.Object, v.value(n), strings.Split(v.path, ".")...))
				_, err = c.in(version).Update(ctx, o, metav1.UpdateOptions{})
			}
		}
	case choice < 13:
		if choice < 9 {
			n = 0
		}
		what, err = "patch", c.tryPatch(version, c.name, string(must(c.holding(version, v, n).MarshalJSON())))
	default:
		what, c.applied[fact] = "apply", version
		_, err = c.in(version).Apply(ctx, c.name, c.holding(version, v, n), force)
	}
	c.model[fact] = n
	return fmt.Sprintf("%s of %s in %s to %d", what, v.path, version, n), err
}

func (c *soakClient) verify(versions []string) error {
	for _, version := range versions {
		got, err := c.in(version).Get(ctx, c.name, metav1.GetOptions{})
		if c.model == nil && apierrors.IsNotFound(err) {
			continue
		} else if err != nil || c.model == nil {
			return errors.Join(errors.New("the object is where it shouldn't be, or can't be read"), err)
		}
		for fact, n := range c.model {
			v, shown := facts[fact][version]
			defaulted := n == 0 && v.path == "spec.timeout" && at(got.Object, v.path) == "77s"
			if shown && fact%c.sharers == c.place && !defaulted && !cmp.Equal(v.value(n), at(got.Object, v.path)) {
				return fmt.Errorf("%s in %s should be %v: %s", v.path, version, v.value(n), must(got.MarshalJSON()))
			}
		}
	}
	return nil
}

func gauge(pod *controlplane.Ferry, name string) float64 {
	response := must(http.Get(pod.OpsURL + "/metrics"))
	defer response.Body.Close()
	return must(strconv.ParseFloat(
		string(regexp.MustCompile(`(?m)^` + name + ` (.*)`).FindSubmatch(must(io.ReadAll(response.Body)))[1]), 64))
}

func TestSoak(t *testing.T) {
	crd, conversion := read("../../convert/testdata/crd.yaml"), read("../../convert/testdata/conversion.yaml")
	ownGroup("test.example.com", &crd, &conversion)
	r, args := install(t, crd), []string{"--cert-overlap=10s", gently, shortOverlap}
	useShared(t, conversion)
	r.ferry = startPod(t, shared, args...)
	awaitDocuments(t)
	r.awaitConversion("v1")
	// the first is never restarted, so that a leak would show
	pods := []*controlplane.Ferry{r.ferry, startPod(t, shared, args...)}
	atRest := gauge(pods[0], "go_goroutines")

	var stop atomic.Bool
	var writes atomic.Int64
	var clients sync.WaitGroup
	served := &serving{versions: jobVersions}
	write := func(name string, try func(versions []string) error) {
		clients.Go(func() {
			for !stop.Load() {
				if err := served.during(try); err != nil {
					t.Errorf("%s: %v", name, err)
					stop.Store(true)
				}
				time.Sleep(20 * time.Millisecond)
			}
		})
	}
	r.create("v2", "shared", "{}")
	for i := range 5 {
		c := &soakClient{
			resource: r,
			name:     fmt.Sprint("soak-", i),
			random:   rand.New(rand.NewPCG(uint64(i), 0)),
			applied:  map[int]string{},
			sharers:  1,
		}
		if i < 3 {
			c.name, c.model, c.sharers, c.place = "shared", make([]int, len(facts)), 3, i
		}
		write(c.name, func(versions []string) error {
			what, err := "nothing", error(nil)
			for what == "nothing" {
				what, err = c.step(versions)
			}
			writes.Add(1)
			if err == nil {
				err = c.verify(versions)
			}
			if err != nil {
				return fmt.Errorf("at step %d, a %s: %w", c.serial, what, err)
			}
			return nil
		})
	}
	for i := range 2 {
		l := newLabeller(r, fmt.Sprint("labelled-", i))
		write(l.prefix, func(versions []string) error {
			writes.Add(1)
			return l.step(versions)
		})
	}
	defer clients.Wait()
	defer stop.Store(true)
	var heap []float64
	rounds := 0
	for end := time.Now().Add(*soakTime); (rounds < 2 || time.Now().Before(end)) && !stop.Load(); rounds++ {
		unserved := []string{"v1", "v3"}[rounds%2]
		correctDelay(r, conversion, []string{"milliseconds", "seconds"}[rounds%2])
		served.without(r, crd, unserved)
		old := pods[1]
		pods[1] = startPod(t, shared, args...)
		check(t, old.Stop())
		rotate(t, []string{"certificate", "ca"}[rounds%2], pods)
		served.all(r, crd)
		for range 5 {
			time.Sleep(max(time.Second/2, *soakTime/400))
			heap = append(heap, gauge(pods[0], "go_memstats_next_gc_bytes")/2/(1<<20))
		}
	}
	stop.Store(true)
	clients.Wait()
	median := func(part []float64) float64 { return slices.Sorted(slices.Values(part))[len(part)/2] }
	first, last := median(heap[:len(heap)/3]), median(heap[2*len(heap)/3:])
	t.Logf("%d writes, each read back, through %d rounds of a corrected rule, a version that isn't served, "+
		"two replacements of the CRD, a restart and a rotation", writes.Load(), rounds)
	t.Logf("medians of the first third and the last: %.1f and %.1f MiB of live heap", first, last)
	if *soakTime <= 5*time.Minute { // until then, the API server's idle connections add up
		return
	}
	// Each of those has a goroutine for 90 s, and how many there are depends on the machine's load.
	now := 0.0
	_ = wait.PollUntilContextTimeout(ctx, time.Second, 3*time.Minute, true, func(context.Context) (bool, error) {
		now = gauge(pods[0], "go_goroutines")
		return now < atRest+10, nil
	})
	t.Logf("%.0f goroutines before the first write, and %.0f after the last", atRest, now)
	equal(t, "whether the heap and the goroutines stay flat",
		[]bool{true, true}, []bool{last < first+2, now < atRest+10})
}

package protect

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crdferry/ferry/internal/testing/schematest"
)

// world is a model of the API server, with a fake clock. Its actors are coroutines that pause before
// each call, so that a test picks the order of all calls. One that is never resumed has crashed.
type world struct {
	flaw
	now         time.Time
	lease       Lease
	leaseWrites int
	crdRevision int
	hook        string // the registration of the hook on creates, once it is live
	deleted     bool
	instances   int // acknowledged
	pause       func()
	trace       []string
}

// flaw takes one safeguard away, to show that the tests would notice.
type flaw struct {
	noFence, resealKeepsRevision, noFirstWindow, noSecondList bool
	skew                                                      time.Duration
}

func (w *world) step(name string) {
	pause := w.pause
	pause()
	w.pause, w.trace = pause, append(w.trace, name)
}

func (w *world) Find(context.Context, string) (CRDRef, error) { return CRDRef{}, nil }

func (w *world) Lease(context.Context, CRDRef) (Lease, error) {
	w.step("read")
	return w.lease, nil
}

func (w *world) Swap(_ context.Context, _ CRDRef, lease Lease) error {
	w.step(fmt.Sprintf("swap(sealed %t)", lease.Sealed))
	if lease.Revision != w.lease.Revision {
		return ErrConflict
	}
	if w.noFirstWindow && lease.Registration != w.lease.Registration {
		lease.WindowEnd = time.Time{}
	}
	if !w.resealKeepsRevision || lease != w.lease {
		w.leaseWrites++
		lease.Revision = fmt.Sprint(w.leaseWrites)
	}
	w.lease = lease
	return nil
}

func (w *world) Fence(context.Context, CRDRef) (bool, error) {
	w.step("fence")
	if !w.noFence {
		w.crdRevision++
	}
	return w.deleted, nil
}

// lister is the lists of one deletion.
type lister struct {
	*world
	calls int
}

func (l *lister) List(
	context.Context, schema.GroupVersionResource, string, metav1.ListOptions,
) (*metav1.PartialObjectMetadataList, error) {
	l.calls++
	if l.noSecondList && l.calls > 1 {
		return &metav1.PartialObjectMetadataList{}, nil
	}
	l.step("list")
	return &metav1.PartialObjectMetadataList{Items: make([]metav1.PartialObjectMetadata, l.instances)}, nil
}

var (
	background = context.Background()
	servedCRD  = &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: "as.example.com"},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{Name: "v1", Served: true}},
		},
	}
)

// replica returns a Gate whose clock is ahead of the true time.
func (w *world) replica(ahead time.Duration) *Gate {
	return NewGate(w, func() time.Time { return w.now.Add(ahead) })
}

func (w *world) create(g *Gate) func() {
	return func() {
		began := w.now
		if w.deleted || w.hook != "" && g.AdmitCreate(background, "as.example.com") != nil {
			return
		}
		w.step("store")
		if w.now.Sub(began) <= createTimeout {
			w.instances++
		}
	}
}

// delete is as the API server does it: admission, and then a write that fails if the CRD has changed.
func (w *world) delete(g *Gate) func() {
	return func() {
		revision, hook := w.crdRevision, w.hook
		verdict := CheckDeletion(background, &lister{world: w}, servedCRD, func() error {
			return g.Seal(background, CRDRef{}, hook, false)
		})
		w.step("delete")
		if verdict.Objection == "" && revision == w.crdRevision {
			w.deleted = true
		}
	}
}

func (w *world) turnOn(g *Gate, registration string) func() {
	return func() {
		w.hook = registration
		_ = g.Arm(background, CRDRef{}, registration) // it fails if the CRD is gone
	}
}

func (w *world) wait(d time.Duration) func() {
	return func() { w.now, w.trace = w.now.Add(d), append(w.trace, d.String()) }
}

const quiet = window + createTimeout + clockSkew

func newWorld(f flaw, armed, sealed bool) *world {
	w := &world{flaw: f, now: time.Unix(1e9, 0)}
	if armed {
		w.hook, w.lease = "first", Lease{
			Revision: "0", Registration: "first", Sealed: sealed, WindowEnd: w.now.Add(-time.Hour),
		}
	}
	return w
}

// play runs the actors in the order that pick gives, and reports whether an acknowledged create was erased.
func (w *world) play(actors []func(), pick func(n int) int) (lost bool) {
	var running []func() (struct{}, bool)
	for _, actor := range actors {
		resume, _ := iter.Pull(func(yield func(struct{}) bool) {
			w.pause = func() { yield(struct{}{}) }
			actor()
		})
		running = append(running, resume)
	}
	for len(running) > 0 {
		i := pick(len(running))
		if _, paused := running[i](); !paused {
			running = slices.Delete(running, i, i+1)
		}
	}
	return w.deleted && w.instances > 0
}

type outcomes struct {
	orders, deleted, created int
	loss                     []string // the first trace that lost a create
}

func (o *outcomes) add(w *world, lost bool) {
	o.orders++
	o.created += min(w.instances, 1)
	if w.deleted {
		o.deleted++
	}
	if lost && o.loss == nil {
		o.loss = w.trace
	}
}

// everyOrder plays a scene in each possible order of its calls.
func everyOrder(scene func() (*world, []func())) (o outcomes) {
	type choice struct{ taken, of int }
	for path := []choice{}; o.loss == nil; path[len(path)-1].taken++ {
		w, actors := scene()
		depth := 0
		o.add(w, w.play(actors, func(n int) int {
			depth++
			if depth > len(path) {
				path = append(path, choice{0, n})
			}
			return path[depth-1].taken
		}))
		for len(path) > 0 && path[len(path)-1].taken == path[len(path)-1].of-1 {
			path = path[:len(path)-1]
		}
		if len(path) == 0 {
			break
		}
	}
	return o
}

// scenes put the deleting replica's clock ahead, which is the harmful direction.
var scenes = map[string]func(f flaw) (*world, []func()){
	"a quiet type": func(f flaw) (*world, []func()) {
		w := newWorld(f, true, false)
		return w, []func(){w.create(w.replica(0)), w.delete(w.replica(clockSkew)), w.wait(quiet)}
	},
	"a seal that was left behind": func(f flaw) (*world, []func()) {
		w := newWorld(f, true, true)
		return w, []func(){w.create(w.replica(0)), w.delete(w.replica(clockSkew)), w.wait(quiet)}
	},
	"a create at the very end of a window": func(f flaw) (*world, []func()) {
		w := newWorld(f, true, false)
		g := w.replica(0)
		w.pause = func() {}
		_ = g.AdmitCreate(background, "as.example.com") // as for a create that is then refused for another reason
		w.now = w.now.Add(window - time.Millisecond)
		return w, []func(){
			w.create(g), w.delete(w.replica(clockSkew + f.skew)), w.wait(createTimeout - time.Millisecond),
			w.wait(time.Second),
		}
	},
	"strict being turned on": func(f flaw) (*world, []func()) {
		w := newWorld(f, false, false)
		turnOn, remove := w.turnOn(w.replica(0), "first"), w.delete(w.replica(clockSkew))
		return w, []func(){w.create(w.replica(0)), func() { turnOn(); w.step("begin"); remove() }, w.wait(quiet)}
	},
}

func TestNoOrderOfCallsLosesACreate(t *testing.T) {
	schematest.Slow(t)
	for name, scene := range scenes {
		o := everyOrder(func() (*world, []func()) { return scene(flaw{}) })
		t.Logf("%s: %d orders, %d deleted, %d created", name, o.orders, o.deleted, o.created)
		if o.loss != nil || o.deleted == 0 || o.created == 0 {
			t.Errorf("%s: %+v", name, o)
		}
	}
}

func TestEachSafeguardIsNeeded(t *testing.T) {
	schematest.Slow(t)
	for name, c := range map[string]struct {
		flaw  flaw
		scene string
	}{
		"the fence, as an allowed deletion has no time bound":   {flaw{noFence: true}, "a quiet type"},
		"the first window, for creates that never met the hook": {flaw{noFirstWindow: true}, "strict being turned on"},
		"the second list":      {flaw{noSecondList: true}, "a quiet type"},
		"writing a seal again": {flaw{resealKeepsRevision: true}, "a seal that was left behind"},
		"clocks that agree to within what the protocol allows": {
			flaw{skew: time.Second}, "a create at the very end of a window",
		},
	} {
		if o := everyOrder(func() (*world, []func()) { return scenes[c.scene](c.flaw) }); o.loss == nil {
			t.Errorf("nothing is lost in %d orders without %s", o.orders, name)
		}
	}
}

// TestRandomOrdersOfManyActorsLoseNoCreate adds what is too much to try in every order: several
// creates and deletions, a hook that is registered anew, and a Lease that someone deletes.
func TestRandomOrdersOfManyActorsLoseNoCreate(t *testing.T) {
	var o outcomes
	random := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		w := newWorld(flaw{}, true, random.IntN(2) == 0)
		slow, fast := w.replica(0), w.replica(clockSkew)
		actors := []func(){
			w.create(slow), w.create(w.replica(time.Second)), w.delete(fast), w.delete(slow), w.wait(quiet),
			w.wait(window), w.wait(createTimeout),
		}
		if random.IntN(2) == 0 {
			actors = append(actors, w.turnOn(slow, "second"), func() { w.lease = Lease{} })
		}
		last := 0
		o.add(w, w.play(actors, func(n int) int { // an actor tends to go on, or deletions would seldom finish
			if last >= n || random.IntN(3) == 0 {
				last = random.IntN(n)
			}
			return last
		}))
	}
	t.Logf("%d orders, %d deleted, %d created", o.orders, o.deleted, o.created)
	if o.loss != nil || o.deleted < 1000 || o.created < 1000 {
		t.Errorf("%+v", o)
	}
}

func TestAWindowCostsNoCallAndADryRunWritesNothing(t *testing.T) {
	w := newWorld(flaw{}, true, false)
	w.pause = func() {}
	g := w.replica(0)
	for range 100 {
		w.now = w.now.Add(window / 100)
		if err := g.AdmitCreate(background, "as.example.com"); err != nil {
			t.Fatal(err)
		}
	}
	err := g.Seal(background, CRDRef{}, "first", true)
	if err == nil ||
		err.Error() != "a create may still be in flight. Retry in 38 seconds" {
		t.Errorf("just after a create: %v", err)
	}
	w.now = w.now.Add(38 * time.Second)
	if err := g.Seal(background, CRDRef{}, "first", true); err != nil || w.leaseWrites != 1 || len(w.trace) != 4 {
		t.Errorf("after the wait: %v, with %d writes among the calls %v", err, w.leaseWrites, w.trace)
	}
}

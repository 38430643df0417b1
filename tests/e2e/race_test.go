package e2e

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdferry/ferry/tests/controlplane"
)

var raceRounds = flag.Int("race.rounds", 60,
	"how many CRDs TestCreatesRacingDeletions races on, with strict and again without")

// replicas starts two, behind their Service.
func replicas(t *testing.T, documents string) [2]*controlplane.Ferry {
	return [2]*controlplane.Ferry{startFerry(t, documents), startPod(t, shared, quickly)}
}

type tally struct {
	deleted, refused, created, lost, kills atomic.Int64
	// lag is how long after the deletion a create starts, in tenths of a dry run's time. Each round moves
	// it toward the other outcome, which holds it at the seal on a machine of any speed.
	lag atomic.Int64
}

func (c *tally) String() string {
	return fmt.Sprintf("%d deleted, %d refused, %d creates acknowledged, %d lost, %d kills",
		c.deleted.Load(), c.refused.Load(), c.created.Load(), c.lost.Load(), c.kills.Load())
}

func TestCreatesRacingDeletions(t *testing.T) {
	t.Run("strict", func(t *testing.T) {
		result := race(t, true)
		t.Log(result)
		least := int64(*raceRounds / 5)
		bothOutcomes := result.deleted.Load() >= least && result.refused.Load() >= least
		if result.lost.Load() > 0 || !bothOutcomes || result.created.Load() == 0 || result.kills.Load() == 0 {
			t.Errorf("want none lost, and at least %d deleted and %[1]d refused", least)
		}
	})
	t.Run("the same without strict loses creates", func(t *testing.T) {
		for range 5 { // about one round in 14 loses one, so a short run may see none
			var result *tally
			t.Run("a try", func(t *testing.T) { result = race(t, false) })
			t.Log(result)
			if t.Failed() || result.lost.Load() > 0 {
				return
			}
		}
		t.Error("nothing was lost, so this test doesn't bite")
	})
}

func race(t *testing.T, strict bool) *tally {
	group := newGroup()
	rounds := make([]*resource, *raceRounds)
	inParallel(t, len(rounds), 20, func(i int) error {
		plural := fmt.Sprint("r", i, "s")
		rounds[i] = &resource{t: t, name: plural + "." + group, group: group, kind: "K" + plural, plural: plural}
		_, err := client.Resource(crds).Create(ctx, parseObject(simpleCRD(group, plural, "Cluster")),
			metav1.CreateOptions{})
		return err
	})
	t.Cleanup(func() {
		inParallel(t, len(rounds), 20, func(i int) error { _ = rounds[i].deleteCRD(); return nil })
		for _, r := range rounds {
			r.awaitGone()
		}
	})
	ferries := replicas(t, protection(fmt.Sprintf("strict: %t, %s", strict, allOf(group))))
	for _, r := range rounds {
		eventually(t, r.pastItsFirstSeconds)
		eventually(t, r.dryCreate)
		if strict {
			eventually(t, func() error {
				time.Sleep(time.Second / time.Duration(len(rounds)))
				return r.deleteCRD(metav1.DryRunAll)
			})
		}
	}

	result := &tally{}
	result.lag.Store(10)
	var killing sync.Mutex
	inParallel(t, len(rounds), 4, func(i int) error {
		random := rand.New(rand.NewPCG(7, uint64(i)))
		if i%10 != 5 || !killing.TryLock() {
			return round(rounds[i], random, result)
		}
		defer killing.Unlock()
		victim, delay := random.IntN(2), time.Duration(random.IntN(40))*time.Millisecond
		restarted := inBackground(func() error {
			time.Sleep(delay)
			ferries[victim].Kill()
			result.kills.Add(1)
			return ferries[victim].Start()
		})
		return errors.Join(round(rounds[i], random, result), <-restarted)
	})
	return result
}

// pastItsFirstSeconds fails while the API server holds up creates, as it does for 2 s after a CRD is established.
func (r *resource) pastItsFirstSeconds() error {
	conditions, _ := at(r.definition(), "status.conditions").([]any)
	for _, c := range conditions {
		c := c.(object)
		age := time.Since(must(time.Parse(time.RFC3339, c["lastTransitionTime"].(string))))
		if c["type"] == "Established" && c["status"] == "True" && age > 2*time.Second {
			return nil
		}
	}
	return errors.New("the CRD hasn't been established for long enough")
}

// round times a create around the moment when the deletion is judged.
func round(r *resource, random *rand.Rand, result *tally) error {
	start := time.Now()
	_ = r.deleteCRD(metav1.DryRunAll) // a replica may be down
	offset := time.Duration((float64(result.lag.Load())/10 + random.Float64() - 0.5) * float64(time.Since(start)))
	deleted := inBackground(func() error { time.Sleep(-offset); return r.deleteCRD() })
	time.Sleep(offset)
	_, createErr := r.tryCreate("v1", "a", `{}`)
	if err := <-deleted; err == nil {
		result.deleted.Add(1)
		result.lag.Add(-2)
	} else if strings.Contains(err.Error(), "webhook") {
		result.refused.Add(1)
		result.lag.Add(2)
	} else {
		return err
	}
	if createErr == nil {
		result.created.Add(1)
		if !r.holdsInstance() {
			result.lost.Add(1)
		}
	}
	return nil
}

func (r *resource) holdsInstance() bool {
	crd, crdErr := client.Resource(crds).Get(ctx, r.name, metav1.GetOptions{})
	_, err := r.in("v1").Get(ctx, "a", metav1.GetOptions{})
	return err == nil && crdErr == nil && crd.GetDeletionTimestamp() == nil
}

func inParallel(t testing.TB, n, workers int, work func(i int) error) {
	var group errgroup.Group
	group.SetLimit(workers)
	for i := range n {
		group.Go(func() error { return work(i) })
	}
	check(t, group.Wait())
}

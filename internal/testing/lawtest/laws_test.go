package lawtest_test

import (
	"flag"
	"fmt"
	"iter"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/crdferry/ferry/internal/testing/lawtest"
)

var (
	firstSeed = flag.Uint64("laws.seed", 1, "the seed of the first problem")
	problems  = flag.Uint64("laws.problems", 400, "how many problems to hold the laws against")
	objects   = flag.Int("laws.objects", 50, "how many objects to try on each")
	applied   = flag.Uint64("laws.applied", 200, "how many problems to play histories of apply on")
	histories = flag.Uint64("laws.histories", 4, "how many histories to play on each")
	reported  = flag.Int64("laws.reported", 3, "how many failures to shrink and print")
)

// share is how many of some problems to try: all, or with -short a tenth.
func share(count uint64) uint64 {
	if testing.Short() {
		return (count + 9) / 10
	}
	return count
}

// search tries problems on all cores, and reports the first failures as cases to paste into testdata/found.yaml.
func search(t *testing.T, count uint64, trials func(*lawtest.Loaded, uint64) iter.Seq[lawtest.Trial]) {
	var next atomic.Uint64
	var tried, failed atomic.Int64
	var group sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		group.Go(func() {
			for i := next.Add(1) - 1; i < count; i = next.Add(1) - 1 {
				seed := *firstSeed + i
				problem := lawtest.Generate(seed)
				for trial := range trials(problem, seed) {
					tried.Add(1)
					violation := problem.Try(trial)
					if violation == nil {
						continue
					}
					if failed.Add(1) <= *reported {
						small, violation := lawtest.Shrink(lawtest.Case{Problem: problem.Problem, Trial: trial},
							violation)
						t.Errorf("seed %d: %v\n%s", seed, violation, small)
					}
					break
				}
			}
		})
	}
	group.Wait()
	summary := fmt.Sprintf("%d of %d problems break a law, in %d trials", failed.Load(), count, tried.Load())
	t.Log(summary)
	if failed.Load() > 0 {
		t.Fail()
	}
}

func TestLaws(t *testing.T) {
	search(t, share(*problems), func(problem *lawtest.Loaded, seed uint64) iter.Seq[lawtest.Trial] {
		return problem.Trials(seed, *objects)
	})
}

func TestHistoriesOfApply(t *testing.T) {
	search(t, share(*applied), func(problem *lawtest.Loaded, seed uint64) iter.Seq[lawtest.Trial] {
		return func(yield func(lawtest.Trial) bool) {
			for i := range *histories {
				if !yield(lawtest.Trial{Law: lawtest.ApplySafe, History: problem.History(seed<<8 + i)}) {
					return
				}
			}
		}
	})
}

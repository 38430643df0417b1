package register

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/crdferry/ferry/internal/cluster/loading"
	"github.com/crdferry/ferry/internal/config/plans"
)

func TestTheStagesOfASwitch(t *testing.T) {
	earlier := snapshotWith(t, "steps: [{from: v1, to: v2, rules: [{from: spec.a}, {to: spec.b}]}]")
	later := snapshotWith(t, renaming)
	synctest.Test(t, func(t *testing.T) {
		r, crd := newRegistrar(Certificates{}), crdWith("{}")
		v := &loading.View{Snapshot: earlier, Records: map[string]*plans.Record{}}
		pass := func(found plans.Replicas) (record *plans.Record, reason string) {
			replicas := &census{Registrar: r, answered: thoroughProbes, found: found}
			record, err := r.nextRecord(t.Context(), v, crd, replicas)
			v.Records[crdName] = record
			return record, asObstacle(err).reason
		}
		first, _ := pass(plans.Alike)
		v.Snapshot, r.mixedAt = later, time.Now()

		for _, c := range []struct {
			name   string
			after  time.Duration
			found  plans.Replicas
			stage  plans.Stage
			reason string
			// These say whether the CRD's own path, and the plain one, have the later plan.
			current, plain bool
		}{
			{"another release may be draining", 0, plans.Alike, plans.Settled, "Switching", false, false},
			{"the replicas can't be told", time.Second, plans.Unsure, plans.Settled, "Switching", false, false},
			{"they are alike", 0, plans.Alike, plans.Beginning, "", true, false},
			{"too soon to go on", plans.RenewAt - 1, plans.Alike, plans.Beginning, "", true, false},
			{"the caches are renewed", 1, plans.Alike, plans.Overlapping, "", true, false},
			{"the overlap is first seen", 0, plans.Alike, plans.Overlapping, "", true, false},
			{"the overlap nearly ends", time.Minute - 1, plans.Alike, plans.Overlapping, "", true, false},
			{"the overlap ends", 1, plans.Alike, plans.Returning, "", true, true},
			{"the return is first seen", 0, plans.Alike, plans.Returning, "", true, true},
			{"every replica knows", plans.ReturnAfter, plans.Alike, plans.Settled, "", true, true},
		} {
			time.Sleep(c.after) // on the bubble's clock
			got, reason := pass(c.found)
			current, plain := got.Current != first.Current, got.Plain != first.Current
			if got.Stage != c.stage || reason != c.reason || current != c.current || plain != c.plain {
				t.Fatalf("%s: got %+v with the reason %q", c.name, got.State, reason)
			}
		}
	})
}

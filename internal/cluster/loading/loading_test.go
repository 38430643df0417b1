package loading

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdferry/ferry/internal/config/plans"
	"github.com/crdferry/ferry/internal/testing/schematest"
)

func TestWhichChangesWakeTheLoader(t *testing.T) {
	for after, want := range map[string]bool{
		"{resourceVersion: '2'}":                      false,
		"{annotations: {crdferry.io/fence: a}}":       false,
		"{annotations: {a: b}}":                       true,
		"{labels: {a: b}}":                            true,
		"{generation: 2}":                             true,
		"{uid: another}":                              true,
		"{deletionTimestamp: '2020-01-01T00:00:00Z'}": true,
	} {
		slimmed, err := slim(schematest.Decode[*metav1.ObjectMeta](after))
		if got := differs(&metav1.ObjectMeta{}, slimmed.(metav1.Object)); got != want || err != nil {
			t.Errorf("%s: got %t, %v", after, got, err)
		}
	}
}

func TestAReadingIsTrustedBrieflyDuringASwitch(t *testing.T) {
	l := &Loader{Timing: Timing{Overlap: time.Minute}}
	for stage, want := range map[plans.Stage]time.Duration{
		plans.Settled:     time.Minute,
		plans.Beginning:   plans.ReturnAfter,
		plans.Overlapping: plans.ReturnAfter,
		plans.Returning:   time.Minute,
	} {
		v := &View{Records: map[string]*plans.Record{"a": {State: plans.State{Stage: stage}}}}
		if got := l.lifetimeOf(v); got != want {
			t.Errorf("%q: got %v, want %v", stage, got, want)
		}
	}
}

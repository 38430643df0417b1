package plans

import (
	"maps"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
)

// Replicas is what the leader knows of those that the API server calls.
type Replicas int

const (
	// Unsure is for when they can't be asked, or one of another release may still be finishing its requests.
	Unsure Replicas = iota
	// Alike all convert as the leader does.
	Alike
	// Mixed have one of another release among them.
	Mixed
	// Pathless have one among them that answers only the plain path, by its own documents.
	Pathless
)

const (
	labelPrefix = "ferry-"
	// mixedSuffix makes the label change once more when the replicas have come to be alike.
	mixedSuffix = "-mixed"
	// mostPlans bounds a record, where corrections follow each other within the overlap.
	mostPlans = 8
	// ReturnAfter is how long Returning lasts. During a switch, no replica goes by a reading that is older.
	ReturnAfter = 2 * time.Second
)

// Label returns that of a CRD which this release converts by some steps.
func Label(steps []v1alpha1.Step) string { return labelPrefix + convert.Digest(steps) }

// Toward returns the next record on the way to some steps. It is r where there is nothing to do, or not yet.
func (r *Record) Toward(crd metav1.Object, steps []v1alpha1.Step, replicas Replicas) *Record {
	id := ID(crd.GetName(), steps)
	label := Label(steps)
	if replicas != Alike {
		label += mixedSuffix
	}
	inPlace := &Record{State: State{Label: label, Current: id, Plain: id}}
	same := r.Label != "" && r.Current == id
	_, recorded := r.Steps[r.Current]

	next := &Record{r.State, maps.Clone(r.Steps)}
	switch {
	case replicas == Pathless:
		return inPlace
	case replicas == Unsure, same && (replicas == Mixed || r.Label == label):
		return r
	case !recorded:
		next = &Record{inPlace.State, map[string][]v1alpha1.Step{id: steps}}
	case same:
		next.Label = label
	case len(r.Steps) >= mostPlans:
		return r
	default:
		next.Label, next.Current, next.Stage = label, id, Beginning
		next.Steps[id] = steps
	}
	if !fits(next.Text(), crd.GetAnnotations()) {
		return inPlace
	}
	return next
}

// After returns what follows a record that has stood for some time.
func (r *Record) After(stood, overlap time.Duration) *Record {
	next := *r
	switch {
	case r.Stage == Beginning && stood >= RenewAt:
		next.Stage = Overlapping
	case r.Stage == Overlapping && stood >= overlap:
		next.Stage, next.Plain = Returning, r.Current
		next.Steps = maps.Clone(r.Steps)
		maps.DeleteFunc(next.Steps, func(id string, _ []v1alpha1.Step) bool { return id != r.Current })
	case r.Stage == Returning && stood >= ReturnAfter:
		next.Stage = Settled
	}
	return &next
}

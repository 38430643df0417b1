package register

import (
	"cmp"
	"context"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdferry/ferry/internal/cluster/loading"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/config/plans"
)

// sighting is when this leader first saw a CRD's record in some state.
type sighting struct {
	state plans.State
	at    time.Time
}

func (r *Registrar) stood(crd string, state plans.State) time.Duration {
	seen, known := r.sightings[crd]
	if !known || seen.state != state {
		r.sightings[crd] = sighting{state, time.Now()}
	}
	return time.Since(r.sightings[crd].at)
}

// nextRecord returns the record that a CRD is to have now. The error says why that isn't of its Conversion's steps.
func (r *Registrar) nextRecord(
	ctx context.Context, v *loading.View, crd *apiextensionsv1.CustomResourceDefinition, replicas *census,
) (*plans.Record, error) {
	record, callsFerry := v.Records[crd.Name]
	record = cmp.Or(record, &plans.Record{})
	resource := v.Snapshot.Resources[crd.Name]
	steps := resource.Conversion.Spec.Steps
	recorded, hasSteps := record.Steps[record.Current]
	outcome := v.Snapshot.Outcomes[config.Key{Kind: "Conversion", Name: crd.Name}]
	// A replica that started with a broken document has no last good state but the record.
	broken := outcome != nil && len(outcome.Errors) > 0 && !outcome.Superseded
	if hasSteps && (broken || resource.LosesRoute) {
		steps = recorded
	}

	next := record
	var err error
	probes := probesFor(record, plans.Label(steps))
	if probes > 0 {
		var found plans.Replicas
		found, err = replicas.take(ctx, probes)
		if found == plans.Alike && callsFerry && replicas.draining() {
			found = plans.Unsure
		}
		next = record.Toward(crd, steps, found)
	}
	if next.State == record.State {
		next = record.After(r.stood(crd.Name, record.State), r.Timing.Overlap)
	} else if next.Stage == plans.Beginning { // it can't wait for the next tick
		r.sightings[crd.Name] = sighting{next.State, time.Now()}
		time.AfterFunc(plans.RenewAt, r.wake.Raise)
	}

	switch {
	case resource.LosesRoute:
		return next, obstacle{"NoRoute",
			"the earlier rules stay in effect until the steps reach each version that those do"}
	case !hasSteps || next.Current == plans.ID(crd.Name, steps):
		return next, nil
	case err != nil:
		return next, obstacle{"Unreachable",
			"the earlier rules stay in effect until the API server can call Ferry: " + err.Error()}
	}
	return next, obstacle{"Switching",
		"the earlier rules stay in effect until a rollout, or earlier switches, have ended"}
}

func probesFor(record *plans.Record, wantedLabel string) int {
	switch {
	case record.Label != wantedLabel:
		return thoroughProbes
	case record.Stage == plans.Overlapping: // a rollback may bring a replica that can't answer the path
		return passingProbes
	}
	return 0
}

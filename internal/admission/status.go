package admission

import (
	"context"
	"fmt"
	"maps"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crdferry/ferry/admit"
	"github.com/crdferry/ferry/internal/admission/views"
	"github.com/crdferry/ferry/internal/kept"
)

// Authorizer is a Lookup that can also tell who may write a status.
type Authorizer interface {
	// MayWriteStatus reports whether a user may update or patch an object's /status.
	MayWriteStatus(ctx context.Context, user authenticationv1.UserInfo, ref admit.Ref) (bool, error)
}

func (r *request) ref() admit.Ref {
	return admit.Ref{
		Resource: schema.GroupVersionResource(r.review.Resource), Namespace: r.review.Namespace, Name: r.review.Name,
	}
}

// statusDenial says why the writer may not bring kept values of status, or is empty.
func (r *request) statusDenial(ctx context.Context) string {
	authorizer, known := r.lookups.source.(Authorizer)
	if !known {
		return "there is no cluster to ask who may write /status"
	}
	allowed, err := authorizer.MayWriteStatus(ctx, r.review.UserInfo, r.ref())
	switch {
	case err != nil:
		return fmt.Sprintf("Ferry can't ask who may write /status: %v", err)
	case !allowed:
		return r.review.UserInfo.Username + " may not write /status"
	}
	return ""
}

// awaitStatus lets the kept values of status that a restore brings wait for its write to /status.
func (r *request) awaitStatus(
	ctx context.Context, written, mutated *views.Object,
) (_ *views.Object, warnings []string) {
	awaiting := views.StatusToAwait(written, r.old)
	if len(awaiting) > 0 {
		denial := r.statusDenial(ctx)
		if denial != "" {
			awaiting, warnings = nil, []string{"the kept values of status are dropped, as " + denial}
		}
	}
	if len(awaiting) > 0 {
		maps.Copy(awaiting, views.SealedLegacies(written))
	}
	return views.WithAwaiting(mutated, r.old, awaiting), warnings
}

// forgesStatus is the check of awaitStatus again, for a write that /mutate didn't see as it is now.
func (r *request) forgesStatus(ctx context.Context) string {
	if !views.NewlyAwaiting(r.object, r.old) {
		return ""
	}
	denial := r.statusDenial(ctx)
	if denial == "" {
		return ""
	}
	return "the annotations " + kept.AwaitingPrefix + "* would set the status, and " + denial
}

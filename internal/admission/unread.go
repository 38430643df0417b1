package admission

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// RefuseUnread answers for the guards of a document that Ferry couldn't read when it started.
func (Decider) RefuseUnread(context.Context, admission.Request) admission.Response {
	return admission.Denied("Ferry has started with a document that it can't read, and that may be the Policy or " +
		"Protection that guarded this: see Ferry's log, or run webhook check")
}

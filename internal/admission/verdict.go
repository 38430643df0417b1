package admission

import (
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/protect"
)

// The guards, as metrics and logs name them.
const (
	guardDeletion  = "crd-delete"
	guardUpdate    = "crd-update"
	guardInstance  = "instance-delete"
	guardNamespace = "namespace-delete"
	guardCreate    = "create"
)

// respond runs a check, unless there is no action, and counts, logs and audits what it finds.
func (d Decider) respond(
	req admission.Request, guard, subject string, action v1alpha1.Action, check func() protect.Verdict,
) admission.Response {
	response := admission.Allowed("")
	if action == "" {
		return response
	}
	verdict := protect.Verdict{Objection: noCluster}
	if d.Cluster != nil {
		verdict = check()
	}
	outcome := "audited"
	switch {
	case verdict.Overridden:
		outcome = "overridden"
	case verdict.Objection == "":
		return response
	case action == v1alpha1.Deny:
		outcome, response = "refused", admission.Denied(verdict.Objection)
	case action == v1alpha1.Warn:
		outcome, response.Warnings = "warned", []string{verdict.Objection}
	}
	response.AuditAnnotations = map[string]string{"outcome": outcome}
	if verdict.Objection != "" {
		response.AuditAnnotations["reason"] = verdict.Objection
	}
	d.Count(guard, outcome)
	d.Log.Warn("protection", "guard", guard, "outcome", outcome, "subject", subject,
		"user", req.UserInfo.Username, "dryRun", isDryRun(req), "reason", verdict.Objection)
	return response
}

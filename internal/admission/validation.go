package admission

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/kept"
	"github.com/crdferry/ferry/validate"
)

// Judgement is all that the policies and the kept values have against a request.
type Judgement struct {
	// Refusal, if there is one, concerns no one field.
	Refusal    string
	Violations []Violation
	Warnings   []string
}

// Violation has no Policy if it is of the kept values.
type Violation struct {
	validate.Violation
	Policy string
}

// Validate judges a request by the protections, the references to its object, and every policy for its resource.
func (d Decider) Validate(ctx context.Context, req admission.Request) admission.Response {
	response := d.protection(ctx, req)
	if !response.Allowed {
		return response
	}
	judgement, err := d.Judge(ctx, &req.AdmissionRequest)
	if err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	} else if judgement.Refusal != "" {
		return admission.Denied(judgement.Refusal)
	}
	response.Warnings = append(response.Warnings, judgement.Warnings...)
	var denied field.ErrorList
	var audited []string
	for _, v := range judgement.Violations {
		switch v.Action {
		case v1alpha1.Deny:
			denied = append(denied, v.Error)
		case v1alpha1.Warn:
			response.Warnings = append(response.Warnings, v.Error.Error())
		case v1alpha1.Audit:
			audited = append(audited, fmt.Sprintf("%s: %s: %s", v.Policy, v.Field, v.Detail))
		}
	}
	if audited != nil {
		if response.AuditAnnotations == nil {
			response.AuditAnnotations = map[string]string{}
		}
		response.AuditAnnotations["violations"] = strings.Join(capped(audited), "; ")
	}
	if denied != nil {
		status := apierrors.NewInvalid(d.kindOf(req), req.Name, capped(denied)).ErrStatus
		if left := len(denied) - maxReported; left > 0 {
			status.Message += fmt.Sprintf(", and %d more", left)
		}
		response.Allowed, response.Result = false, &status
	}
	response.Warnings = capped(response.Warnings)
	return response
}

// maxReported bounds a reply. Joining errors takes time that grows with the square of their number.
const maxReported = 500

func capped[S ~[]T, T any](all S) S { return all[:min(len(all), maxReported)] }

func (d Decider) kindOf(req admission.Request) schema.GroupKind {
	if r := d.Snapshot.Resources[resourceOf(&req.AdmissionRequest).String()]; r != nil {
		return schema.GroupKind{Group: r.CRD.Group, Kind: r.CRD.Kind}
	}
	return schema.GroupKind{Group: req.Kind.Group, Kind: req.Kind.Kind}
}

// Judge is Validate without the protections, and before its outcome becomes a response.
func (d Decider) Judge(ctx context.Context, review *admissionv1.AdmissionRequest) (j Judgement, err error) {
	l := d.newLookups()
	r, err := d.read(ctx, review, l)
	if err != nil {
		return j, err
	}
	if r != nil {
		if j, err = r.judge(ctx); l.usedCache && (len(j.Violations) > 0 || err != nil) {
			l.cache = nil // a cache may allow, and never refuses
			j, err = r.judge(ctx)
		}
	}
	if review.Operation == admissionv1.Delete && err == nil {
		err = d.judgeDeletion(ctx, review, l, &j)
	}
	return j, err
}

func (r *request) judge(ctx context.Context) (j Judgement, err error) {
	if r.resource.Converter != nil && r.review.Operation != admissionv1.Delete {
		if j.Refusal = r.lacksRoom(); j.Refusal != "" {
			return j, nil
		}
		forged, warning := kept.Check(ctx, r.object, r.old)
		for _, err := range forged {
			j.Violations = append(j.Violations, Violation{Violation: validate.Violation{Error: err, Action: v1alpha1.Deny}})
		}
		if warning != "" {
			j.Warnings = []string{warning}
		}
	}
	for _, p := range r.resource.Policies {
		if p.Version != nil && (p.Validator.Empty() || !r.reaches(p)) {
			continue
		}
		covered, unknown := r.covers(ctx, p)
		if !covered || p.Version == nil && p.Hook.FailurePolicy == admissionregistrationv1.Ignore {
			continue
		} else if p.Version == nil {
			j.Refusal = fmt.Sprintf("policy %s didn't load, so this write can't be checked: see Ferry's log, or run webhook check", p.Name)
			return j, nil
		}
		violations, err := r.violations(ctx, p)
		if err != nil {
			return j, fmt.Errorf("policy %s: %w", p.Name, err)
		}
		for _, v := range violations {
			if r.object.Version != p.Version {
				v.Detail += fmt.Sprintf(" (the field is named as in %s)", p.Version.Name)
			}
			if unknown != nil {
				v.Detail += fmt.Sprintf(" (%v)", unknown)
			}
			j.Violations = append(j.Violations, Violation{v, p.Name})
		}
	}
	return j, nil
}

// lacksRoom also looks at the old object, as a writer may have left its overflow marker out.
func (r *request) lacksRoom() string {
	for _, stored := range r.resource.CRD.Versions {
		if !stored.Storage {
			continue
		}
		for _, o := range []*kept.Object{r.object, r.old} {
			if o == r.old && !o.Marked() || !o.Overflows(stored) {
				continue
			}
			if err := r.resource.Converter.CheckWrite(o.JSON()); err != nil {
				return err.Error()
			}
		}
	}
	return ""
}

func (r *request) violations(ctx context.Context, p config.Policy) ([]validate.Violation, error) {
	object, err := r.object.In(p.Version)
	if err != nil {
		return nil, err
	}
	old, err := r.old.In(p.Version)
	if err != nil {
		return nil, err
	}
	req := validate.Request{Request: r.forEngines(object, old, r.lookups), Entering: old != nil && !selects(p.Objects, r.old.Whole())}
	if req.Hidden, err = kept.HiddenChanges(object, old); err != nil {
		return nil, err
	}
	if r.mutates() {
		req.Mutate = func(other map[string]any) map[string]any {
			if mutated, err := r.mutate(ctx, object.With(other)); err == nil {
				return mutated.Visible()
			}
			return other
		}
	}
	return p.Validator.Validate(ctx, req), nil
}

// Package admission answers admission requests from a snapshot, with the engines' decisions.
package admission

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/protect"
	"github.com/crdferry/ferry/schemas"
)

// Decider holds what a decision needs.
type Decider struct {
	Snapshot *config.Snapshot
	// Cluster, Gate and Resync are nil without a cluster.
	Cluster Cluster
	Gate    *protect.Gate
	// Resync asks for the Leases to be made again.
	Resync func()
	// Count counts a decision of protection.
	Count func(guard, outcome string)
	Log   *slog.Logger
}

// written returns the resource of a create or an update, or nil if no document concerns the request.
func (d Decider) written(req admission.Request) *config.Resource {
	if req.Operation != admissionv1.Create && req.Operation != admissionv1.Update || req.SubResource != "" && req.SubResource != "status" {
		return nil
	}
	return d.Snapshot.Resources[req.Resource.Resource+"."+req.Resource.Group]
}

// Validate judges a request by the protections, or a write by every policy for its resource.
func (d Decider) Validate(ctx context.Context, req admission.Request) admission.Response {
	if response, concerned := d.protection(ctx, req); concerned {
		return response
	}
	r := d.written(req)
	if r == nil {
		return admission.Allowed("")
	}
	if r.Converter != nil && req.Object.Raw != nil {
		if err := r.Converter.CheckWrite(req.Object.Raw); err != nil {
			return admission.Denied(err.Error())
		}
	}
	response := admission.Allowed("")
	var denied field.ErrorList
	var audited []string
	for _, p := range r.Policies {
		if p.Version == nil && p.Hook.FailurePolicy == admissionregistrationv1.Fail {
			return admission.Denied(fmt.Sprintf("policy %s didn't load, so this write can't be checked: see Ferry's log, or run webhook check", p.Name))
		}
		violations, err := violationsOf(r, req, p)
		if err != nil {
			return admission.Errored(http.StatusBadRequest, fmt.Errorf("policy %s: %w", p.Name, err))
		}
		for _, v := range violations {
			switch p.Action {
			case v1alpha1.Deny:
				denied = append(denied, v)
			case v1alpha1.Warn:
				response.Warnings = append(response.Warnings, v.Error())
			case v1alpha1.Audit:
				audited = append(audited, fmt.Sprintf("%s: %s: %s", p.Name, v.Field, v.Detail))
			}
		}
	}
	if audited != nil {
		response.AuditAnnotations = map[string]string{"violations": strings.Join(audited, "; ")}
	}
	if denied != nil {
		status := apierrors.NewInvalid(schema.GroupKind{Group: r.CRD.Group, Kind: r.CRD.Kind}, req.Name, denied).ErrStatus
		response.Allowed, response.Result = false, &status
	}
	return response
}

func violationsOf(r *config.Resource, req admission.Request, p config.Policy) (field.ErrorList, error) {
	if p.Version == nil || p.Validator.Empty() || !reaches(r, req, p) {
		return nil, nil
	}
	object, err := view(r, req.Object.Raw, req.Resource.Version, p.Version)
	if err != nil {
		return nil, err
	}
	var old map[string]any
	if req.Operation == admissionv1.Update && req.OldObject.Raw != nil {
		if old, err = view(r, req.OldObject.Raw, req.Resource.Version, p.Version); err != nil {
			return nil, err
		}
	}
	violations := p.Validator.Validate(object, old)
	if req.Resource.Version != p.Version.Name {
		for _, v := range violations {
			v.Detail += fmt.Sprintf(" (the field is named as in %s)", p.Version.Name)
		}
	}
	return violations, nil
}

// reaches reports whether a request can be seen in a policy's version. Where Ferry
// doesn't convert a type, the API server does, and calls once for each policy's version.
func reaches(r *config.Resource, req admission.Request, p config.Policy) bool {
	return r.Converter != nil || req.Resource.Version == p.Version.Name
}

func inVersion(r *config.Resource, object []byte, from, to string) ([]byte, convert.Report, error) {
	if from == to {
		return object, convert.Report{}, nil
	}
	return r.KeepingAll.Convert(object, to)
}

// view decodes an object as a policy's version shows it, with that version's defaults.
func view(r *config.Resource, raw []byte, from string, to *schemas.Version) (map[string]any, error) {
	converted, _, err := inVersion(r, raw, from, to.Name)
	if err != nil {
		return nil, err
	}
	object, err := decodeObject(converted)
	if err == nil {
		to.Default(object)
	}
	return object, err
}

func decodeObject(raw []byte) (object map[string]any, err error) {
	if utiljson.Unmarshal(raw, &object) != nil || object == nil {
		return nil, errors.New("the request's object is missing, or is not a JSON object")
	}
	return object, nil
}

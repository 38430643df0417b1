package admission

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/mutate"
)

// Mutate mends what an apply across versions leaves behind, and applies the defaults of every policy for the resource.
func (d Decider) Mutate(_ context.Context, req admission.Request) admission.Response {
	r := d.written(req)
	if r == nil {
		return admission.Allowed("")
	}
	mutated, err := refillEmptied(r, req)
	for _, p := range r.Policies {
		if err == nil && req.SubResource == "" && p.Version != nil && !p.Mutator.Empty() && reaches(r, req, p) {
			mutated, err = applyPolicy(r, p, mutated, req.Resource.Version)
		}
	}
	if err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	if bytes.Equal(mutated, req.Object.Raw) {
		return admission.Allowed("")
	}
	before, beforeErr := decodeObject(req.Object.Raw)
	after, afterErr := decodeObject(mutated)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	return admission.Patched("", mutate.Patch(before, after)...)
}

func refillEmptied(r *config.Resource, req admission.Request) ([]byte, error) {
	version := r.CRD.Version(req.Resource.Version)
	if r.Converter == nil || version == nil || req.OldObject.Raw == nil || !bytes.Contains(req.Object.Raw, []byte("null")) {
		return req.Object.Raw, nil
	}
	object, objectErr := decodeObject(req.Object.Raw)
	old, oldErr := decodeObject(req.OldObject.Raw)
	if err := errors.Join(objectErr, oldErr); err != nil {
		return nil, err
	}
	mutate.RefillEmptied(version, object, old)
	return json.Marshal(object)
}

// applyPolicy mutates an object in the policy's version, and returns it in its own.
func applyPolicy(r *config.Resource, p config.Policy, raw []byte, version string) ([]byte, error) {
	seen, there, err := inVersion(r, raw, version, p.Version.Name)
	if err != nil || there.Overflow { // then it couldn't come back whole
		return raw, err
	}
	// A value that was left out looks absent, and a default in its place would end it.
	// So then each default is tried alone, and holds only if all that was kept still returns.
	mutators, restored := []*mutate.Mutator{p.Mutator}, 0
	if there.LeftOut > 0 {
		_, back, _ := inVersion(r, seen, p.Version.Name, version)
		mutators, restored = p.Mutator.Each(), back.Restored
	}
	for _, mutator := range mutators {
		object, err := decodeObject(seen)
		if err != nil {
			return nil, err
		}
		if !mutator.Mutate(object) {
			continue
		}
		mutated, err := json.Marshal(object)
		if err != nil {
			return nil, err
		}
		if home, back, err := inVersion(r, mutated, p.Version.Name, version); err != nil {
			return nil, err
		} else if back.Restored >= restored && !back.Overflow {
			seen, raw = mutated, home
		}
	}
	return raw, nil
}

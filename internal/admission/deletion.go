package admission

import (
	"context"
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/admit"
	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/language/reference"
)

// judgeDeletion adds the objections of references, and withdraws all where they would wedge a namespace.
func (d Decider) judgeDeletion(
	ctx context.Context, review *admissionv1.AdmissionRequest, l *lookups, j *Judgement,
) error {
	restrictions := d.Snapshot.Restrictions[resourceOf(review).String()]
	if restrictions == nil && j.Violations == nil && j.Refusal == "" {
		return nil
	}
	object, err := rawjson.DecodeResource(review.OldObject.Raw)
	if err != nil {
		return err
	}
	// request.name is empty in a collection delete, and request.namespace is set for a Namespace itself.
	target := refTo(object, schema.GroupVersionResource(review.Resource))
	if cache, caches := d.Lookup.(Cache); caches {
		cache.Distrust(target)
	}
	l.cache = nil
	var namespace map[string]any
	var unknown error
	if target.Namespace != "" {
		namespace, unknown = l.namespace(ctx, target.Namespace)
	}
	if terminating(object) || terminating(namespace) {
		*j = Judgement{}
		return nil
	}
	for _, x := range restrictions {
		objection := l.objection(ctx, review, x, target)
		if objection == "" {
			continue
		}
		if unknown != nil {
			objection += fmt.Sprintf(" (and Ferry can't tell whether its namespace is being deleted: %v)", unknown)
		}
		if x.Action == v1alpha1.Deny {
			j.Refusal = objection
			return nil
		}
		cause := field.Forbidden(field.NewPath("metadata", "name"), objection)
		j.Violations = append(j.Violations, newViolation(cause, x.Action, x.Policy.Name))
	}
	return nil
}

// objection lists the referrers from the API server: a cache could lack the newest.
func (l *lookups) objection(
	ctx context.Context, review *admissionv1.AdmissionRequest, x config.Restriction, target admit.Ref,
) string {
	const mostNamed = 3
	crd, namespace := x.Resource.CRD, ""
	if x.Local && crd.Namespaced {
		namespace = target.Namespace
	}
	resource := schema.GroupVersionResource{Group: crd.Group, Version: x.Policy.Version.Name, Resource: crd.Plural}
	var referrers []string
	for referrer, err := range l.List(ctx, resource, namespace) {
		ref, holds := refTo(referrer, resource), false
		if err == nil && !goesWith(referrer, ref, target) && selects(x.Policy.Objects, referrer) {
			if inScope, _ := l.inScope(ctx, x.Resource, x.Policy, referrer, ref.Namespace); inScope {
				holds, err = x.Holds(ctx, l.creationOf(referrer, ref), target)
			}
		}
		if err != nil && referrers == nil {
			if ref.Name != "" && !l.MayRead(ctx, review.UserInfo, ref) {
				return fmt.Sprintf("can't tell whether any of %s refers to %s: a lookup failed", crd.Name, target)
			}
			return fmt.Sprintf("can't tell whether any of %s refers to %s: %v", crd.Name, target, err)
		}
		if holds && len(referrers) == mostNamed {
			referrers = append(referrers, "more")
			break
		}
		if holds && l.MayRead(ctx, review.UserInfo, ref) {
			referrers = append(referrers, strings.TrimPrefix(ref.Namespace+"/"+ref.Name, "/"))
		} else if holds {
			referrers = append(referrers, "one that you may not read")
		}
	}
	if referrers == nil {
		return ""
	}
	return fmt.Sprintf("%s is still referred to by %s (%s), under policy %s: delete or change those first",
		target, crd.Name, strings.Join(slices.Compact(referrers), ", "), x.Policy.Name)
}

func refTo(object map[string]any, resource schema.GroupVersionResource) admit.Ref {
	return admit.Ref{
		Resource: resource, Namespace: reference.Meta(object, "namespace"), Name: reference.Meta(object, "name"),
	}
}

// creationOf is the request in which a stored referrer's references are followed.
func (l *lookups) creationOf(referrer map[string]any, ref admit.Ref) admit.Request {
	review := &admissionv1.AdmissionRequest{
		Operation: admissionv1.Create, Resource: metav1.GroupVersionResource(ref.Resource),
		Namespace: ref.Namespace, Name: ref.Name,
	}
	return admit.Request{Review: review, Object: referrer, Lookup: l, Mapper: l.mapper}
}

// goesWith reports whether a referrer is the target, lies in it, or waits for its own dependents,
// of which the target may be one.
func goesWith(referrer map[string]any, ref, target admit.Ref) bool {
	finalizers, _, _ := unstructured.NestedStringSlice(referrer, "metadata", "finalizers")
	ref.Resource.Version = target.Resource.Version
	return ref == target || namespaceRef(ref.Namespace) == target ||
		terminating(referrer) && slices.Contains(finalizers, metav1.FinalizerDeleteDependents)
}

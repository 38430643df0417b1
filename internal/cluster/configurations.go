package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/crdferry/ferry/api/v1alpha1"
)

const validatingKind, mutatingKind = "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration"

// webhook serves for both kinds, as a mutating one has the fields of a validating one, and one more.
type webhook = registrationv1.MutatingWebhook

// configuration is of either kind.
type configuration registrationv1.MutatingWebhookConfiguration

func configurationResource(kind string) schema.GroupVersionResource {
	return registrationv1.SchemeGroupVersion.WithResource(strings.ToLower(kind) + "s")
}

func (c *Client) readConfiguration(ctx context.Context, kind string) (*configuration, error) {
	resource := configurationResource(kind)
	found, err := read[configuration](ctx, c, versionPath(resource.GroupVersion()), resource.Resource, c.Name)
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("reading the %s %s: %w", kind, c.Name, err)
	}
	return &found, nil
}

// registerAdmission brings both configurations in step with a view.
func (r *Registrar) registerAdmission(ctx context.Context, v *view) (wrote bool, err error) {
	var strictTypes []string
	for i := range v.crds {
		if _, strict := v.snapshot.Protecting(&v.crds[i]); strict {
			strictTypes = append(strictTypes, v.crds[i].Name)
		}
	}
	g, annotations := gatesOf(v.configurations[validatingKind]).with(strictTypes), map[string]string{}
	if strictTypes != nil {
		record, _ := json.Marshal(g) // strings always encode
		annotations[gatesAnnotation] = string(record)
	}
	mutating := append(r.mutating(v.snapshot), r.keeping(v.snapshot)...)
	for i := range mutating { // a later webhook may add an item, or end a kept value
		mutating[i].ReinvocationPolicy = new(registrationv1.IfNeededReinvocationPolicy)
	}
	mutating = r.withUnread(v, mutatingKind, mutating)
	validating := r.withUnread(v, validatingKind,
		slices.Concat(r.validating(v.snapshot), r.protecting(v.snapshot, v.crds), r.gating(v.snapshot, g), r.own(v)))
	wrote, err = r.configure(ctx, mutatingKind, v.configurations[mutatingKind], map[string]string{}, mutating)
	again, validatingErr := r.configure(ctx, validatingKind, v.configurations[validatingKind], annotations, validating)
	return wrote || again, errors.Join(err, validatingErr)
}

// configure writes only on a real change, and only to the revision that it compared with.
func (r *Registrar) configure(ctx context.Context, kind string, current *configuration, annotations map[string]string, wanted []webhook) (wrote bool, err error) {
	if r.injectFrom != "" {
		annotations[injectAnnotation] = r.injectFrom
	}
	stale, injected := map[string]webhook{}, r.injectFrom != "" || r.injectedByOthers(current)
	for _, w := range current.Webhooks {
		if strings.HasSuffix(w.Name, "."+v1alpha1.Group) {
			stale[w.Name] = w
		}
	}
	inStep := current.UID != "" && current.Annotations[gatesAnnotation] == annotations[gatesAnnotation] && r.injectionInStep(current)
	bundle := r.Keeper.CABundle()
	for i := range wanted {
		w, stored := &wanted[i], stale[wanted[i].Name]
		if !injected {
			w.ClientConfig.CABundle = bundle
		} else if len(stored.ClientConfig.CABundle) == 0 && !strings.HasSuffix(w.Name, ".strict."+v1alpha1.Group) {
			w.FailurePolicy = new(registrationv1.Ignore) // every call would fail until the injector has come by
		}
		inStep = inStep && storedAs(*w, stored)
		delete(stale, w.Name)
	}
	if inStep && len(stale) == 0 {
		return false, nil
	}

	// An apply can't remove a webhook of which the injector owns a part, so a patch does, once its successor is there.
	next := configuration{Webhooks: slices.AppendSeq(wanted, maps.Values(stale))}
	next.SetGroupVersionKind(registrationv1.SchemeGroupVersion.WithKind(kind))
	next.Name, next.Annotations = r.client.Name, annotations
	requireRevision(&next, revisionOf(current))
	var removals []map[string]string
	for name := range stale {
		removals = append(removals, map[string]string{"name": name, "$patch": "delete"})
	}
	resource := r.client.metadata.Resource(configurationResource(kind))
	applied, err := patch(ctx, resource, next.Name, types.ApplyPatchType, next)
	if err == nil && removals != nil {
		applied, err = patch(ctx, resource, next.Name, types.StrategicMergePatchType, struct {
			Metadata metav1.ObjectMeta   `json:"metadata"`
			Webhooks []map[string]string `json:"webhooks"`
		}{metav1.ObjectMeta{ResourceVersion: applied.GetResourceVersion()}, removals})
	}
	if err != nil {
		return false, fmt.Errorf("writing the %s %s: %w", kind, next.Name, err)
	}
	return applied.GetResourceVersion() != current.ResourceVersion, nil
}

// storedAs passes over what Ferry leaves to the injector, and to the API server's defaults.
func storedAs(wanted, stored webhook) bool {
	if wanted.ClientConfig.CABundle == nil {
		stored.ClientConfig.CABundle = nil
	}
	for _, pair := range [][2]**metav1.LabelSelector{{&wanted.NamespaceSelector, &stored.NamespaceSelector}, {&wanted.ObjectSelector, &stored.ObjectSelector}} {
		if *pair[0] == nil && equality.Semantic.DeepEqual(*pair[1], &metav1.LabelSelector{}) {
			*pair[1] = nil
		}
	}
	return equality.Semantic.DeepEqual(wanted, stored)
}

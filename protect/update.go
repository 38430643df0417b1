package protect

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/schemas"
)

// Reach reports whether a Conversion's steps lead from one version to another, in a revision of its CRD.
//
// Deprecated: It is for Ferry's own use.
type Reach func(crd *schemas.CRD, from, to string) bool

// update is a change of a CRD.
type update struct {
	old, new      *apiextensionsv1.CustomResourceDefinition
	before, after *schemas.CRD
}

// CheckUpdate judges an update of a CRD by what it would do to stored data. reach is nil if the CRD has no Conversion.
//
// Deprecated: It is for Ferry's own use.
func CheckUpdate(
	ctx context.Context, scanner Scanner, old, updated *apiextensionsv1.CustomResourceDefinition, reach Reach,
) Verdict {
	var harms []string
	var risks []risk
	before, oldProblems := schemas.New(old)
	after, newProblems := schemas.New(updated)
	u := update{old: old, new: updated, before: before, after: after}
	if before == nil || after == nil {
		harms = []string{"can't compare its schemas: " + append(oldProblems, newProblems...)[0].Message}
	} else {
		harms, risks = u.harms(), u.risks()
	}
	if reach != nil && after != nil && before != nil {
		harms = append(harms, u.unreachedStorage(reach)...)
	}
	if len(harms)+len(risks) == 0 {
		return Verdict{}
	}
	found, err := instances(ctx, scanner, old)
	if found == "" && err == nil {
		return Verdict{}
	}
	if err != nil {
		found = fmt.Sprintf("instances that can't be counted (%v)", err)
	}
	for _, r := range risks {
		harms = append(harms, r.confirm(ctx, scanner)...)
	}
	if len(harms) == 0 {
		return Verdict{}
	}
	annotation, generation := v1alpha1.AllowUpdateAnnotation, strconv.FormatInt(old.Generation, 10)
	if old.Annotations[annotation] == generation || updated.Annotations[annotation] == generation {
		return Verdict{Overridden: true}
	}
	return objection("%s has %s, and this update would destroy or strand stored data: %s. "+
		"To make it regardless, run `kubectl annotate --overwrite crd %[1]s %[4]s=%s` and update it again",
		old.Name, found, summary(harms), annotation, generation)
}

func hasWebhook(crd *apiextensionsv1.CustomResourceDefinition) bool {
	return crd.Spec.Conversion != nil && crd.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter
}

// stored returns the versions that instances may be stored in.
func (u update) stored() []*schemas.Version {
	return slices.DeleteFunc(slices.Clone(u.before.Versions), func(v *schemas.Version) bool {
		return !v.Storage && !slices.Contains(u.old.Status.StoredVersions, v.Name)
	})
}

// harms are the changes that harm any instance, whatever it holds.
func (u update) harms() (harms []string) {
	served := func(v *schemas.Version) bool { return v.Served }
	if slices.ContainsFunc(u.before.Versions, served) && !slices.ContainsFunc(u.after.Versions, served) {
		harms = append(harms, "no version would be served")
	}
	if !hasWebhook(u.old) || hasWebhook(u.new) {
		return harms
	}
	storage := u.after.Storage()
	for _, v := range u.after.Versions {
		paths := schemas.Differences(v, storage)
		if len(paths) > 0 && (v.Served || slices.Contains(u.old.Status.StoredVersions, v.Name)) {
			harms = append(harms,
				fmt.Sprintf("conversion would be None, but %s and %s differ in %v", v.Name, storage.Name,
					paths[:min(len(paths), namesShown)]))
		}
	}
	return harms
}

func (u update) unreachedStorage(reach Reach) []string {
	from, to := u.before.Storage().Name, u.after.Storage().Name
	if from == to || reach(u.after, from, to) {
		return nil
	}
	return []string{
		fmt.Sprintf("%s would be the storage version, and no step of the Conversion reaches it from %s", to, from),
	}
}

// risk is what instances of a stored version would lose, if they hold it.
type risk struct {
	resource schema.GroupVersionResource
	served   bool
	losses   []schemas.Loss
	where    string
	// legacy is the new schema, where spec.preserveUnknownFields is being turned off.
	legacy *schemas.Version
}

func (u update) risks() (risks []risk) {
	for _, v := range u.stored() {
		targets := []*schemas.Version{u.after.Version(v.Name)}
		// With no converter, the next write stores an instance under the new storage version's schema.
		storage := u.after.Storage()
		if !hasWebhook(u.new) && storage.Name != v.Name && storage.Name != u.before.Storage().Name {
			targets = append(targets, storage)
		}
		for _, target := range targets {
			if target == nil { // the API server itself refuses to remove a stored version
				continue
			}
			r := risk{
				resource: schema.GroupVersion{Group: u.before.Group, Version: v.Name}.WithResource(u.before.Plural),
				served:   v.Served, losses: schemas.Losses(v, target), where: "in " + target.Name,
			}
			if u.old.Spec.PreserveUnknownFields && !u.new.Spec.PreserveUnknownFields {
				r.legacy = target
			}
			if len(r.losses) > 0 || r.legacy != nil {
				risks = append(risks, r)
			}
		}
	}
	return risks
}

// confirm reads instances until each loss has hit one, and returns those that did.
// Those that it can't rule out count too.
func (r risk) confirm(ctx context.Context, scanner Scanner) (harms []string) {
	unknown := func(cause any) []string {
		for _, loss := range r.losses {
			harms = append(harms, fmt.Sprintf("%s, %s", r.where, loss))
		}
		return append([]string{fmt.Sprintf("can't read the instances in %s (%v)", r.resource.Version, cause)}, harms...)
	}
	if !r.served {
		return unknown("it isn't served")
	}
	for object, err := range scanner.Scan(ctx, r.resource) {
		if err != nil {
			return unknown(err)
		}
		name := qualifiedName(&unstructured.Unstructured{Object: object})
		r.losses = slices.DeleteFunc(r.losses, func(loss schemas.Loss) bool {
			hits := loss.Hits(object)
			if hits {
				harms = append(harms, fmt.Sprintf("%s, %s, and %s holds a value there", r.where, loss, name))
			}
			return hits
		})
		if r.legacy != nil {
			if pruned := r.legacy.Prune(object); len(pruned) > 0 {
				harms, r.legacy = append(harms, fmt.Sprintf("pruning is turned on, and %s holds %v", name, pruned)), nil
			}
		}
		if len(r.losses) == 0 && r.legacy == nil {
			break
		}
	}
	return harms
}

package webhooks

import (
	"fmt"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/cluster"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/config/plans"
)

// keeping returns the webhooks that keep a CRD's conversion block through an update. The first fails closed, and
// meets only the updates that would lose the block. The second mends the rest, and completes a deliberate leave.
func (b Builder) keeping(snapshot *config.Snapshot) []webhook {
	// A CRD whose Conversion is broken or gone needs its block no less.
	converted, takenOver := sets.New(snapshot.Dependents...), []string{}
	for _, resource := range snapshot.SortedResources() {
		if resource.Converter == nil {
			continue
		}
		converted.Insert(resource.CRD.Name)
		if resource.Conversion.Spec.TakeOver {
			takenOver = append(takenOver, resource.CRD.Name)
		}
	}
	if len(converted) == 0 {
		return nil
	}
	hook := func(name string, options config.Hook, conditions ...string) webhook {
		w := b.webhook(name+".own", "/mutate/ferry", options, onCRDs(registrationv1.Update))
		require(&w, "oldObject.metadata.name in "+celList(sets.List(converted)), calledBy(b.Address, "oldObject"),
			fmt.Sprintf(`request.?options.?fieldManager.orValue("") != %q`, cluster.FieldManager))
		require(&w, conditions...)
		return w
	}
	released := annotationOf("object", v1alpha1.ReleaseAnnotation) + ` == "true"`
	unwanted := `object.spec.conversion.strategy != "Webhook" || oldObject.metadata.name in ` + celList(takenOver)
	drops := fmt.Sprintf(`(%s) ? %s && !%s : !(%s) && (%s)`,
		calledBy(b.Address, "object"), hasBundle("oldObject"), hasBundle("object"), released, unwanted)
	changes := "object.spec.conversion != oldObject.spec.conversion"
	for _, name := range []string{plans.MarkAnnotation, plans.RecordAnnotation} {
		changes += " || " + annotationOf("object", name) + " != " + annotationOf("oldObject", name)
	}
	return []webhook{
		hook("conversion", closed, "size(object.spec.versions) > 1", drops),
		hook("registration", advisory, changes),
	}
}

func annotationOf(object, name string) string {
	return fmt.Sprintf(`%s.metadata.?annotations[?%q].orValue("")`, object, name)
}

func hasBundle(crd string) string {
	return crd + ".spec.conversion.?webhook.?clientConfig.?caBundle.hasValue()"
}

// calledBy is the CEL for whether a CRD has its converter at an address.
func calledBy(a *cluster.Address, crd string) string {
	client := crd + ".spec.conversion.?webhook.?clientConfig"
	at := fmt.Sprintf(`%s.?url.orValue("").startsWith(%q)`, client, a.Converter())
	if a.URL == "" {
		at = fmt.Sprintf(`%[1]s.?service.?namespace.orValue("") == %q && %[1]s.?service.?name.orValue("") == %[3]q`,
			client, a.Service.Namespace, a.Service.Name)
	}
	return crd + `.spec.conversion.strategy == "Webhook" && ` + at
}

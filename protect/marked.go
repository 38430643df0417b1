package protect

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crdferry/ferry/api/v1alpha1"
)

const markSelector = v1alpha1.ProtectLabel + "=true"

// Marked reports whether an instance has the label that refuses its deletion.
//
// Deprecated: It is for Ferry's own use.
func Marked(instance metav1.Object) bool {
	return instance.GetLabels()[v1alpha1.ProtectLabel] == "true" && instance.GetDeletionTimestamp() == nil
}

// CheckInstanceDeletion judges the deletion of an instance of a protected type.
// namespace is nil for a cluster-scoped one.
//
// Deprecated: It is for Ferry's own use.
func CheckInstanceDeletion(resource schema.GroupResource, instance, namespace metav1.Object) Verdict {
	// A collection delete stops at its first refusal, which would wedge a terminating namespace for good.
	if !Marked(instance) || namespace != nil && namespace.GetDeletionTimestamp() != nil {
		return Verdict{}
	}
	command := fmt.Sprintf("kubectl label %s %s %s-", resource, instance.GetName(), v1alpha1.ProtectLabel)
	if namespace != nil {
		command += " --namespace " + namespace.GetName()
	}
	return objection("%s %s has the label %s. To delete it, run `%s` and delete it again", resource,
		qualifiedName(instance), markSelector, command)
}

// CheckNamespaceDeletion judges the deletion of a namespace, by the marked instances of the protected types in it.
//
// Deprecated: It is for Ferry's own use.
func CheckNamespaceDeletion(
	ctx context.Context, lister Lister, namespace metav1.Object, resources []schema.GroupVersionResource,
) Verdict {
	if namespace.GetDeletionTimestamp() != nil {
		return Verdict{}
	}
	if allowsDeletion(namespace) {
		return Verdict{Overridden: true}
	}
	found, failures := make([]string, len(resources)), make([]string, len(resources))
	var lists errgroup.Group
	lists.SetLimit(8)
	for i, resource := range resources {
		lists.Go(func() error {
			list, err := lister.List(ctx, resource, namespace.GetName(), metav1.ListOptions{
				LabelSelector: markSelector, Limit: namesShown,
			})
			if err != nil {
				failures[i] = fmt.Sprintf("%s: %v", resource.GroupResource(), err)
			} else if marked := describe(list); marked != "" {
				found[i] = fmt.Sprintf("%s of %s", marked, resource.GroupResource())
			}
			return nil
		})
	}
	_ = lists.Wait() // none returns an error
	if marked := summary(found); marked != "" {
		return objection(
			"the namespace %s holds, with the label %s, %s. Remove the labels first, or to erase them with it, %s",
			namespace.GetName(), markSelector, marked, overrideCommand("namespace", namespace.GetName()))
	}
	if causes := summary(failures); causes != "" {
		return UnknownNamespace(namespace, causes)
	}
	return Verdict{}
}

// UnknownNamespace is the verdict on the deletion of a namespace whose instances can't be looked up.
//
// Deprecated: It is for Ferry's own use.
func UnknownNamespace(namespace metav1.Object, cause string) Verdict {
	if allowsDeletion(namespace) {
		return Verdict{Overridden: true}
	}
	return objection("can't tell whether the namespace %s holds instances with the label %s: %s. "+
		"Mend that, or to delete it regardless, %s",
		namespace.GetName(), markSelector, cause, overrideCommand("namespace", namespace.GetName()))
}

// summary joins the first texts that aren't empty, and counts the rest.
func summary(texts []string) string {
	const shown = 10
	texts = slices.DeleteFunc(texts, func(text string) bool { return text == "" })
	if len(texts) > shown {
		texts = append(texts[:shown], fmt.Sprintf("and %d more", len(texts)-shown))
	}
	return strings.Join(texts, "; ")
}

package protect

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Lister lists instances in a namespace, or with "" in all. It must ask the API server, not a cache.
//
// Deprecated: It is for Ferry's own use.
type Lister interface {
	List(
		ctx context.Context, resource schema.GroupVersionResource, namespace string, options metav1.ListOptions,
	) (*metav1.PartialObjectMetadataList, error)
}

// Scanner is a Lister that can also read every instance whole.
//
// Deprecated: It is for Ferry's own use.
type Scanner interface {
	Lister
	Scan(ctx context.Context, resource schema.GroupVersionResource) iter.Seq2[map[string]any, error]
}

// Verdict is the outcome of a check. The zero Verdict allows the request in silence.
//
// Deprecated: It is for Ferry's own use.
type Verdict struct {
	// Objection is the reason to refuse. Not being able to tell is one.
	Objection string
	// Overridden says that an annotation lets the request through.
	Overridden bool
}

func objection(format string, args ...any) Verdict {
	return Verdict{Objection: fmt.Sprintf(format, args...)}
}

// ServedResource returns where to list a CRD's instances: in the stored version if that is served, as it needs no
// converter.
//
// Deprecated: It is for Ferry's own use.
func ServedResource(crd *apiextensionsv1.CustomResourceDefinition) (schema.GroupVersionResource, error) {
	resource := schema.GroupVersionResource{Group: crd.Spec.Group, Resource: crd.Spec.Names.Plural}
	for _, v := range crd.Spec.Versions {
		if v.Served && (v.Storage || resource.Version == "") {
			resource.Version = v.Name
		}
	}
	if resource.Version == "" {
		return resource, errors.New("no version of it is served")
	}
	return resource, nil
}

// namesShown is how many instances a refusal names. The API server counts the rest without reading them.
const namesShown = 5

// instances describes those of a CRD, or returns "" if there are none.
func instances(ctx context.Context, lister Lister, crd *apiextensionsv1.CustomResourceDefinition) (string, error) {
	resource, err := ServedResource(crd)
	if err != nil {
		return "", err
	}
	list, err := lister.List(ctx, resource, "", metav1.ListOptions{Limit: namesShown})
	if err != nil {
		return "", err
	}
	return describe(list), nil
}

// describe gives text like "7 instances (a/x, a/y and 5 more)", or "" for none.
func describe(list *metav1.PartialObjectMetadataList) string {
	names := make([]string, len(list.Items))
	for i := range list.Items {
		names[i] = qualifiedName(&list.Items[i])
	}
	shown := strings.Join(names, ", ")
	switch rest := list.RemainingItemCount; {
	case rest != nil && *rest > 0:
		return fmt.Sprintf("%d instances (%s and %d more)", int64(len(names))+*rest, shown, *rest)
	case list.Continue != "":
		return fmt.Sprintf("at least %d instances (%s)", len(names), shown)
	case len(names) == 0:
		return ""
	case len(names) == 1:
		return fmt.Sprintf("1 instance (%s)", shown)
	}
	return fmt.Sprintf("%d instances (%s)", len(names), shown)
}

func qualifiedName(object metav1.Object) string {
	return strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/")
}

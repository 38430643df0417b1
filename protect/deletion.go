package protect

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crdferry/ferry/api/v1alpha1"
)

// Lister lists the first instances of a type, across namespaces. It must ask the API server, not a cache.
type Lister interface {
	List(ctx context.Context, resource schema.GroupVersionResource, limit int64) (*metav1.PartialObjectMetadataList, error)
}

// ListerFunc is a function as a Lister.
type ListerFunc func(context.Context, schema.GroupVersionResource, int64) (*metav1.PartialObjectMetadataList, error)

// List calls f.
func (f ListerFunc) List(ctx context.Context, resource schema.GroupVersionResource, limit int64) (*metav1.PartialObjectMetadataList, error) {
	return f(ctx, resource, limit)
}

// namesShown is how many instances a refusal names. The API server counts the rest without reading them.
const namesShown = 5

// Overridden reports whether a CRD carries the annotation that lets its deletion through.
func Overridden(crd *apiextensionsv1.CustomResourceDefinition) bool {
	return crd.Annotations[v1alpha1.AllowDeleteAnnotation] == crd.Name
}

// CheckDeletion returns the reason to refuse the deletion of crd, or nil. Not knowing is a reason.
func CheckDeletion(ctx context.Context, lister Lister, crd *apiextensionsv1.CustomResourceDefinition) error {
	if Overridden(crd) {
		return nil
	}
	override := fmt.Sprintf("run `kubectl annotate --overwrite crd %s %s=%[1]s` and delete the CRD again", crd.Name, v1alpha1.AllowDeleteAnnotation)
	list, err := listInstances(ctx, lister, crd)
	if err != nil {
		return fmt.Errorf("can't tell whether %s has instances, which deleting it would erase: %w. Mend that, or to delete it regardless, %s",
			crd.Name, err, override)
	}
	if len(list.Items) == 0 && list.Continue == "" {
		return nil
	}
	return fmt.Errorf("%s still has %s, which deleting it would erase. Delete the instances first, or to erase them with it, %s",
		crd.Name, describe(list), override)
}

func listInstances(ctx context.Context, lister Lister, crd *apiextensionsv1.CustomResourceDefinition) (*metav1.PartialObjectMetadataList, error) {
	resource := schema.GroupVersionResource{Group: crd.Spec.Group, Resource: crd.Spec.Names.Plural}
	for _, v := range crd.Spec.Versions {
		if v.Served && (v.Storage || resource.Version == "") { // the stored version needs no converter
			resource.Version = v.Name
		}
	}
	if resource.Version == "" {
		return nil, errors.New("no version of it is served")
	}
	return lister.List(ctx, resource, namesShown)
}

// describe gives text like "7 instances (a/x, a/y and 5 more)".
func describe(list *metav1.PartialObjectMetadataList) string {
	names := make([]string, len(list.Items))
	for i, item := range list.Items {
		names[i] = strings.TrimPrefix(item.Namespace+"/"+item.Name, "/")
	}
	shown := strings.Join(names, ", ")
	switch rest := list.RemainingItemCount; {
	case rest != nil && *rest > 0:
		return fmt.Sprintf("%d instances (%s and %d more)", int64(len(names))+*rest, shown, *rest)
	case list.Continue != "":
		return fmt.Sprintf("more than %d instances (%s and others)", len(names), shown)
	case len(names) == 1:
		return fmt.Sprintf("1 instance (%s)", shown)
	}
	return fmt.Sprintf("%d instances (%s)", len(names), shown)
}

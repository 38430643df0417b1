package cluster

import (
	"context"
	"errors"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/config"
)

func documentResource(kind string) schema.GroupVersionResource {
	return schema.FromAPIVersionAndKind(v1alpha1.APIVersion, kind).GroupVersion().WithResource(config.Plurals[kind])
}

// watch wakes the loader for each change to what a view holds, until ctx ends.
func (l *Loader) watch(ctx context.Context) (err error) {
	follow := func(resource schema.GroupVersionResource, selector string) {
		informer := metadatainformer.NewFilteredMetadataInformer(l.client.metadata, resource, "", 0, nil,
			func(options *metav1.ListOptions) { options.FieldSelector = selector }).Informer()
		slimmed := informer.SetTransform(slim)
		_, handled := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc:    func(any) { l.due.raise() },
			DeleteFunc: func(any) { l.due.raise() },
			UpdateFunc: func(before, after any) {
				if differs(before.(metav1.Object), after.(metav1.Object)) {
					l.due.raise()
				}
			},
		})
		err = errors.Join(err, slimmed, handled)
		go informer.RunWithContext(ctx)
	}
	for _, selector := range l.client.crdSelectors() {
		follow(crdResource, selector)
	}
	if l.registers {
		follow(configurationResource(validatingKind), named(l.client.Name))
		follow(configurationResource(mutatingKind), named(l.client.Name))
	}
	if l.files.Load() == nil {
		for kind := range config.Plurals {
			follow(documentResource(kind), "")
		}
	}
	return err
}

// slim drops what is large, and the fence, which changes with each strict deletion.
func slim(object any) (any, error) {
	if meta, isObject := object.(metav1.Object); isObject {
		meta.SetManagedFields(nil)
		delete(meta.GetAnnotations(), fenceAnnotation)
		delete(meta.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	}
	return object, nil
}

func differs(a, b metav1.Object) bool {
	return a.GetUID() != b.GetUID() || a.GetGeneration() != b.GetGeneration() || !a.GetDeletionTimestamp().Equal(b.GetDeletionTimestamp()) ||
		!maps.Equal(a.GetLabels(), b.GetLabels()) || !maps.Equal(a.GetAnnotations(), b.GetAnnotations())
}

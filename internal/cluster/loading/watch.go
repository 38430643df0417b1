package loading

import (
	"context"
	"errors"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"

	"github.com/crdferry/ferry/internal/cluster"
	"github.com/crdferry/ferry/internal/config"
)

// watch wakes the loader for each change to what a view holds, until ctx ends.
func (l *Loader) watch(ctx context.Context) (err error) {
	follow := func(resource schema.GroupVersionResource, selector string) {
		informer := metadatainformer.NewFilteredMetadataInformer(l.Client.Metadata, resource, "", 0, nil,
			func(options *metav1.ListOptions) { options.FieldSelector = selector }).Informer()
		slimmed := informer.SetTransform(slim)
		_, handled := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc:    func(any) { l.due.Raise() },
			DeleteFunc: func(any) { l.due.Raise() },
			UpdateFunc: func(before, after any) {
				if differs(before.(metav1.Object), after.(metav1.Object)) {
					l.due.Raise()
				}
			},
		})
		err = errors.Join(err, slimmed, handled)
		go informer.RunWithContext(ctx)
	}
	for _, selector := range l.Client.CRDSelectors() {
		follow(cluster.CRDResource, selector)
	}
	if l.Registers {
		follow(cluster.ConfigurationResource(cluster.ValidatingKind), cluster.Named(l.Client.Name))
		follow(cluster.ConfigurationResource(cluster.MutatingKind), cluster.Named(l.Client.Name))
	}
	if l.files.Load() == nil {
		for kind := range config.Plurals {
			follow(cluster.DocumentResource(kind), "")
		}
	}
	return err
}

// slim drops what is large, and the fence, which changes with each strict deletion.
func slim(object any) (any, error) {
	if meta, isObject := object.(metav1.Object); isObject {
		meta.SetManagedFields(nil)
		delete(meta.GetAnnotations(), cluster.FenceAnnotation)
		delete(meta.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	}
	return object, nil
}

func differs(a, b metav1.Object) bool {
	return a.GetUID() != b.GetUID() || a.GetGeneration() != b.GetGeneration() ||
		!a.GetDeletionTimestamp().Equal(b.GetDeletionTimestamp()) ||
		!maps.Equal(a.GetLabels(), b.GetLabels()) || !maps.Equal(a.GetAnnotations(), b.GetAnnotations())
}

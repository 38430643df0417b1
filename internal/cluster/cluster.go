// Package cluster is what Ferry reads from and writes to a Kubernetes API server.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	leaseclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

// Client talks to one cluster.
type Client struct {
	name     string
	crds     crdclient.CustomResourceDefinitionInterface
	leases   leaseclient.LeaseInterface
	dynamic  *dynamic.DynamicClient
	metadata metadata.Interface
	rest     rest.Interface
	reviews  authorizationclient.SubjectAccessReviewInterface
	// discovered holds the resources of each version of a group.
	discovered sync.Map
	// namespaced holds a namespacedResource for each CRD's name.
	namespaced sync.Map
}

// NewClient makes no call yet. name is that of Ferry's webhook configurations, and starts that of each Lease in leaseNamespace.
func NewClient(config *rest.Config, name, leaseNamespace string) (*Client, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // a decision can't wait in a queue, and the API server has its own fairness
	crds, crdsErr := crdclient.NewForConfig(config)
	leases, leasesErr := leaseclient.NewForConfig(config)
	objects, objectsErr := dynamic.NewForConfig(config)
	meta, metaErr := metadata.NewForConfig(config)
	plain, plainErr := rest.UnversionedRESTClientFor(dynamic.ConfigFor(config))
	reviews, reviewsErr := authorizationclient.NewForConfig(config)
	if err := errors.Join(crdsErr, leasesErr, objectsErr, metaErr, plainErr, reviewsErr); err != nil {
		return nil, err
	}
	return &Client{
		name: name, crds: crds.CustomResourceDefinitions(), leases: leases.Leases(leaseNamespace),
		dynamic: objects, metadata: meta, rest: plain, reviews: reviews.SubjectAccessReviews(),
	}, nil
}

// callTimeout bounds each call outside a request.
const callTimeout = 30 * time.Second

// readCRDs returns those of the named CRDs that are installed.
func (c *Client) readCRDs(ctx context.Context, names []string) (map[string]*apiextensionsv1.CustomResourceDefinition, error) {
	found := map[string]*apiextensionsv1.CustomResourceDefinition{}
	for _, name := range names {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		crd, err := c.crds.Get(ctx, name, metav1.GetOptions{})
		cancel()
		if err == nil {
			found[name] = crd
		} else if !apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("reading the CRD %s: %w", name, err)
		}
	}
	return found, nil
}

// watchCRDs calls changed whenever a CRD that matters comes, goes, or changes its spec or labels, until ctx ends.
func (c *Client) watchCRDs(ctx context.Context, matters func(metav1.Object) bool, changed func()) error {
	informer := metadatainformer.NewFilteredMetadataInformer(c.metadata, crdResource, "", 0, nil, nil).Informer()
	_, err := informer.AddEventHandler(cache.FilteringResourceEventHandler{
		FilterFunc: func(object any) bool {
			crd, known := object.(metav1.Object)
			return !known || matters(crd)
		},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(any) { changed() },
			DeleteFunc: func(any) { changed() },
			UpdateFunc: func(before, after any) {
				a, b := before.(metav1.Object), after.(metav1.Object)
				if a.GetUID() != b.GetUID() || a.GetGeneration() != b.GetGeneration() || !maps.Equal(a.GetLabels(), b.GetLabels()) {
					changed()
				}
			},
		},
	})
	go informer.RunWithContext(ctx)
	return err
}

// revisionOf includes the uid, as with a resourceVersion alone a write could make a deleted object again.
func revisionOf(object metav1.Object) string {
	return string(object.GetUID()) + "/" + object.GetResourceVersion()
}

// requireRevision makes the write of an object conditional.
func requireRevision(object metav1.Object, revision string) {
	uid, resourceVersion, _ := strings.Cut(revision, "/")
	object.SetUID(types.UID(uid))
	object.SetResourceVersion(resourceVersion)
}

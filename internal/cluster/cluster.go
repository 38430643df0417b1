// Package cluster is what Ferry reads from and writes to a Kubernetes API server.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	hookclient "k8s.io/client-go/kubernetes/typed/admissionregistration/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

// Client talks to one cluster.
type Client struct {
	crds     crdclient.CustomResourceDefinitionInterface
	hooks    *hookclient.AdmissionregistrationV1Client
	metadata metadata.Interface
}

// NewClient makes no call yet.
func NewClient(config *rest.Config) (*Client, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // a decision can't wait in a queue, and the API server has its own fairness
	crds, crdsErr := crdclient.NewForConfig(config)
	hooks, hooksErr := hookclient.NewForConfig(config)
	meta, metaErr := metadata.NewForConfig(config)
	if err := errors.Join(crdsErr, hooksErr, metaErr); err != nil {
		return nil, err
	}
	return &Client{crds.CustomResourceDefinitions(), hooks, meta}, nil
}

// List is a protect.Lister. With no resourceVersion, the list is as recent as the last write.
func (c *Client) List(ctx context.Context, resource schema.GroupVersionResource, limit int64) (*metav1.PartialObjectMetadataList, error) {
	return c.metadata.Resource(resource).List(ctx, metav1.ListOptions{Limit: limit})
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

// watchCRDs calls changed whenever one of the named CRDs may have, until ctx ends.
func (c *Client) watchCRDs(ctx context.Context, names []string, changed func()) error {
	resource := apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")
	informer := metadatainformer.NewFilteredMetadataInformer(c.metadata, resource, "", 0, nil, nil).Informer()
	notify := func(object any) {
		if name, err := cache.DeletionHandlingMetaNamespaceKeyFunc(object); err == nil && slices.Contains(names, name) {
			changed()
		}
	}
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: notify, DeleteFunc: notify, UpdateFunc: func(_, object any) { notify(object) },
	})
	go informer.RunWithContext(ctx)
	return err
}

// Package cluster is what Ferry reads from and writes to a Kubernetes API server.
package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"time"

	crdclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	leaseclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
)

// Scope says which objects are one Ferry's.
type Scope struct {
	// Name is that of the webhook configurations, and starts those of the Leases and Secrets in Home, a namespace.
	Name, Home string
	// Only are the CRDs that it may see, or nil for all.
	Only []string
}

// Client talks to one cluster.
type Client struct {
	Scope
	coordination leaseclient.CoordinationV1Interface
	secrets      coreclient.SecretInterface
	crds         crdclient.CustomResourceDefinitionInterface
	leases       leaseclient.LeaseInterface
	dynamic      *dynamic.DynamicClient
	metadata     metadata.Interface
	rest         rest.Interface
	reviews      authorizationclient.SubjectAccessReviewInterface
	// discovered holds the resources of each version of a group.
	discovered sync.Map
	// namespaced holds a namespacedResource for each CRD's name.
	namespaced sync.Map
}

// NewClient makes no call yet.
func NewClient(config *rest.Config, scope Scope) (*Client, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // a decision can't wait in a queue, and the API server has its own fairness
	crds, crdsErr := crdclient.NewForConfig(config)
	leases, leasesErr := leaseclient.NewForConfig(config)
	objects, objectsErr := dynamic.NewForConfig(config)
	meta, metaErr := metadata.NewForConfig(config)
	plain, plainErr := rest.UnversionedRESTClientFor(dynamic.ConfigFor(config))
	reviews, reviewsErr := authorizationclient.NewForConfig(config)
	core, coreErr := coreclient.NewForConfig(config)
	if err := errors.Join(coreErr, crdsErr, leasesErr, objectsErr, metaErr, plainErr, reviewsErr); err != nil {
		return nil, err
	}
	return &Client{
		Scope: scope, crds: crds.CustomResourceDefinitions(), coordination: leases, leases: leases.Leases(scope.Home), secrets: core.Secrets(scope.Home),
		dynamic: objects, metadata: meta, rest: plain, reviews: reviews.SubjectAccessReviews(),
	}, nil
}

// callTimeout bounds each call outside a request.
const callTimeout = 30 * time.Second

const fieldManager = "ferry"

// patch sends a body as JSON. An apply may make the object.
func patch[T any](ctx context.Context, resource metadata.ResourceInterface, name string, kind types.PatchType, body T, subresource ...string) (metav1.Object, error) {
	text, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	options := metav1.PatchOptions{FieldManager: fieldManager}
	if kind == types.ApplyPatchType {
		options.Force = new(true)
	}
	return resource.Patch(ctx, name, kind, text, options, subresource...)
}

// read decodes what is at a path of the API server.
func read[T any](ctx context.Context, c *Client, path ...string) (value T, err error) {
	result := c.rest.Get().AbsPath(path...).Do(ctx)
	if err = result.Error(); err == nil {
		raw, _ := result.Raw()
		err = json.Unmarshal(raw, &value)
	}
	return value, err
}

// signal wakes a loop, at most once for any number of calls while it is busy.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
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

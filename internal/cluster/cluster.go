// Package cluster is Ferry's client of a Kubernetes API server, and knows the objects that Ferry keeps there.
// Each job that is done with the client has a package below this one.
package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"path"
	"strings"
	"sync"
	"time"

	crdclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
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
	Coordination leaseclient.CoordinationV1Interface
	Definitions  crdclient.CustomResourceDefinitionInterface
	Metadata     metadata.Interface
	REST         rest.Interface
	Reviews      authorizationclient.SubjectAccessReviewInterface

	secrets coreclient.SecretInterface
	leases  leaseclient.LeaseInterface
	dynamic *dynamic.DynamicClient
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
		Scope:        scope,
		Coordination: leases,
		Definitions:  crds.CustomResourceDefinitions(),
		Metadata:     meta,
		REST:         plain,
		Reviews:      reviews.SubjectAccessReviews(),
		secrets:      core.Secrets(scope.Home),
		leases:       leases.Leases(scope.Home),
		dynamic:      objects,
	}, nil
}

// CallTimeout bounds each call outside a request.
const CallTimeout = 30 * time.Second

// FieldManager names Ferry in managedFields.
const FieldManager = "ferry"

// Patch sends a body as JSON. An apply may make the object.
func Patch[T any](
	ctx context.Context, resource metadata.ResourceInterface, name string, kind types.PatchType, body T,
	subresource ...string,
) (metav1.Object, error) {
	text, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	options := metav1.PatchOptions{FieldManager: FieldManager}
	if kind == types.ApplyPatchType {
		options.Force = new(true)
	}
	return resource.Patch(ctx, name, kind, text, options, subresource...)
}

// Read decodes what is at a path of the API server.
func Read[T any](ctx context.Context, c *Client, path ...string) (value T, err error) {
	result := c.REST.Get().AbsPath(path...).Do(ctx)
	raw, err := result.Raw()
	if err != nil {
		return value, result.Error() // unlike err, it has the Status that the API server sent
	}
	err = json.Unmarshal(raw, &value)
	return value, err
}

// RevisionOf includes the uid, as with a resourceVersion alone a write could make a deleted object again.
func RevisionOf(object metav1.Object) string {
	return string(object.GetUID()) + "/" + object.GetResourceVersion()
}

// RequireRevision makes the write of an object conditional.
func RequireRevision(object metav1.Object, revision string) {
	uid, resourceVersion, _ := strings.Cut(revision, "/")
	object.SetUID(types.UID(uid))
	object.SetResourceVersion(resourceVersion)
}

// VersionPath returns where the API server has a version of a group.
func VersionPath(version schema.GroupVersion) string {
	if version.Group == "" {
		return path.Join("/api", version.Version)
	}
	return path.Join("/apis", version.Group, version.Version)
}

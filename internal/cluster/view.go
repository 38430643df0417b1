package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/config/manifest"
	"github.com/crdferry/ferry/internal/config/plans"
	"github.com/crdferry/ferry/schemas"
)

// view is one reading of the cluster. It never changes, and takes no read of a type that Ferry converts.
type view struct {
	// configurations are by kind, and empty where there is none.
	configurations map[string]*configuration
	objects        map[config.Key]documentObject
	// missing are the CRDs of Ferry's documents that the cluster lacks, sorted.
	missing   []string
	documents *config.Documents
	crds      []metav1.PartialObjectMetadata
	// definitions are those of the CRDs that documents name, or that this Ferry has registered.
	definitions map[string]*apiextensionsv1.CustomResourceDefinition
	live        config.Live
	// records are those of the CRDs that call this Ferry. One that hasn't changed is the same pointer.
	records map[string]*plans.Record
	// compiled goes by the documents alone, and snapshot, which is served, by the records too.
	compiled, snapshot *config.Snapshot
}

// documentObject is one of Ferry's documents, as the cluster holds it.
type documentObject struct {
	metav1.PartialObjectMetadata `json:",inline"`
	Status                       v1alpha1.Status `json:"status"`
}

var errNotInstalled = errors.New("the cluster lacks Ferry's CRDs: install them with `webhook manifests --only-crds | kubectl apply -f -`, or name files with -f")

func (v *view) readDocuments(ctx context.Context, c *Client, last *view) error {
	var sources []*manifest.Document
	v.objects = map[config.Key]documentObject{}
	for kind, plural := range config.Plurals {
		list, err := read[struct{ Items []json.RawMessage }](ctx, c, "/apis", v1alpha1.APIVersion, plural)
		switch {
		case apierrors.IsNotFound(err): // also for a moment while the API server starts, which must not undo anything
			name := plural + "." + v1alpha1.Group
			_, err = c.CRD(ctx, name)
			neverSeen := last.snapshot == nil || slices.Contains(last.missing, name)
			if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) && neverSeen {
				v.missing = append(v.missing, name)
				continue
			}
			return errors.Join(fmt.Errorf("the API server doesn't serve %s yet", plural), err)
		case err != nil:
			return fmt.Errorf("listing %s: %w", plural, err)
		}
		for _, item := range list.Items {
			var object documentObject
			if err := json.Unmarshal(item, &object); err != nil {
				return err
			}
			v.objects[config.Key{Kind: kind, Name: object.Name}], sources = object, append(sources, manifest.FromCluster(item))
		}
	}
	slices.Sort(v.missing)
	v.documents = last.documents
	if v.documents == nil || !maps.EqualFunc(v.objects, last.objects, func(a, b documentObject) bool { return a.UID == b.UID && a.Generation == b.Generation }) {
		v.documents = config.New(sources, nil)
	}
	return nil
}

// readCRDs fetches and parses only those that have changed since the last view.
func (v *view) readCRDs(ctx context.Context, c *Client, address *Address, last *view) (err error) {
	if v.crds, err = c.CRDs(ctx); err != nil {
		return err
	}
	needed := sets.New(v.documents.CRDNames()...)
	if last.snapshot != nil {
		needed.Insert(last.snapshot.CRDNames()...)
	}
	v.definitions, v.live.CRDs = map[string]*apiextensionsv1.CustomResourceDefinition{}, map[string]*schemas.CRD{}
	for _, meta := range v.crds {
		name := meta.Name
		if !needed.Has(name) && !strings.HasPrefix(meta.Annotations[plans.MarkAnnotation], c.Name+" ") {
			continue
		}
		before := last.definitions[name]
		definition, crd := before, last.live.CRDs[name]
		if before == nil || revisionOf(before) != revisionOf(&meta) {
			if definition, err = c.crds.Get(ctx, name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
				continue
			} else if err != nil {
				return fmt.Errorf("reading the CRD %s: %w", name, err)
			}
			if before == nil || before.UID != definition.UID || !equality.Semantic.DeepEqual(before.Spec.Versions, definition.Spec.Versions) {
				crd, _ = schemas.New(definition) // one from before structural schemas counts as missing
			}
		}
		if v.definitions[name] = definition; crd != nil {
			v.live.CRDs[name] = crd
		}
		if len(definition.Spec.Versions) > 1 && definition.DeletionTimestamp == nil && c.calls(definition, address) {
			v.live.Dependents = append(v.live.Dependents, name)
		}
	}
	slices.Sort(v.live.Dependents)
	return nil
}

// readRecords passes over them where Ferry doesn't register, as nobody then keeps them up.
func (v *view) readRecords(l *Loader, last *view) {
	v.records = map[string]*plans.Record{}
	for name, definition := range v.definitions {
		switch {
		case !l.client.calls(definition, l.address):
		case definition == last.definitions[name]:
			v.records[name] = last.records[name]
		case l.registers:
			v.records[name] = plans.Read(definition, l.client.Name)
		default:
			v.records[name] = plans.Unrecorded(definition)
		}
	}
}

// compile reuses the last view's snapshots where it can.
func (v *view) compile(last *view) {
	v.compiled, v.snapshot = last.compiled, last.snapshot
	sameCRDs := maps.Equal(v.live.CRDs, last.live.CRDs) && slices.Equal(v.live.Dependents, last.live.Dependents)
	if v.documents != last.documents || !sameCRDs {
		v.compiled = v.documents.Recompile(&v.live, last.compiled)
	}
	sameRecord := func(a, b *plans.Record) bool { return a.State == b.State && len(a.Steps) == len(b.Steps) }
	if v.compiled != last.compiled || !maps.EqualFunc(v.records, last.records, sameRecord) {
		v.snapshot = v.compiled.Following(v.records, last.snapshot)
	}
}

// bundles returns each caBundle with which the API server calls an address.
func (v *view) bundles(address *Address) (bundles [][]byte) {
	for _, configuration := range v.configurations {
		for _, w := range configuration.Webhooks {
			bundles = append(bundles, w.ClientConfig.CABundle)
		}
	}
	for name, definition := range v.definitions {
		// Nobody renews the bundle of a CRD that Ferry doesn't convert, so it must not hold up a rotation.
		if r := v.snapshot.Resources[name]; r == nil || r.Converter == nil {
			continue
		}
		current := plans.WebhookOf(definition)
		if plans.Plain(plans.Describe(current)) == address.converter() && current != nil {
			bundles = append(bundles, current.CABundle)
		}
	}
	return bundles
}

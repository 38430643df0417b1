// Package survey reads the metadata of all the objects of a CRD, in memory that doesn't grow with their number.
package survey

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/cluster/paging"
	"github.com/crdferry/ferry/internal/kept"
	"github.com/crdferry/ferry/schemas"
)

// Resource returns that of the storage version, or else of another that is served.
func Resource(crd *schemas.CRD) (schema.GroupVersionResource, error) {
	for _, v := range append([]*schemas.Version{crd.Storage()}, crd.Versions...) {
		if v.Served {
			return schema.GroupVersionResource{Group: crd.Group, Version: v.Name, Resource: crd.Plural}, nil
		}
	}
	return schema.GroupVersionResource{}, fmt.Errorf("%s serves no version, so its objects can't be read", crd.Name)
}

// Tally is a number of objects, and the name of the first.
type Tally struct {
	Objects int    `json:"objects"`
	Example string `json:"example"`
}

func (t Tally) String() string {
	if t.Objects == 1 {
		return "1 object (" + t.Example + ")"
	}
	return fmt.Sprintf("%d objects (such as %s)", t.Objects, t.Example)
}

// Add counts one more.
func (t *Tally) Add(object metav1.Object) {
	t.Objects++
	if t.Objects == 1 {
		t.Example = strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/")
	}
}

// Use is the objects that depend on one version, and the fields or the managers through which they do.
type Use struct {
	Tally
	Names []string `json:"names"`
}

// mostNames bounds a Use. Real types have far fewer fields and managers.
const mostNames = 50

// Uses are by the name of a version.
type Uses map[string]*Use

// Add counts an object for each version for which it has names.
func (u Uses) Add(object metav1.Object, names map[string][]string) {
	for version, found := range names {
		if u[version] == nil && len(u) >= mostNames {
			continue
		}
		if u[version] == nil {
			u[version] = &Use{}
		}
		u[version].Add(object)
		all := slices.Compact(slices.Sorted(slices.Values(append(found, u[version].Names...))))
		u[version].Names = all[:min(len(all), mostNames)]
	}
}

// Versions returns the keys, sorted.
func (u Uses) Versions() []string { return slices.Sorted(maps.Keys(u)) }

// Survey is what the objects of a CRD depend on.
type Survey struct {
	All Tally
	// Managers are those that managedFields name, and Kept the fields whose values are only in annotations.
	Managers, Kept Uses
	// Crowded have used three quarters of their room for annotations, or have run out of it.
	Crowded Tally
}

const crowded = 192 << 10

// Take reads all objects.
func Take(ctx context.Context, client metadata.Interface, crd *schemas.CRD) (*Survey, error) {
	resource, err := Resource(crd)
	if err != nil {
		return nil, err
	}
	s := &Survey{Managers: Uses{}, Kept: Uses{}}
	list := client.Resource(resource).List
	for page, err := range paging.Pages(ctx, list, metav1.ListOptions{Limit: 250}) {
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", crd.Name, err)
		}
		for i := range page.Items {
			s.add(crd, resource.Version, &page.Items[i])
		}
	}
	return s, nil
}

func (s *Survey) add(crd *schemas.CRD, version string, object metav1.Object) {
	s.All.Add(object)
	managers, size := map[string][]string{}, 0
	for _, entry := range object.GetManagedFields() {
		written := strings.TrimPrefix(entry.APIVersion, crd.Group+"/")
		managers[written] = append(managers[written], entry.Manager)
	}
	for name, value := range object.GetAnnotations() {
		size += len(name) + len(value)
	}
	// A marker that names the version being read, or none of this CRD, was copied from a parent.
	marked := crd.Version(object.GetAnnotations()[kept.OverflowMarker])
	if size >= crowded || marked != nil && marked.Name != version {
		s.Crowded.Add(object)
	}
	s.Managers.Add(object, managers)
	s.Kept.Add(object, KeptFields(crd, object))
}

// KeptFields lists, by version, the fields whose values an object has only in its annotations.
func KeptFields(crd *schemas.CRD, object metav1.Object) map[string][]string {
	own := OwnKept(object.GetAnnotations(), schema.GroupKind{Group: crd.Group, Kind: crd.Kind})
	fields := map[string][]string{}
	for _, field := range convert.KeptFields(own) {
		fields[field.Version] = append(fields[field.Version], field.Field.String())
	}
	return fields
}

// OwnKept returns Ferry's annotations on an object of a kind, without those that were copied from another kind.
func OwnKept(annotations map[string]string, kind schema.GroupKind) map[string]string {
	own := maps.Clone(annotations)
	maps.DeleteFunc(own, func(name, text string) bool {
		return !kept.Is(name) || kept.IsCopy(name, text, kind.Group, kind.Kind)
	})
	return own
}

package install

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/config/manifest"
)

// Needs are the values that a set of documents call for.
type Needs struct {
	ExtraRules []rbacv1.PolicyRule `json:"extraRules,omitempty"`
	Lookups    *bool               `json:"lookups,omitempty"`
	CRDs       []string            `json:"crds,omitempty"`
	Rules      string              `json:"rules,omitempty"`
	// Notes name the rights that the files don't tell.
	Notes []string `json:"-"`
}

// NeedsOf works out the rights. Embedded documents go in a ConfigMap, and as they are then all that there are, Ferry
// gets no other rights.
func NeedsOf(documents *config.Documents, snapshot *config.Snapshot, embedded bool) (n Needs, err error) {
	verbs, crds, open := map[schema.GroupResource]sets.Set[string]{}, sets.New(documents.CRDNames()...), false
	grant := func(resource schema.GroupResource, more ...string) {
		verbs[resource] = verbs[resource].Union(sets.New(more...))
	}
	for _, p := range snapshot.Protections {
		unknown := p.Selects
		for _, glob := range p.CRDs {
			resource := schema.ParseGroupResource(glob)
			if !strings.ContainsAny(glob, "*?") {
				crds.Insert(glob)
			} else {
				open, resource.Resource = true, "*"
			}
			if resource.Resource == "*" && (resource.Group == "" || strings.ContainsAny(resource.Group, "*?")) {
				unknown = true
				continue
			}
			grant(resource, "list")
		}
		for _, source := range documents.CRDs() {
			var crd metav1.PartialObjectMetadata
			resource := schema.ParseGroupResource(source.Name)
			if json.Unmarshal(source.JSON, &crd) == nil && p.Selection.Has(&crd) &&
				verbs[schema.GroupResource{Group: resource.Group, Resource: "*"}] == nil {
				grant(resource, "list")
			}
		}
		open = open || p.Selects
		if unknown {
			n.Notes = append(n.Notes,
				fmt.Sprintf("the Protection %s may cover CRDs that aren't in the files: "+
					"give their groups as apiGroups in --values", p.Name))
		}
	}
	byName := func(a, b config.Key) int { return cmp.Compare(a.Kind+a.Name, b.Kind+b.Name) }
	for _, key := range slices.SortedFunc(maps.Keys(snapshot.Outcomes), byName) {
		outcome := snapshot.Outcomes[key]
		for _, need := range outcome.Needs {
			// The cache watches what is looked up. It does without, which for Secrets is the better trade.
			grant(need.Resource, need.Verb)
			if need.Verb == "get" && need.Resource.String() != "secrets" {
				grant(need.Resource, "list", "watch")
			}
		}
		if embedded {
			n.Rules, err = appendYAML(n.Rules, outcome.Source)
			if err != nil {
				return n, err
			}
		}
	}
	byResource := func(a, b schema.GroupResource) int { return cmp.Compare(a.String(), b.String()) }
	for _, resource := range slices.SortedFunc(maps.Keys(verbs), byResource) {
		n.ExtraRules = append(n.ExtraRules, rbacv1.PolicyRule{
			APIGroups: []string{resource.Group}, Resources: []string{resource.Resource},
			Verbs: sets.List(verbs[resource]),
		})
	}
	if embedded {
		selects := func(r *config.Resource) bool {
			return slices.ContainsFunc(r.Policies, func(p config.Policy) bool { return p.Namespaces != nil })
		}
		n.Lookups = new(len(verbs)+len(snapshot.Protections) > 0 ||
			slices.ContainsFunc(snapshot.SortedResources(), selects))
		if !open {
			n.CRDs = sets.List(crds)
		}
	}
	return n, nil
}

func appendYAML(text string, doc *manifest.Document) (string, error) {
	more, err := yaml.JSONToYAML(doc.JSON)
	return text + "---\n" + string(more), err
}

// With returns the needs as values, with a user's own, which win, or add to a list.
func (n Needs) With(given Values) (Values, error) {
	var values Values
	text, _ := json.Marshal(n) // its types always encode
	err := json.Unmarshal(text, &values)
	for name, value := range given {
		more, isList := value.([]any)
		if needed, hasList := values[name].([]any); isList && hasList {
			value = slices.Concat(needed, more)
		}
		values[name] = value
	}
	return values, err
}

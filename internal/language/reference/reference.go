// Package reference turns the value of a field into the objects that it names.
package reference

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/admit"
	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/language/expr"
	"github.com/crdferry/ferry/schemas"
)

// Target is a compiled v1alpha1.Target.
type Target struct {
	resource        schema.GroupVersionResource // empty where the value says its kind
	separator       string
	name, namespace *expr.Program

	// Node is the schema of a referent.
	Node *schemas.Node
	// Resources are those that it can name. None stands for all.
	Resources []schema.GroupResource
	// Local says that it never names another namespace.
	Local bool
}

// Compile records what is wrong with a target, which then must not be used.
func Compile(
	spec v1alpha1.Target, scope *expr.Scope, known admit.Schemas, at *field.Path, problems *schemas.Problems,
) *Target {
	t := &Target{
		resource:  schema.GroupVersionResource{Group: spec.Group, Version: spec.Version, Resource: spec.Resource},
		separator: spec.Separator,
		Node:      expr.Untyped,
	}
	switch {
	case spec.Resource == "" && !t.resource.Empty():
		problems.Add(at.Child("resource"), "the resource is missing",
			"give the plural name of the type, or leave out group and version where the value has apiVersion and kind")
	case spec.Resource == "":
		for _, name := range spec.Resources {
			t.Resources = append(t.Resources, schema.ParseGroupResource(name))
		}
	case spec.Version == "":
		problems.Add(at.Child("version"), "the version is missing", "give the one in which to read the referent")
	case spec.Resources != nil:
		problems.Add(at.Child("resources"), "both resource and resources are given", "remove one")
	default:
		t.Resources = []schema.GroupResource{t.resource.GroupResource()}
		if known != nil && known(t.resource) != nil {
			t.Node = known(t.resource).Root
		}
	}
	t.namespace = scope.CompileFor(schemas.String, spec.Namespace, at.Child("namespace"), problems)
	if spec.Name == "" {
		t.Local = t.checkValue(scope.Node(expr.Self), at, problems)
	} else {
		t.name = scope.Compile(spec.Name, at.Child("name"), problems)
		t.Local = t.name != nil && t.checkName(at.Child("name"), problems)
	}
	t.Local = t.Local && spec.Namespace == ""
	return t
}

// checkName returns whether the CEL can't name a namespace.
func (t *Target) checkName(at *field.Path, problems *schemas.Problems) (local bool) {
	gives := func(kind schemas.Type) bool {
		node := &schemas.Node{Type: kind}
		return expr.CanGive(t.name.Given(), node) || expr.CanGive(t.name.Given(), expr.ListOf(node))
	}
	local = !gives(schemas.FreeObject)
	if local && (!gives(schemas.String) || t.resource.Empty()) {
		problems.AddDrift(at, fmt.Sprintf("the CEL gives %s, which names no object", t.name.Result), t.wanted())
	}
	return local
}

func (t *Target) wanted() string {
	if t.resource.Empty() {
		return "give group, version and resource, or else a value with apiVersion, kind and name"
	}
	return "give a name, an object with a name, or a list of those"
}

// checkValue returns whether the value can't name a namespace.
func (t *Target) checkValue(node *schemas.Node, at *field.Path, problems *schemas.Problems) (local bool) {
	if node.Type == schemas.List {
		node = node.Items
	}
	has := func(name string) bool { return node.Member(schemas.Segment{Name: name}) != nil }
	if t.resource.Empty() && (!has("apiVersion") || !has("kind")) || node.Type != schemas.String && !has("name") {
		problems.AddDrift(at, fmt.Sprintf("the value at the path, of type %s, names no object", node.Type),
			t.wanted()+"; name takes CEL that makes one")
	}
	return !has("namespace")
}

// Programs returns its CEL, with nil for what it lacks.
func (t *Target) Programs() []*expr.Program { return []*expr.Program{t.name, t.namespace} }

// FromValue reports whether it takes its names from self directly.
func (t *Target) FromValue() bool { return t.name == nil }

// Name is an object that a value names, or why a part of the value names none.
type Name struct {
	admit.Ref
	Err error
}

// ErrNoLookup is the failure of each lookup where there is nothing to ask.
var ErrNoLookup = errors.New("the server has no cluster to ask, as it runs without --kubeconfig or --in-cluster")

// Names returns what self names, each once. namespace is the default.
func (t *Target) Names(ctx context.Context, mapper admit.Mapper, vars expr.Vars, namespace string) (names []Name) {
	value, err := vars.Self, error(nil)
	if t.name != nil {
		value, err = t.name.EvalJSON(vars, nil)
	}
	if t.namespace != nil && err == nil {
		namespace, err = t.namespace.Text(vars)
	}
	if err != nil {
		return []Name{{Err: fmt.Errorf("the name could not be evaluated: %w", err)}}
	}
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	seen := map[admit.Ref]bool{}
	for _, item := range items {
		fields, _ := item.(map[string]any)
		text, isText := item.(string)
		if !isText {
			text, _ = fields["name"].(string)
		}
		for _, part := range t.split(text) {
			if name := t.resolve(ctx, mapper, part, namespace, fields); !seen[name.Ref] || name.Err != nil {
				names, seen[name.Ref] = append(names, name), true
			}
		}
	}
	return names
}

func (t *Target) split(text string) []string {
	parts := []string{text}
	if t.separator != "" {
		parts = strings.Split(text, t.separator)
		for i := range parts {
			parts[i] = strings.TrimSpace(parts[i])
		}
	}
	return slices.DeleteFunc(parts, func(part string) bool { return part == "" })
}

func (t *Target) resolve(ctx context.Context, mapper admit.Mapper, name, namespace string, fields map[string]any) Name {
	get := func(key string) string { text, _ := fields[key].(string); return text }
	partial := admit.Type{Resource: t.resource}
	fail := func(err error) Name { return Name{admit.Ref{Resource: partial.Resource, Name: name}, err} }
	if t.resource.Empty() {
		version, err := schema.ParseGroupVersion(get("apiVersion"))
		usable := err == nil && version.Version != "" && isSegment(version.Group) && isSegment(version.Version)
		if !usable || get("kind") == "" {
			return fail(fmt.Errorf("the reference to %.100q needs an apiVersion and a kind", name))
		}
		partial = admit.Type{Resource: version.WithResource(""), Kind: get("kind")}
	}
	if mapper == nil {
		return fail(fmt.Errorf("%.100q could not be looked up: %w", name, ErrNoLookup))
	}
	found, err := mapper.Complete(ctx, partial)
	ref := admit.Ref{Resource: found.Resource, Name: name}
	if found.Namespaced {
		ref.Namespace = cmp.Or(get("namespace"), namespace)
	}
	switch {
	case err != nil:
		return fail(fmt.Errorf("%.100q could not be looked up: %w", name, err))
	case t.Resources != nil && !slices.Contains(t.Resources, found.Resource.GroupResource()):
		return fail(fmt.Errorf("%.100q is a %s, and may only be one of %v", name, found.Kind, t.Resources))
	case get("kind") != "" && found.Kind != "" && get("kind") != found.Kind:
		return fail(fmt.Errorf("%.100q is given as a %.100s, and must be a %s", name, get("kind"), found.Kind))
	case found.Namespaced && ref.Namespace == "":
		return fail(fmt.Errorf("the reference to %.100q needs a namespace", name))
	}
	return Name{Ref: ref}
}

// isSegment keeps users' text from becoming more than one part of a URL's path.
func isSegment(text string) bool {
	return len(text) <= 512 && len(content.IsPathSegmentName(text)) == 0
}

// Get returns the object, or nil if there is none.
func (n Name) Get(ctx context.Context, lookup admit.Lookup) (map[string]any, error) {
	if n.Err != nil || !isSegment(n.Name) || !isSegment(n.Namespace) {
		return nil, n.Err
	}
	object, err := lookup.Get(ctx, n.Ref)
	if err != nil {
		err = fmt.Errorf("%s could not be looked up: %w", n.Ref, err)
	}
	return object, err
}

// Metadata returns that of an object, or nil.
func Metadata(object map[string]any) map[string]any {
	metadata, _ := object["metadata"].(map[string]any)
	return metadata
}

// Meta returns a string in an object's metadata.
func Meta(object map[string]any, name string) string {
	text, _ := Metadata(object)[name].(string)
	return text
}

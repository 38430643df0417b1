package check

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/internal/command/diff"
	"github.com/crdferry/ferry/schemas"
)

// findUnaffected spares most of an object its validation, which would cost far more than all else.
func (r *route) findUnaffected() {
	var changed []schemas.Path
	for _, change := range diff.Versions(r.CRD.Name, r.from, r.to, r.Converter).Changes {
		if path, _ := schemas.ParsePath(change.After); path != nil {
			changed = append(changed, path)
		} else if change.Kind == "removed" { // which may leave its parent short
			path, _ = schemas.ParsePath(change.Before)
			changed = append(changed, r.forth[path[:len(path)-1].String()].To...)
		}
	}
	for _, m := range r.mappings {
		if m.Codec != "" {
			changed = append(changed, m.To...)
		}
	}
	// touched are the changed fields and their parents.
	touched := map[*schemas.Node]bool{}
	for _, path := range changed {
		for i := range path {
			touched[r.to.Root.Find(path[:i+1])] = true
		}
	}
	r.unaffected = map[*schemas.Node]bool{}
	var visit func(path schemas.Path, node *schemas.Node, read string)
	visit = func(path schemas.Path, node *schemas.Node, read string) {
		for _, rule := range node.Structural.XValidations {
			read += " " + rule.Rule
		}
		v := node.Structural.ValueValidation
		if v != nil && (v.OneOf != nil || v.AnyOf != nil || v.AllOf != nil || v.Not != nil || v.MinProperties != nil) {
			return
		}
		if node.Items != nil && node.Atomic() {
			visit(path.Each(), node.Items, read)
		}
		recoded := touched[node] && r.back[path.String()].Codec != ""
		for name, child := range node.Fields {
			if below := path.Child(name); recoded || touched[child] {
				visit(below, child, read)
			} else if m, mapped := r.back[below.String()]; mapped && len(m.To) > 0 && !strings.Contains(read, name) {
				r.unaffected[child] = true
			}
		}
	}
	visit(nil, r.to.Root, "")
}

// affected returns a value without its unaffected fields.
func (r *route) affected(node *schemas.Node, value any) any {
	switch v := value.(type) {
	case object:
		rest := maps.Clone(v)
		for name := range v {
			if child := node.Fields[name]; r.unaffected[child] {
				delete(rest, name)
			} else if child != nil {
				rest[name] = r.affected(child, v[name])
			}
		}
		return rest
	case []any:
		items := slices.Clone(v)
		for i, item := range v {
			if node.Items != nil {
				items[i] = r.affected(node.Items, item)
			}
		}
		return items
	}
	return value
}

// noteViolations finds what the target's schema has against an object, and the source's hasn't against the same field.
func (r *route) noteViolations(in, there object, seen signals) {
	ctx, there := context.Background(), r.to.WithDefaults(there)
	var before field.ErrorList
	validated := false
	for _, violation := range r.to.Violations(ctx, r.affected(r.to.Root, there).(object), nil) {
		path, value := locate(r.to.Root, there, violation.Field)
		if value != nil && r.unaffected[r.to.Root.Find(path)] { // it is missing only from what was validated
			continue
		}
		if !validated {
			in = r.from.WithDefaults(in)
			before, validated = r.from.Violations(ctx, in, nil), true
		}
		source, exact := r.source(path)
		if !slices.ContainsFunc(before, func(old *field.Error) bool {
			at, _ := locate(r.from.Root, in, old.Field)
			return slices.Equal(at, source) || exact && source.Covers(at) ||
				old.Type == field.ErrorTypeRequired && at.Covers(source)
		}) {
			detail := inBody.ReplaceAllString(violation.ErrorBody(), "")
			subject := path.String()
			seen[signal{r.causeOf(violation, path), subject}] = strings.TrimPrefix(subject+": ", ": ") + detail
		}
	}
}

// causeOf tells what a codec has made from what the two schemas disagree on.
func (r *route) causeOf(violation *field.Error, path schemas.Path) kind {
	switch codec := r.nearest(path).Codec; {
	case codec != "" && codec != "as":
		return misconverted
	case violation.Type == field.ErrorTypeRequired:
		return missing
	}
	return refused
}

var inBody = regexp.MustCompile(`\S+ in body `)

// source returns the counterpart of a target's field, or else that of its nearest parent that has one.
func (r *route) source(path schemas.Path) (source schemas.Path, exact bool) {
	for end := len(path); end > 0; end-- {
		if m := r.back[path[:end].String()]; len(m.To) > 0 {
			return m.To[0], end == len(path) || m.Codec != ""
		}
	}
	return nil, len(path) == 0
}

// locate turns the place of a violation, such as spec.ports[0].name, into a path of the schema and its value.
func locate(node *schemas.Node, value any, place string) (path schemas.Path, found any) {
	for {
		place = strings.TrimLeft(place, ".[]")
		members, _ := value.(object)
		items, _ := value.([]any)
		// A key may have dots, so the longest name that the place starts with counts.
		name := place
		for ; name != ""; name = name[:max(0, strings.LastIndexAny(name, ".[]"))] {
			i, err := strconv.Atoi(name)
			if _, has := members[name]; has || node.Fields[name] != nil || err == nil && i >= 0 && i < len(items) {
				break
			}
		}
		if name == "" {
			return path, value
		}
		value, place = members[name], place[len(name):]
		if items != nil {
			i, _ := strconv.Atoi(name)
			value = items[i]
		}
		switch {
		case node.Items != nil:
			path, node = path.Each(), node.Items
		case node.Fields[name] != nil:
			path, node = path.Child(name), node.Fields[name]
		default:
			return path, value
		}
	}
}

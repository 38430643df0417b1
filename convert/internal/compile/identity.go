package compile

import (
	"fmt"
	"slices"

	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/schemas"
)

// findIdentity gives the items of a list the paths by which a kept value finds one again.
func findIdentity(list *plan.Field) {
	if !list.Is(schemas.List) || list.Role != plan.Collection && !list.Unpacked() {
		return
	}
	items, keys := list.Items, listKeys(list)
	if keys == nil {
		items.Identity = namingFields(items)
	} else if parts := partsOfKeys(list); parts != nil {
		items.Identity, items.WideKeys = parts, keys
	} else {
		items.Identity, items.Keyed = keys, true
	}
}

// listKeys returns the paths of the keys of an item, from its own list or else from the other version's.
func listKeys(list *plan.Field) (paths [][]string) {
	for _, key := range list.Node.Structural.XListMapKeys {
		paths = append(paths, []string{key})
	}
	if paths != nil || list.Role != plan.Collection {
		return paths
	}
	for _, key := range list.Counterpart.Node.Structural.XListMapKeys {
		f := list.Counterpart.Items.Children[key]
		if f == nil || f.Counterpart == nil {
			return nil
		}
		paths = append(paths, f.Counterpart.Path)
	}
	return paths
}

// partsOfKeys is listKeys where some key of the other version is cut into an object with more fields, and else nil.
func partsOfKeys(list *plan.Field) (paths [][]string) {
	if list.Node.Structural.XListMapKeys != nil {
		return nil
	}
	wide := false
	for _, key := range list.Counterpart.Node.Structural.XListMapKeys {
		f := list.Counterpart.Items.Children[key]
		if f.Parts == nil || len(f.Parts.Fields) == len(f.Counterpart.Children) {
			paths = append(paths, f.Counterpart.Path)
			continue
		}
		wide = true
		for _, part := range f.Parts.Fields {
			paths = append(paths, part.Path)
		}
	}
	if !wide {
		return nil
	}
	return paths
}

func isFreeText(f *plan.Field) bool { return f != nil && f.Is(schemas.String) && f.Enum == nil }

// namingFields returns the paths of what tells the items of an unkeyed list apart:
// the name, or else the required text fields, or else the outermost text fields.
func namingFields(items *plan.Field) (paths [][]string) {
	if isFreeText(items.Children["name"]) {
		return [][]string{{"kind"}, {"namespace"}, {"name"}}
	}
	if constraints := items.Node.Structural.ValueValidation; constraints != nil {
		for _, name := range slices.Sorted(slices.Values(constraints.Required)) {
			if isFreeText(items.Children[name]) {
				paths = append(paths, []string{name})
			}
		}
	}
	if paths != nil || !items.Is(schemas.Object) {
		return paths
	}
	outermost, base := 0, len(items.FullPath())
	items.Walk(func(f *plan.Field) {
		if !isFreeText(f) {
			return
		}
		path := f.FullPath()[base:]
		if lists := countEach(path); paths == nil || lists < outermost {
			paths, outermost = [][]string{plan.NamesOf(path)}, lists
		} else if lists == outermost {
			paths = append(paths, plan.NamesOf(path))
		}
	})
	return paths
}

// declareIdentity gives a list with no keys the fields that its rule names.
func (l *linker) declareIdentity(r *rule) {
	if r.Identity == nil || r.broken {
		return
	}
	list, other := l.fieldsOf(r)
	if list.Role != plan.Collection || !list.Is(schemas.List) || !list.Counterpart.Is(schemas.List) {
		l.Misfit(r.Rule, "identity", list, other, "identity is for two lists whose items convert one by one")
		return
	}
	var own, theirs [][]string
	for i, text := range r.Identity {
		at := r.At.Child("identity").Index(i)
		path := schemas.ReadPath(text, at, l.Problems)
		if f := (plan.Side{Root: list.Items}).Find(path); f != nil && f.Counterpart != nil && !path.HasEach() {
			own, theirs = append(own, f.Path), append(theirs, f.Counterpart.Path)
		} else if path != nil {
			l.Problems.AddDrift(at, fmt.Sprintf("the items of %s have no field %s with a counterpart", list, path),
				"name a field that both versions have")
		}
	}
	if own != nil && !list.Items.Keyed {
		list.Items.Identity, list.Items.Keyed = own, true
		list.Counterpart.Items.Identity, list.Counterpart.Items.Keyed = theirs, true
	}
}

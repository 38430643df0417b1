package reuse

import (
	"iter"
	"slices"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/schemas"
)

// Moves says where the rules of a step take a path, by their text alone.
type Moves map[string]move

type move struct {
	to      schemas.Path
	ofFirst bool
	wrap    string
}

// Add notes a rule with its two paths, and the lists and maps that it moves on the way.
func (m Moves) Add(r *v1alpha1.Rule, from, to schemas.Path) {
	if from == nil || to == nil || r.Alias || r.Copy != "" || r.Fields != nil {
		return
	}
	m[Key(from)] = move{to, r.List != "", r.Wrap}
	for source, target := range Collections(from, to) {
		if _, known := m[Key(source)]; !known {
			m[Key(source)] = move{to: target}
		}
	}
}

// Collections yields the lists and maps that two paths lead through, in pairs, if they lead through as many.
func Collections(from, to schemas.Path) iter.Seq2[schemas.Path, schemas.Path] {
	holders := func(path schemas.Path) (found []schemas.Path) {
		for i, segment := range path {
			if segment.Each {
				found = append(found, path[:i:i])
			}
		}
		return found
	}
	return func(yield func(from, to schemas.Path) bool) {
		sources, targets := holders(from), holders(to)
		for i := 0; len(sources) == len(targets) && i < len(sources) && yield(sources[i], targets[i]); {
			i++
		}
	}
}

// Images returns where a path may go, the likeliest first. Only the schemas can tell which side of a rule has its list
// or its wrapper.
func (m Moves) Images(path schemas.Path) []schemas.Path {
	for n := len(path); n > 0; n-- {
		if nearest, found := m[Key(path[:n])]; found {
			return nearest.images(path[n:])
		}
	}
	return []schemas.Path{path}
}

func (m move) images(rest schemas.Path) []schemas.Path {
	plain, ofItem := slices.Concat(m.to, rest), len(rest) > 0 && rest[0].Each
	switch {
	case m.ofFirst && ofItem:
		return []schemas.Path{slices.Concat(m.to, rest[1:]), slices.Concat(m.to.Each(), rest)}
	case m.ofFirst && len(rest) > 0:
		return []schemas.Path{slices.Concat(m.to.Each(), rest)}
	case m.ofFirst:
		return []schemas.Path{plain, m.to.Each()}
	case m.wrap == "":
		return []schemas.Path{plain}
	}
	holder := m.to
	if ofItem {
		holder, rest = holder.Each(), rest[1:]
	}
	if inner, unwraps := Below(rest, schemas.Path{{Name: m.wrap}}); unwraps {
		return []schemas.Path{slices.Concat(holder, inner)}
	}
	return []schemas.Path{plain, slices.Concat(holder.Child(m.wrap), rest)}
}

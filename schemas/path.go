package schemas

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Path leads from an object's root to a field, or through [*] to many.
type Path []Segment

// Segment is a field name or a map key, or else [*].
type Segment struct {
	Name string
	Each bool
}

const plainName = `[^.\[\]"'*\s]+`

var (
	isPlainName = regexp.MustCompile(`^` + plainName + `$`)
	nextSegment = regexp.MustCompile(`^(?:\.(` + plainName + `)|\[\*\]|\[("(?:[^"\\]|\\.)*")\]|\['([^']*)'\])`)
)

// ParsePath reads a path such as spec.ports[*].name or metadata.labels["example.com/tier"].
func ParsePath(text string) (Path, error) {
	if text == "" {
		return nil, errors.New("the path is empty")
	}
	rest := text
	if !strings.ContainsAny(text[:1], ".[") {
		rest = "." + text
	}
	var path Path
	for rest != "" {
		match := nextSegment.FindStringSubmatch(rest)
		if match == nil {
			return nil, fmt.Errorf("%s is not a path: can't read %s", text, rest[max(0, len(rest)-len(text)):])
		}
		segment := Segment{Name: match[1] + match[3], Each: match[0] == "[*]"}
		if match[2] != "" {
			var err error
			segment.Name, err = strconv.Unquote(match[2])
			if err != nil {
				return nil, fmt.Errorf("%s is not a path: %s has a bad escape", text, match[2])
			}
		}
		path, rest = append(path, segment), rest[len(match[0]):]
	}
	return path, nil
}

// String writes p as ParsePath reads it.
func (p Path) String() string {
	var b strings.Builder
	for i, s := range p {
		switch {
		case s.Each:
			b.WriteString("[*]")
		case !isPlainName.MatchString(s.Name):
			fmt.Fprintf(&b, "[%q]", s.Name)
		case i > 0:
			b.WriteString("." + s.Name)
		default:
			b.WriteString(s.Name)
		}
	}
	return b.String()
}

// Child returns the path of a field below p.
//
// Deprecated: It is for Ferry's own use.
func (p Path) Child(name string) Path { return append(slices.Clip(p), Segment{Name: name}) }

// Each returns p[*].
//
// Deprecated: It is for Ferry's own use.
func (p Path) Each() Path { return append(slices.Clip(p), Segment{Each: true}) }

// child returns the schema that a segment leads to, or nil.
func (n *Node) child(s Segment) *Node {
	if s.Each || n.Type == Map {
		return n.Items
	}
	return n.Fields[s.Name]
}

// Member is the schema of a field, a key or an item, where what the API server keeps undeclared may be any value.
// It is nil for what is pruned.
//
// Deprecated: It is for Ferry's own use.
func (n *Node) Member(s Segment) *Node {
	if child := n.child(s); child != nil || n.Type == List || !n.KeepsUnknown() || s.Each && n.Type == Object {
		return child
	}
	return anyNode
}

// Covers reports whether some value of other lies at or below some value of p.
//
// Deprecated: It is for Ferry's own use.
func (p Path) Covers(other Path) bool {
	return len(p) <= len(other) && slices.EqualFunc(p, other[:len(p)], func(a, b Segment) bool {
		return a.Each || b.Each || a == b
	})
}

// HasEach reports whether p can lead to many values.
//
// Deprecated: It is for Ferry's own use.
func (p Path) HasEach() bool { return slices.Contains(p, Segment{Each: true}) }

// Find returns the schema at a path, or nil.
func (n *Node) Find(path Path) *Node {
	for _, s := range path {
		n = n.child(s)
		if n == nil {
			break
		}
	}
	return n
}

// All yields every field below n, parents first, in a fixed order.
//
// Deprecated: It is for Ferry's own use.
func (n *Node) All() iter.Seq2[Path, *Node] {
	return func(yield func(Path, *Node) bool) { n.walk(nil, yield) }
}

func (n *Node) walk(path Path, yield func(Path, *Node) bool) bool {
	if len(path) > 0 && !yield(path, n) || n.Items != nil && !n.Items.walk(path.Each(), yield) {
		return false
	}
	return !slices.ContainsFunc(n.FieldNames(), func(name string) bool {
		return !n.Fields[name].walk(path.Child(name), yield)
	})
}

// Fields yields what All does for the root, without apiVersion, kind and metadata.
//
// Deprecated: It is for Ferry's own use.
func (v *Version) Fields() iter.Seq2[Path, *Node] {
	return func(yield func(Path, *Node) bool) {
		v.Root.walk(nil, func(path Path, n *Node) bool {
			return slices.Contains([]string{"apiVersion", "kind", "metadata"}, path[0].Name) || yield(path, n)
		})
	}
}

// Generalize turns the names and list positions that lead to a value of n into a path, with [*] for each item.
//
// Deprecated: It is for Ferry's own use.
func (n *Node) Generalize(names []string) (path Path) {
	for _, name := range names {
		segment := Segment{Name: name}
		_, err := strconv.Atoi(name)
		if n != nil && (n.Type == List || n.Type == Map && path[0].Name != "metadata" || n.Type == Any && err == nil) {
			segment = Segment{Each: true}
		}
		path = append(path, segment)
		if n != nil {
			n = n.Member(segment)
		}
	}
	return path
}

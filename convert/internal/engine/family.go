package engine

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/kept"
)

// A family of legacy annotations is part of an older version's API: its clients read them and write them. So they are
// always written, and one that the fields don't account for is the user's, and stays.

// familyText returns the family as JSON, or nothing if the object has no member.
func (r *Run) familyText(l *plan.Legacy, object *rawjson.Value) string {
	var family *rawjson.Value
	for _, m := range object.At(plan.AnnotationsPath).Members() {
		if rest, isMember := strings.CutPrefix(m.Name, l.Prefix); isMember {
			family = r.Arena.Add(family, []string{rest}, m.Value)
		}
	}
	if family == nil {
		return ""
	}
	r.text = family.AppendSorted(r.text[:0])
	return r.Arena.Copy(r.text)
}

func memberPath(l *plan.Legacy, rest string) []string {
	return append(slices.Clip(plan.AnnotationsPath), l.Prefix+rest)
}

// convertFamily adds the members that the source's fields give, or on the way back removes those that the result's do.
func (r *Run) convertFamily(h *plan.Hop, l *plan.Legacy, source, out *rawjson.Value) *rawjson.Value {
	if h != l.Writer {
		if r.familyText(l, out) == "" {
			return out
		}
		for _, m := range l.Write(&r.Work, out).Members() {
			if path := memberPath(l, m.Name); rawjson.Equal(out.At(path), m.Value) {
				out = r.Arena.Set(out, path, nil)
			}
		}
		return out
	}
	seal := []string{""}
	for _, m := range l.Write(&r.Work, source).Members() {
		path := memberPath(l, m.Name)
		if hasRoom(out, len(path[2])+len(m.Value.Text())+len(seal)*(kept.DigestLength+1)) {
			out, seal = r.Arena.Set(out, path, m.Value), append(seal, r.memberDigest(path[2], m.Value))
		}
	}
	if text := r.familyText(l, out); text != "" {
		seal[0] = r.digests.Of([]byte(text))
		slices.Sort(seal[1:])
		out = r.Arena.Set(out, l.Seal, r.Arena.String(strings.Join(seal, " ")))
	}
	return out
}

func (r *Run) memberDigest(name string, v *rawjson.Value) string {
	return r.digests.Of([]byte(name + "=" + v.Text()))
}

// withoutMembers removes those that Ferry wrote and nobody has changed, whose digests follow the family's in its seal.
// After an edit of the fields, they would pass for the user's.
func (r *Run) withoutMembers(l *plan.Legacy, object *rawjson.Value, digests string) *rawjson.Value {
	written := sets.New(strings.Fields(digests)...)
	for _, m := range slices.Clone(object.At(plan.AnnotationsPath).Members()) {
		rest, isMember := strings.CutPrefix(m.Name, l.Prefix)
		if isMember && written.Has(r.memberDigest(m.Name, m.Value)) {
			object = r.Arena.Set(object, memberPath(l, rest), nil)
		}
	}
	return object
}

// scopeDepth is the length of the path of the innermost item on a path. A member's value needs no other parent, as
// the client that wrote it had no reason to make one.
func scopeDepth(f *plan.Field, path []kept.Element) (depth int) {
	for i, next := range path {
		if f = f.Child(next.Name); f != nil && f.IsScope() {
			depth = i + 1
		}
	}
	return depth
}

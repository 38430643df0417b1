package lawtest

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/kept"
	"github.com/crdferry/ferry/internal/language/reuse"
)

type object = map[string]any

// legacyPrefix begins the name of each step's legacy annotation.
const legacyPrefix = "example.com/copy-"

func decode[T any](text []byte) (value T) {
	err := utiljson.Unmarshal(text, &value)
	return must(value, err)
}

func encode(value any) []byte { return must(json.Marshal(value)) }

func clone(o object) object { return runtime.DeepCopyJSON(o) }

func versionOf(o object) string {
	apiVersion, _ := o["apiVersion"].(string)
	return apiVersion[strings.IndexByte(apiVersion, '/')+1:]
}

func isResourceField(name string) bool {
	return name == "apiVersion" || name == "kind" || name == "metadata"
}

// metadataMap returns the labels or the annotations.
func metadataMap(o object, name string) object {
	metadata, _ := o["metadata"].(object)
	found, _ := metadata[name].(object)
	return found
}

func isFerrys(name string) bool { return kept.Is(name) || strings.HasPrefix(name, legacyPrefix) }

func keptNames(o object) []string {
	names := slices.Sorted(maps.Keys(metadataMap(o, "annotations")))
	return slices.DeleteFunc(names, func(name string) bool { return !kept.Is(name) })
}

// withAnnotations returns an object that shares all else with o. As in the API server, an empty map is none.
func withAnnotations(o, annotations object) object {
	o = maps.Clone(o)
	metadata, _ := o["metadata"].(object)
	metadata = maps.Collect(maps.All(metadata))
	metadata["annotations"] = annotations
	for _, name := range []string{"annotations", "labels"} {
		if members, _ := metadata[name].(object); len(members) == 0 {
			delete(metadata, name)
		}
	}
	o["metadata"] = metadata
	return o
}

func without(o object, drops func(annotation string) bool) object {
	annotations := maps.Clone(metadataMap(o, "annotations"))
	maps.DeleteFunc(annotations, func(name string, _ any) bool { return drops(name) })
	return withAnnotations(o, annotations)
}

// Visible returns what an object's version shows, without the annotations that conversions add.
func Visible(o map[string]any) map[string]any { return without(o, isFerrys) }

// content is an object without the fields that every resource has.
func content(o object) object {
	o = maps.Clone(o)
	maps.DeleteFunc(o, func(name string, _ any) bool { return isResourceField(name) })
	return o
}

// admits reports whether an object is one that the API server could hand to a conversion.
func (p *Problem) admits(o object) bool {
	root := p.Versions[versionOf(o)]
	return root != nil && root.admits(content(o), false)
}

// convert is one call of the webhook.
func (l *Loaded) convert(in object, to string) (object, convert.Report) {
	text, report, err := l.converter.Convert(encode(in), to)
	if err != nil {
		violate(Total, "no conversion to %s: %v", to, err)
	}
	out, err := rawjson.Decode(string(text))
	if err != nil {
		violate(Total, "the result in %s can't be read: %v", to, err)
	}
	return out.(object), report
}

// hop converts and prunes, as the API server does on the way to and from storage.
func (l *Loaded) hop(in object, to string) (object, convert.Report) {
	out, report := l.convert(in, to)
	if unknown := l.crd.Version(to).Prune(out); len(unknown) > 0 {
		violate(Total, "%s has no field %s", to, unknown[0])
	}
	return withAnnotations(out, metadataMap(out, "annotations")), report
}

func (l *Loaded) in(o object, version string) object {
	out, _ := l.hop(o, version)
	return out
}

// plain converts by the rules alone.
func (l *Loaded) plain(o object, version string) object { return Visible(l.in(Visible(o), version)) }

// defaulted shares all that it can with o, and is o itself if no default applies.
func (l *Loaded) defaulted(o object) object { return l.crd.Version(versionOf(o)).WithDefaults(o) }

// omitsEmpty reports whether the empty values of a version may mean absence.
func (p *Problem) omitsEmpty(version string) bool { return reuse.OmitsEmpty(p.Steps, version) }

// meant returns an object without the values that may mean absence in its version.
func (p *Problem) meant(o object) object {
	if !p.omitsEmpty(versionOf(o)) {
		return o
	}
	meant := p.Versions[versionOf(o)].withoutEmpty(content(o)).(object)
	maps.Copy(meant, object{"apiVersion": o["apiVersion"], "kind": o["kind"], "metadata": o["metadata"]})
	return meant
}

// withoutEmpty leaves the items of lists and maps, and their keys. s may be nil.
func (s *Schema) withoutEmpty(value any) any {
	switch v := value.(type) {
	case object:
		members := object{}
		for name, member := range v {
			members[name] = s.member(name).withoutEmpty(member)
			if member != nil && (jsondiff.Difference{After: members[name]}).OfZeros() && (s == nil || s.Values == nil) {
				delete(members, name)
			}
		}
		return members
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = s.member("").withoutEmpty(item)
			if members, isObject := item.(object); isObject && s != nil {
				maps.Copy(items[i].(object), only(members, s.ListKeys))
			}
		}
		return items
	}
	return value
}

func only(members object, names []string) object {
	members = maps.Clone(members)
	maps.DeleteFunc(members, func(name string, _ any) bool { return !slices.Contains(names, name) })
	return members
}

func same(a, b object) bool { return jsondiff.Equal(a, b) }

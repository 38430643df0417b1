package oracles

import (
	"slices"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/yaml/yamltext"
	"github.com/crdferry/ferry/schemas"
)

// difference is a place where two objects differ by more than an empty value against an absent one.
type difference struct {
	// place has field names, and list positions as text. Its first depth names lead to a value that both sides have,
	// or to the outermost one that a side lacks.
	place []string
	depth int
	// want is upstream's value, or the input's after a round trip. Either is nil where it is absent.
	want, got any

	version             *schemas.Version
	input, wantedObject object
}

func (d difference) path() schemas.Path { return d.version.Root.Generalize(d.place) }

func (d difference) isWithin(other difference) bool {
	return len(other.place) <= len(d.place) && slices.Equal(other.place, d.place[:len(other.place)])
}

func (c *comparison) differences(version *schemas.Version, want, got object) []difference {
	found := differences(c.visible(want), c.visible(got))
	for i := range found {
		found[i].version, found[i].wantedObject = version, want
	}
	return found
}

func differences(want, got any) []difference { return appendDifferences(nil, nil, 0, want, got) }

func appendDifferences(found []difference, place []string, depth int, want, got any) []difference {
	wantFields, wantsObject := want.(object)
	gotFields, gotObject := got.(object)
	wantItems, _ := want.([]any)
	gotItems, _ := got.([]any)
	depthBelow := depth
	if want != nil && got != nil {
		depthBelow++
	}
	switch {
	case jsondiff.Equal(want, got), want == nil && isEmpty(got), got == nil && isEmpty(want):
	case (wantsObject || want == nil) && (gotObject || got == nil):
		for _, name := range jsondiff.Names(wantFields, gotFields) {
			found = appendDifferences(found, append(place, name), depthBelow, wantFields[name], gotFields[name])
		}
	case len(wantItems) > 0 && len(wantItems) == len(gotItems):
		for i := range wantItems {
			found = appendDifferences(found, append(place, strconv.Itoa(i)), depthBelow, wantItems[i], gotItems[i])
		}
	default:
		found = append(found, difference{place: slices.Clone(place), depth: depth, want: want, got: got})
	}
	return found
}

func isEmpty(value any) bool {
	switch v := value.(type) {
	case object:
		for _, member := range v {
			if !isEmpty(member) {
				return false
			}
		}
		return true
	case []any:
		return len(v) == 0
	}
	return value == nil || value == "" || value == false || value == int64(0)
}

func valueAt(value any, place []string) any {
	for _, name := range place {
		fields, _ := value.(object)
		items, _ := value.([]any)
		value = fields[name]
		if i, err := strconv.Atoi(name); err == nil && i < len(items) {
			value = items[i]
		}
	}
	return value
}

// parse reads YAML as JSON's types.
func parse(text string) any {
	return must(rawjson.DecodeResource(must(yamltext.ToJSON([]byte("value: " + text)))))["value"]
}

func TestOnlyEmptyAgainstAbsentIsNoDifference(t *testing.T) {
	for _, test := range []struct {
		want, got string
		places    [][]string
	}{
		{`{a: "", b: 0, c: false, d: null, e: {f: {}}, g: []}`, `{}`, nil},
		{`{a: [{b: 0}]}`, `{a: [{}]}`, nil},
		{`{a: 0}`, `{a: ""}`, [][]string{{"a"}}},
		{`{a: 0s}`, `{}`, [][]string{{"a"}}},
		{`{a: [{}]}`, `{}`, [][]string{{"a"}}},
		{`{a: [1, 2]}`, `{a: [1, 3]}`, [][]string{{"a", "1"}}},
		{`{}`, `{a: {b: 1, c: 0, d: 2}}`, [][]string{{"a", "b"}, {"a", "d"}}},
	} {
		var places [][]string
		for _, d := range differences(parse(test.want), parse(test.got)) {
			places = append(places, d.place)
		}
		if !cmp.Equal(test.places, places) {
			t.Errorf("%s and %s differ at %v, and not at %v", test.want, test.got, places, test.places)
		}
	}
}

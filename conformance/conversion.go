package conformance

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/api/resource"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/internal/schema/generate"
	"github.com/crdferry/ferry/schemas"
)

var conversionChecks = []check{
	{"conversion.total", Required,
		"One object that the schema allows and the webhook refuses breaks every list and watch of its type.",
		converting(converts)},
	{"conversion.round-trip", Required, "What doesn't come back is erased by any write through the other version.",
		converting(roundTrip(false))},
	{"conversion.zero-values", Recommended,
		"A false or 0 that goes, a value that comes or a quantity that is respelt keeps GitOps tools from ever " +
			"settling.", converting(roundTrip(true))},
	{"conversion.edits", Required, "A saved copy that overrides an edit silently reverts a user's write.",
		converting(editWins)},
	{"conversion.unrelated-edits", Required,
		"Adding a label or an annotation must not erase what the other version hides.", converting(survivesLabels)},
	{"conversion.list-items", Required,
		"Hidden values that go by position end up on another item when a list is reordered.", converting(followsItems)},
	{"conversion.partial", Required,
		"Server-side apply converts objects that lack required fields, or have a null spec.",
		convertingSome(true, convertsPartial)},
	{"conversion.invents-nothing", Recommended,
		"A field that appears from nowhere in a partial object is owned by whoever applied that.",
		converting(inventsNothing)},
	{"conversion.deterministic", Required,
		"Output that varies makes every write look like a change, and wakes all watchers.", converting(deterministic)},
	{"conversion.fits-schema", Required,
		"A field that the target's schema lacks, or one of another type, fails server-side apply.",
		converting(fitsSchema)},
	{"conversion.annotation-limit", Required, "Annotations past 256 KiB fail the conversion, and with it every list.",
		converting(staysWithinLimit)},
}

func converts(t trial) error {
	_, err := t.convertAll(t.to, t.in)
	return err
}

func convertsPartial(t trial) error {
	bare := object{"apiVersion": t.in["apiVersion"], "kind": t.in["kind"], "spec": nil}
	if _, err := t.convertAll(t.to, bare); err != nil {
		return err
	}
	return converts(t)
}

// store converts and prunes, as the API server does.
func (s *session) store(in object, to *schemas.Version) (object, error) {
	out, err := s.convert(in, to)
	if err == nil {
		to.Prune(out)
	}
	return out, err
}

// via takes an object to another version, and returns it from there.
func (s *session) via(in object, other, home *schemas.Version) (object, error) {
	there, err := s.store(in, other)
	if err != nil {
		return nil, err
	}
	return s.store(there, home)
}

func content(o object) object {
	o = maps.Clone(o)
	delete(o, "metadata")
	delete(o, "apiVersion")
	return o
}

func roundTrip(zeros bool) probe {
	return func(t trial) error {
		back, err := t.via(t.in, t.to, t.from)
		if err != nil {
			return err
		}
		for _, d := range jsondiff.Differences(content(t.in), content(t.from.WithDefaults(back))) {
			if path := t.from.Root.Generalize(d.Path); isCosmetic(d) == zeros {
				err = cmp.Or(err, fmt.Errorf("%s was %s, and comes back as %s", path, show(d.Before), show(d.After)))
				t.faulty = append(t.faulty, t.from.Name+" "+path.String())
			}
		}
		return err
	}
}

// isCosmetic reports whether nothing is lost: an empty value has gone, some value has come, or a quantity is respelt.
func isCosmetic(d jsondiff.Difference) bool {
	before, beforeErr := resource.ParseQuantity(fmt.Sprint(d.Before))
	after, afterErr := resource.ParseQuantity(fmt.Sprint(d.After))
	_, isText := d.After.(string)
	respelt := isText && beforeErr == nil && afterErr == nil &&
		before.AsApproximateFloat64() == after.AsApproximateFloat64()
	return d.OfZeros() || d.Before == nil || respelt
}

func valueAt(value any, path []string) any {
	for _, name := range path {
		members, _ := value.(object)
		items, _ := value.([]any)
		value = members[name]
		if i, err := strconv.Atoi(name); err == nil && i < len(items) {
			value = items[i]
		}
	}
	return value
}

// editWins fails only for what annotations bring back: what the other version can't hold at all is for the round trip
// to find.
func editWins(t trial) error {
	there, err := t.store(t.in, t.to)
	if err != nil {
		return err
	}
	there = t.to.WithDefaults(there)
	g := generate.New(t.seed)
	for range 4 {
		edited := t.to.WithDefaults(g.Edit(t.to, there))
		again, err := t.via(edited, t.from, t.to)
		if err != nil {
			continue
		}
		again = t.to.WithDefaults(again)
		for _, d := range jsondiff.Differences(content(there), content(edited)) {
			if d.Before == nil || !jsondiff.Equal(valueAt(again, d.Path), d.Before) {
				continue
			}
			plain, err := t.via(withMetadata(edited, object{"annotations": nil}), t.from, t.to)
			if err == nil && !jsondiff.Equal(valueAt(t.to.WithDefaults(plain), d.Path), d.Before) {
				return fmt.Errorf("%s is edited from %s to %s, and goes back",
					t.to.Root.Generalize(d.Path), show(d.Before), show(d.After))
			}
		}
	}
	return nil
}

// changed returns an object back in its version, as it is and after a change in the other.
func (t trial) changed(change func(there object)) (plain, changed object, err error) {
	there, err := t.store(t.in, t.to)
	if err != nil {
		return nil, nil, err
	}
	plain, plainErr := t.store(there, t.from)
	change(there)
	changed, err = t.store(there, t.from)
	return content(plain), content(changed), cmp.Or(plainErr, err)
}

func survivesLabels(t trial) error {
	plain, labelled, err := t.changed(func(there object) {
		for _, keys := range []string{"labels", "annotations"} {
			// If this can't be set, protocol.metadata is the check that fails.
			_ = unstructured.SetNestedField(there, "yes", "metadata", keys, "conformance")
		}
	})
	if found := jsondiff.Differences(plain, labelled); err == nil && found != nil {
		return fmt.Errorf("once a label and an annotation are added, %s is %s and not %s",
			t.from.Root.Generalize(found[0].Path), show(found[0].After), show(found[0].Before))
	}
	return err
}

// namedLists visits each list whose items all have names of their own.
func namedLists(value any, path string, visit func(path string, items []any, names []string)) {
	members, _ := value.(object)
	for name, member := range members {
		namedLists(member, path+"."+name, visit)
	}
	items, _ := value.([]any)
	var names []string
	for _, item := range items {
		if name, named := valueAt(item, []string{"name"}).(string); named && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) > 1 && len(names) == len(items) {
		visit(path, items, names)
	}
}

func followsItems(t trial) (err error) {
	plain, reversed, err := t.changed(func(there object) {
		namedLists(content(there), "", func(_ string, items []any, _ []string) { slices.Reverse(items) })
	})
	before := map[[2]string]any{}
	namedLists(plain, "", func(path string, items []any, names []string) {
		for i := range items {
			before[[2]string{path, names[i]}] = items[i]
		}
	})
	namedLists(reversed, "", func(path string, items []any, names []string) {
		for i := range items {
			old := before[[2]string{path, names[i]}]
			found := jsondiff.Differences(old, items[i])
			if err == nil && old != nil && found != nil && found[0].After != nil {
				err = fmt.Errorf("once its list is reversed, the item %q of %s has %s for %s",
					names[i], path[1:], show(found[0].After), strings.Join(found[0].Path, "."))
			}
		}
	})
	return err
}

func inventsNothing(t trial) error {
	bare := object{"apiVersion": t.in["apiVersion"], "kind": t.in["kind"], "metadata": t.in["metadata"]}
	out, err := t.store(bare, t.to)
	if found := jsondiff.Differences(content(bare), content(out)); err == nil && found != nil {
		return fmt.Errorf("an object with only metadata gains %s: %s",
			strings.Join(found[0].Path, "."), show(found[0].After))
	}
	return err
}

func deterministic(t trial) error {
	first, err := t.convert(t.in, t.to)
	for i := 0; i < 3 && err == nil; i++ {
		var again object
		again, err = t.convert(t.in, t.to)
		if found := jsondiff.Differences(first, again); err == nil && found != nil {
			return fmt.Errorf("the same object gives %s, and then %s", show(found[0].Before), show(found[0].After))
		}
	}
	return err
}

func fitsSchema(t trial) error {
	out, err := t.convert(t.in, t.to)
	if err != nil {
		return err
	}
	if unknown := t.to.Prune(out); len(unknown) > 0 {
		return fmt.Errorf("%s has no field %s", t.to.Name, unknown[0])
	}
	for _, violation := range t.to.Violations(t.ctx, out, nil) {
		// A text of the wrong format has the same kind of violation.
		_, format, _ := strings.Cut(violation.Detail, "must be of type ")
		if violation.Type == field.ErrorTypeTypeInvalid && jsonType.MatchString(format) {
			return violation
		}
	}
	return nil
}

var jsonType = regexp.MustCompile(`^(string|integer|number|boolean|object|array)\b`)

func isFreeText(node *schemas.Node) bool {
	return node.Type == schemas.String &&
		reflect.ValueOf(*cmp.Or(node.Structural.ValueValidation, &schema.ValueValidation{})).IsZero()
}

// staysWithinLimit fills each text that has no limits with what doesn't compress.
func staysWithinLimit(t trial) error {
	if t.seed > t.Seed+10 {
		return skip("the objects are large, so a few do")
	}
	large, random, room := runtime.DeepCopyJSON(t.in), rand.New(rand.NewPCG(t.seed, 0)), 4
	var fill func(node *schemas.Node, value any)
	fill = func(node *schemas.Node, value any) {
		members, _ := value.(object)
		for _, name := range slices.Sorted(maps.Keys(members)) {
			switch child := node.Fields[name]; {
			case child == nil || node == t.from.Root && (name == "metadata" || child.Type == schemas.String):
			case isFreeText(child) && room > 0:
				text := make([]byte, 400<<10)
				for i := range text {
					text[i] = byte('a' + random.IntN(26))
				}
				members[name], room = string(text), room-1
			default:
				fill(child, members[name])
			}
		}
	}
	fill(t.from.Root, large)
	out, err := t.convert(large, t.to)
	if err != nil {
		return err
	}
	return apivalidation.ValidateAnnotationsSize((&unstructured.Unstructured{Object: out}).GetAnnotations())
}

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"testing"

	"k8s.io/client-go/dynamic"

	"github.com/crdferry/ferry/internal/testing/schematest"
)

// What the API server's pruning does to an apply across versions, with Ferry and with a hand-written webhook.

const (
	stringField  = "{type: string}"
	integerField = "{type: integer}"
)

var aliased = schematest.CRD(
	"name: "+stringField+", max: "+integerField+", oldMax: "+integerField,
	"name: "+stringField+", max: "+integerField)

func TestAManagerMovesFromAnAliasToItsTarget(t *testing.T) {
	swap := strings.NewReplacer("storage: true", "storage: false", "storage: false", "storage: true")
	for stored, crd := range map[string]string{"v1": swap.Replace(aliased), "v2": aliased} {
		t.Run("stored in "+stored, func(t *testing.T) {
			r := serveRules(t, crd, "{from: spec.oldMax, to: spec.max, alias: true}")
			r.apply("m", "v1", "same", `{name: x, oldMax: 5}`)
			r.apply("m", "v2", "same", `{name: x, max: 5}`)
			r.expect("v2", "same", "spec", `{name: x, max: 5}`)
			r.apply("m", "v2", "same", `{name: x}`)
			r.expect("v1", "same", "spec", `{name: x}`)

			r.apply("m", "v1", "changed", `{oldMax: 5}`)
			r.apply("m", "v2", "changed", `{max: 6}`)
			r.expect("v1", "changed", "spec", `{max: 6}`)

			r.apply("old", "v1", "shared", `{name: x, oldMax: 5}`)
			r.apply("new", "v2", "shared", `{max: 5}`)
			r.apply("old", "v1", "shared", `{name: x}`)
			r.expect("v2", "shared", "spec", `{name: x, max: 5}`)
		})
	}
}

func TestAnItemShowsThoughItHasADefaultThatTheSingleValueLacks(t *testing.T) {
	r := serveRules(t, schematest.CRD(
		"disk: {type: object, properties: {size: "+integerField+"}}",
		`disks: {type: array, items: {type: object, properties: {index: {type: string, default: "0"},
size: `+integerField+"}}}"), "{from: spec.disk, to: spec.disks, list: first}")
	r.create("v1", "a", `{disk: {size: 5}}`)
	r.expect("v1", "a", "spec", `{disk: {size: 5}}`)
	r.patch("v2", "a", `spec: {disks: [{index: "1", size: 5}]}`)
	r.patch("v1", "a", `spec: {disk: {size: 6}}`)
	r.expect("v2", "a", "spec", `{disks: [{index: "1", size: 6}]}`)
}

func TestLimitAMoveToAnotherVersionCanTakeTwoApplies(t *testing.T) {
	const switches = "{type: object, additionalProperties: {type: boolean}}"
	crd := schematest.CRD("flags: "+switches+", oldFlags: "+switches, "flags: "+switches)
	hand := serveByHand(t, crd, func(spec object, annotations map[string]string) {
		if old, _ := spec["oldFlags"].(object); len(old) > 0 {
			annotations["sources"] = string(must(json.Marshal(spec)))
			spec["flags"] = old
		}
		delete(spec, "oldFlags")
	}, func(spec object, annotations map[string]string) {
		sources := parse(cmp.Or(annotations["sources"], "{}"))
		if reflect.DeepEqual(sources["oldFlags"], spec["flags"]) {
			clear(spec)
			maps.Copy(spec, sources)
		}
		delete(annotations, "sources")
	})
	ferry := serveRules(t, crd, "{from: spec.oldFlags, to: spec.flags, alias: true}")

	// Both values leave pruning as true, so a webhook gets one of them wrong.
	for r, wrong := range map[*resource]bool{hand: false, ferry: true} {
		for _, value := range []bool{false, true} {
			name, spec := fmt.Sprint(value), fmt.Sprintf("{flags: {a: %t}}", value)
			r.apply("m", "v1", name, `{flags: {a: true}, oldFlags: {a: false}}`)
			warnings, err := warningsOf(func(listening dynamic.Interface) error {
				r.client = listening
				return r.tryApply("m", r.object("v2", name, spec))
			})
			check(t, err)
			r.expect("v2", name, "spec.flags.a", fmt.Sprint(!wrong))
			equal(t, "whether it says to apply again", r == ferry, strings.Contains(warnings, "apply again"))
			r.apply("m", "v2", name, spec)
			r.expect("v2", name, "spec", spec)
		}
	}
}

func TestLimitAnApplyThatAManagersVersionCannotExpress(t *testing.T) {
	crd := schematest.CRD("who: "+stringField,
		"who: {type: object, properties: {first: "+stringField+", last: "+stringField+"}}")
	hand := serveByHand(t, crd, func(spec object, _ map[string]string) {
		if text, isText := spec["who"].(string); isText {
			first, last, _ := strings.Cut(text, " ")
			spec["who"] = object{"first": first, "last": last}
		}
	}, func(spec object, _ map[string]string) {
		if parts, isObject := spec["who"].(object); isObject {
			first, _ := parts["first"].(string)
			last, _ := parts["last"].(string)
			spec["who"] = first + " " + last
		}
	})
	hand.apply("m", "v1", "a", `{who: a b}`)
	hand.apply("m", "v2", "a", `{who: {first: c}}`)
	hand.expect("v2", "a", "spec.who", `{first: c, last: b}`)

	r := serveRules(t, crd, `{from: spec.who, to: spec.who, split: {separator: " ", fields: [first, last]}}`)
	r.apply("m", "v1", "a", `{who: a b}`)
	check(t, refusal(r.tryApply("m", r.object("v2", "a", `{who: {first: c}}`)), "spec.who.first", "with a patch"))
	r.patch("v2", "a", `spec: {who: null}`)
	r.apply("m", "v2", "a", `{who: {first: c}}`)
	r.expect("v2", "a", "spec.who", `{first: c}`)
}

func TestLimitDroppingAnEmptyListThatHasKeysInAnotherVersion(t *testing.T) {
	crd := schematest.CRD(
		"name: "+stringField+", tags: {type: array, items: "+stringField+"}",
		"name: "+stringField+", tags: {type: array, x-kubernetes-list-type: set, items: "+stringField+"}")
	same := func(object, map[string]string) {}
	for _, r := range []*resource{serveByHand(t, crd, same, same), serveRules(t, crd, "")} {
		r.apply("other", "v2", "a", `{name: x}`)
		r.apply("m", "v1", "a", `{tags: []}`)
		r.apply("m", "v1", "a", `{}`)
		r.expect("v1", "a", "spec", `{name: x, tags: []}`)
	}
}

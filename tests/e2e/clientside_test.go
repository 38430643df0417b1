package e2e

import (
	"fmt"
	"testing"
)

func (r *resource) manifestFile(version, name, spec string) string {
	return writeTemp(r.t, string(must(r.object(version, name, spec).MarshalJSON())))
}

func (r *resource) kubectlApply(version, name, spec string) {
	r.t.Helper()
	check(r.t, command(plane.Kubectl, "apply", "--validate=false", "-f", r.manifestFile(version, name, spec)))
}

// Field report: kubectl 1207.
func TestAClientSideApplyThatMovesRemovesWhatItDropped(t *testing.T) {
	// Between the two applies, another writer patches the spec through each version.
	cases := []struct{ reason, from, first, byOthersInV1, byOthersInV2, second, wantV1, wantV2 string }{{
		reason: "renamed, moved, converted and hidden fields, and items, all go",
		from:   "v1",
		first: `{label: a, weight: 5, city: Oslo, ttl: 1m30s, stamps: {a: b},
slots: [{name: a, width: 1, paint: red}]}`,
		second: `{label: a}`, wantV1: `{label: a}`, wantV2: `{label: a, sealed: true}`,
	}, {
		reason: "what the manifest still has, and what others have set, stays",
		from:   "v1",
		first: `{weight: 5, city: Oslo, ttl: 1500ms, stamps: {a: b},
slots: [{name: a, width: 1, paint: red}, {name: b}]}`,
		byOthersInV1: `{stamps: {c: d}}`,
		byOthersInV2: `{weight: heavy, address: {street: Main}, slots: {c: {size: 3}}}`,
		second:       `{grams: 5, slots: {a: {}}}`,
		wantV1:       `{weight: 5, stamps: {c: d}, slots: [{name: a}, {name: c, width: 3}]}`,
		wantV2:       `{grams: 5, weight: heavy, address: {street: Main}, slots: {a: {}, c: {size: 3}}, sealed: true}`,
	}, {
		reason: "the same on the way down",
		from:   "v2",
		first: `{label: a, grams: 5, weight: heavy, address: {city: Oslo, street: Main}, ttlSeconds: 9,
notes: {a: b}, slots: {a: {size: 1}}}`,
		byOthersInV1: `{stamps: {c: d}}`, byOthersInV2: `{notes: {c: d}, sealed: false}`,
		second: `{ttl: 9s, slots: [{name: a}]}`,
		wantV1: `{ttl: 9s, stamps: {c: d}, slots: [{name: a}], sealed: false}`,
		wantV2: `{ttlSeconds: 9, notes: {c: d}, slots: {a: {}}, sealed: false}`,
	}}
	eachCrate(t, func(t *testing.T, r *resource, _ bool) {
		for i, c := range cases {
			t.Log(c.reason)
			name := fmt.Sprint("c", i)
			r.kubectlApply(c.from, name, c.first)
			if c.byOthersInV1 != "" {
				r.patch("v1", name, "spec: "+c.byOthersInV1)
				r.patch("v2", name, "spec: "+c.byOthersInV2)
			}
			r.kubectlApply(map[string]string{"v1": "v2", "v2": "v1"}[c.from], name, c.second)
			r.expect("v1", name, "spec", c.wantV1)
			r.expect("v2", name, "spec", c.wantV2)
		}

		r.kubectlApply("v1", "disowned", `{city: Oslo}`)
		check(t, command(plane.Kubectl, "apply", "set-last-applied", "-f", r.manifestFile("v2", "disowned", `{}`)))
		r.expect("v1", "disowned", "spec", `{city: Oslo}`)

		// An apply on the server changes the annotation too, and must leave a field that another manager has taken.
		r.kubectlApply("v1", "handed-over", `{label: a, weight: 5}`)
		r.patch("v2", "handed-over", `spec: {grams: 7}`)
		moved := r.manifestFile("v2", "handed-over", `{label: a}`)
		check(t, command(plane.Kubectl, "apply", "--server-side", "-f", moved))
		r.expect("v2", "handed-over", "spec.grams", "7")
	}, "{from: spec.stamps}", "{from: spec.stamps}\n    - {from: spec.sealed, to: spec.sealed, absent: {to: true}}")
}

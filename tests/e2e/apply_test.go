package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// unit is something that one manager can add, change and drop: its forms, as a spec in
// each version, for each of its values. A version that can't show it has "".
type unit [][3]string

// units don't overlap, so that each can have either manager, though many share a parent or an item.
var units = []unit{
	{
		{"image: a", "runner: {image: a}", "container: {image: a}"},
		{"image: b", "runner: {image: b}", "container: {image: b}"},
	},
	{{"", "runner: {gpus: 1}", "container: {gpus: 1}"}, {"", "runner: {gpus: 0}", "container: {gpus: 0}"}},
	{{"retries: 1", "retries: 1", "retries: 1"}, {"retries: 0", "retries: 0", "retries: 0"}},
	{
		{"timeout: 90s", "timeoutSeconds: 90", "timeoutSeconds: 90"},
		{"timeout: 5s", "timeoutSeconds: 5", "timeoutSeconds: 5"},
	},
	{{"sizeMiB: 125", "sizeBytes: 131072000", "sizeKB: 131072"}, {"sizeMiB: 0", "sizeBytes: 0", "sizeKB: 0"}},
	{{"legacyFlags: {a: x}", "", ""}, {"legacyFlags: {a: ''}", "", ""}},
	{{"legacyFlags: {b: x}", "", ""}, {"legacyFlags: {b: z}", "", ""}},
	{{"sidecars: [{name: a, args: [x]}]", "", ""}, {"sidecars: [{name: a}]", "", ""}},
	{{"sidecars: [{name: b, args: [x]}]", "", ""}, {"sidecars: [{name: b, args: []}]", "", ""}},
	{{"", "encryption: {keyRef: k}", ""}, {"", "encryption: {keyRef: l}", ""}},
	{{"tags: [a, b]", "tags: [a, b]", "tags: [{name: a}, {name: b}]"}, {"tags: [b]", "tags: [b]", "tags: [{name: b}]"}},
	{
		{"ports: [{name: a, port: 1}]", "ports: [{name: a, number: 1}]", "ports: [{name: a, number: 1}]"},
		{"ports: [{name: a, port: 2}]", "ports: [{name: a, number: 2}]", "ports: [{name: a, number: 2}]"},
	},
	{{"ports: [{name: a, note: x}]", "", ""}, {"ports: [{name: a, note: z}]", "", ""}},
	{{"ports: [{name: b, note: x}]", "", ""}, {"ports: [{name: b, note: z}]", "", ""}},
	{
		{"", "ports: [{name: b, secure: true}]", "ports: [{name: b, secure: true}]"},
		{"", "ports: [{name: b, secure: false}]", "ports: [{name: b, secure: false}]"},
	},
	{
		{"targets: [{dir: /a}]", "targets: [{path: /a}]", "targets: [{path: /a}]"},
		{"targets: [{dir: /b}, {dir: /a}]", "targets: [{path: /b}, {path: /a}]", "targets: [{path: /b}, {path: /a}]"},
	},
	{{"", "", "tuning: {quiet: true}"}, {"", "", "tuning: {quiet: false}"}},
}

// hookUnits are a list with keys in v1 and a map in v2. In v3 they are one atomic list, which is a limit.
var hookUnits = []unit{
	{
		{"hooks: [{name: z, command: x}]", "hooks: {z: {command: x}}"},
		{"hooks: [{name: z, command: w}]", "hooks: {z: {command: w}}"},
	},
	{
		{"hooks: [{name: c, delay: 5s}]", "hooks: {c: {delaySeconds: 5}}"},
		{"hooks: [{name: c, delay: 6s}]", "hooks: {c: {delaySeconds: 6}}"},
	},
	{{"hooks: [{name: z, shell: sh}]", ""}, {"hooks: [{name: z, shell: ash}]", ""}},
}

var applySeeds = flag.Int("apply.seeds", 4,
	"how many random histories TestApplyWithTwoManagers plays for each pair of versions")

func keyed(field string) bool { return field == "ports" || field == "hooks" || field == "sidecars" }

// mergeInto merges as apply does.
func mergeInto(into, from object) {
	for name, value := range from {
		switch have := into[name].(type) {
		case object:
			mergeInto(have, value.(object))
		case []any:
			item := value.([]any)[0].(object)
			i := slices.IndexFunc(have, func(other any) bool { return other.(object)["name"] == item["name"] })
			if i >= 0 {
				mergeInto(have[i].(object), item)
			} else {
				into[name] = append(have, item)
			}
		default:
			into[name] = value
		}
	}
}

// leaves flattens a spec, without the schemas' defaults, the names of items, and parents that hold nothing.
func leaves(path string, value any, into map[string]string) map[string]string {
	field := path[strings.LastIndexByte(path, '.')+1:]
	switch v := value.(type) {
	case object:
		for name, child := range v {
			leaves(path+"."+name, child, into)
		}
	case []any:
		if len(v) == 0 && !keyed(field) {
			into[path] = "[]"
		}
		for i, item := range v {
			if fields, _ := item.(object); keyed(field) {
				fields = maps.Clone(fields)
				name := fields["name"]
				delete(fields, "name")
				leaves(fmt.Sprintf("%s[%s]", path, name), fields, into)
			} else {
				leaves(fmt.Sprintf("%s[%d]", path, i), item, into)
			}
		}
	default:
		if text := fmt.Sprint(v); !slices.Contains([]string{"77", "77s", "Full", "full"}, text) {
			into[path] = text
		}
	}
	return into
}

// TestApplyWithTwoManagers has a manager on each of two versions add, change and drop fields at
// random. After each apply, every version must show just what the two last asked for.
func TestApplyWithTwoManagers(t *testing.T) {
	for _, stored := range []string{"v1", "v2"} {
		t.Run("stored in "+stored, func(t *testing.T) {
			r := serveJobs(t, stored)
			for _, pair := range [][2]int{{0, 1}, {0, 2}, {1, 2}} {
				t.Run(fmt.Sprintf("v%d and v%d", pair[0]+1, pair[1]+1), func(t *testing.T) {
					for seed := range uint64(*applySeeds) {
						applyAtRandom(t, r, pair, seed)
					}
				})
			}
		})
	}
}

func applyAtRandom(t *testing.T, r *resource, pair [2]int, seed uint64) {
	random := rand.New(rand.NewPCG(seed, uint64(pair[0]+pair[1])))
	name, all, views := fmt.Sprintf("job-%d-%d-%d", pair[0], pair[1], seed), units, []int{0, 1, 2}
	if pair[1] != 2 {
		all, views = slices.Concat(units, hookUnits), pair[:]
	}
	owner := make([]int, len(all))
	for i, u := range all {
		owner[i] = pair[random.IntN(2)]
		if u[0][owner[i]] == "" {
			owner[i] = pair[0] + pair[1] - owner[i]
		}
	}
	chosen := map[int][3]string{}
	spec := func(version int, of func(owner int) bool) object {
		merged := object{"paused": false} // so that spec itself is never emptied
		for _, i := range slices.Sorted(maps.Keys(chosen)) {
			if of(owner[i]) {
				mergeInto(merged, parse("{"+chosen[i][version]+"}"))
			}
		}
		return merged
	}
	var history []string
	for range 10 {
		manager := pair[random.IntN(2)]
		for i, u := range all {
			if choice := random.IntN(5); owner[i] == manager && u[0][manager] != "" && choice < 2 {
				chosen[i] = u[choice]
			} else if owner[i] == manager && choice < 4 {
				delete(chosen, i)
			}
		}
		version := fmt.Sprint("v", manager+1)
		applied := r.object(version, name, "{}")
		applied.Object["spec"] = spec(manager, func(owner int) bool { return owner == manager })
		history = append(history, version+" "+string(must(json.Marshal(applied.Object["spec"]))))
		if err := r.tryApply(version, applied); err != nil {
			t.Fatalf("after\n%s\n%v", strings.Join(history, "\n"), err)
		}
		for _, view := range views {
			got := r.get(fmt.Sprint("v", view+1), name)
			equal(t, fmt.Sprintf("after\n%s\nv%d shows", strings.Join(history, "\n"), view+1),
				leaves("", spec(view, func(int) bool { return true }), map[string]string{}),
				leaves("", got["spec"], map[string]string{}))
		}
	}
}

func TestApplyOfValuesThatAreKept(t *testing.T) {
	r := serveJobs(t, "v2")
	r.apply("new", "v2", "j", `{retries: 1}`)
	for _, spec := range []string{
		`{timeout: 1m30s, mode: fast, notify: [a], schedule: "@hourly", waits: [1m, soon]}`,
		`{timeout: soon, mode: legacy, notify: [a, b], schedule: "0 3 * * *", waits: [later]}`,
		`{timeout: 90s, mode: incr, notify: [], waits: []}`,
		`{timeout: 2m, mode: fast, notify: [c]}`,
	} {
		r.apply("old", "v1", "j", spec)
		r.apply("new", "v2", "j", `{retries: 1, paused: true}`)
		r.apply("new", "v2", "j", `{retries: 1}`)
		want := parse(spec)
		want["retries"] = int64(1)
		equal(t, "v1", want, r.get("v1", "j")["spec"])
	}
	r.apply("old", "v1", "j", `{paused: false}`)
	r.expect("v2", "j", "spec", `{paused: false, retries: 1, strategy: Full}`)
	r.expect("v1", "j", "spec", `{paused: false, retries: 1, mode: full}`)
}

func TestApplyConflictsAcrossVersions(t *testing.T) {
	r := serveJobs(t, "v2")
	r.apply("old", "v1", "j", `{timeout: 90s}`)
	check(t, refusal(r.tryApply("new", r.object("v2", "j", `{timeoutSeconds: 5}`)), "conflict", ".spec.timeout"))
	r.apply("new", "v2", "j", `{timeoutSeconds: 90}`)
	r.apply("old", "v1", "j", `{paused: true}`)
	r.expect("v1", "j", "spec.timeout", "90s")
}

func TestApplyOfTheLastVisibleFieldOfAParent(t *testing.T) {
	r := serveJobs(t, "v2")
	r.apply("old", "v1", "j", `{tuning: {turbo: true}}`)
	r.apply("new", "v2", "j", `{tuning: {level: 1}, paused: true}`)
	r.apply("new", "v2", "j", `{paused: true}`)
	r.expect("v1", "j", "spec.tuning", `{turbo: true}`)
}

// Apply carries only which paths exist from one version to the next.
func TestLimitDroppingAPartOfAPackedValue(t *testing.T) {
	r := serveJobs(t, "v2")
	for name, c := range map[string]struct{ whole, rest, path, stays string }{
		"split": {
			`{schedule: {minute: "5", hour: "3"}}`,
			`{schedule: {hour: "3"}}`,
			"spec.schedule",
			`{minute: "5", hour: "3"}`,
		},
		"keyby": {`{env: {a: x, b: z}}`, `{env: {a: x}}`, "spec.env", `{a: x, b: z}`},
	} {
		r.apply("new", "v2", name+"-alone", c.whole)
		r.apply("new", "v2", name+"-alone", c.rest)
		equal(t, "with one manager", at(object{"spec": parse(c.rest)}, c.path), at(r.get("v2", name+"-alone"), c.path))

		r.apply("old", "v1", name, `{paused: true}`)
		r.apply("new", "v2", name, c.whole)
		r.apply("new", "v2", name, c.rest)
		r.expect("v2", name, c.path, c.stays)
	}
}

func TestLimitDroppingAnEntryThatWasMergedForSize(t *testing.T) {
	r := serveJobs(t, "v2")
	r.apply("new", "v2", "j", `{paused: true}`)
	flags := object{}
	for i := range 2000 {
		flags[fmt.Sprint("flag", i)] = "on"
	}
	applied := r.object("v1", "j", "{}")
	check(t, unstructured.SetNestedField(applied.Object, flags, "spec", "legacyFlags"))
	check(t, r.tryApply("old", applied))
	unstructured.RemoveNestedField(applied.Object, "spec", "legacyFlags", "flag0")
	check(t, r.tryApply("old", applied))
	equal(t, "the flags", any(flags), at(r.get("v1", "j"), "spec.legacyFlags"))
}

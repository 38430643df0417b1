package convert_test

import (
	"testing"
)

func list(items string) string   { return "{type: array, items: " + items + "}" }
func props(fields string) string { return "{type: object, properties: {" + fields + "}}" }
func mapOf(values string) string { return "{type: object, additionalProperties: " + values + "}" }

const (
	text = "{type: string}"
	free = "{type: object, x-kubernetes-preserve-unknown-fields: true}"
)

// view is a spec in v1 and in v2. kept says which of the two, converted to the other, needs annotations.
type view struct{ v1, v2, kept string }

// TestRules pins one-way output, as kept values would make any round trip pass.
// An object with kept "v1" exists only in v1, so v2 is what that shows, and the reverse.
func TestRules(t *testing.T) {
	for name, c := range map[string]struct {
		v1, v2, rules string
		views         []view
	}{
		"nest into a new parent": {"a: S", "p: " + props("a: S"), "{from: spec.a, to: spec.p.a}", []view{
			{"{a: x}", "{p: {a: x}}", ""}, {"{}", "{}", ""}, {"{}", "{p: {}}", "v2"},
		}},
		"a parent that a move leaves empty goes": {"p: " + props("a: S, b: S"), "a: S, p: " + props("b: S"), "{from: spec.p.a, to: spec.a}", []view{
			{"{p: {a: x}}", "{a: x}", ""}, {"{p: {a: x, b: z}}", "{a: x, p: {b: z}}", ""}, {"{p: {}}", "{p: {}}", ""}, {"{p: {a: x}}", "{a: x, p: {}}", "v2"},
		}},
		"an empty parent that another's anchor fills": {"b: " + props("a: "+props("d: S")), "b: " + props("") + ", z: " + props("d: "+props("d: S")),
			"{from: spec.b.a, to: spec.z}, {from: spec.b.a.d, to: spec.z.d.d}", []view{{"{b: {a: {}}}", "{b: {}, z: {d: {}}}", "v2"}}},
		"swap":                     {"a: S, b: I", "a: I, b: S", "{from: spec.a, to: spec.b}, {from: spec.b, to: spec.a}", []view{{"{a: x, b: 1}", "{a: 1, b: x}", ""}}},
		"nest under the same name": {"a: S", "a: " + props("name: S"), "{from: spec.a, to: spec.a.name}", []view{{"{a: x}", "{a: {name: x}}", ""}}},
		"unnest a whole object":    {"p: " + props("a: S") + ", b: S", "a: S, b: S", "{from: spec.p, to: spec}", []view{{"{p: {a: x}, b: z}", "{a: x, b: z}", ""}}},
		"the most specific rule wins": {"p: " + props("a: S, b: S"), "q: " + props("a: S") + ", c: S", "{from: spec.p.b, to: spec.c}, {from: spec.p, to: spec.q}", []view{
			{"{p: {a: x, b: z}}", "{q: {a: x}, c: z}", ""},
		}},
		"[*] through a map and a list, which moves them": {"m: " + mapOf(list(props("a: S, k: I"))), "o: " + mapOf(list(props("b: S, k: I"))),
			`{from: "spec.m[*][*].a", to: "spec.o[*][*].b"}`, []view{{"{m: {x: [{a: p, k: 1}, {}], z: []}}", "{o: {x: [{b: p, k: 1}, {}], z: []}}", ""}}},
		"values of different types": {"a: B", "a: {type: string, enum: [Always, Never, Auto]}",
			"{from: spec.a, to: spec.a, values: [{from: true, to: Always}, {from: false, to: Never}]}", []view{
				{"{a: false}", "{a: Never}", ""}, {"{}", "{a: Auto}", "v2"},
			}},
		"values: the first match wins, and others are copied": {"a: S", "a: S", "{from: spec.a, to: spec.a, values: [{from: p, to: x}, {from: q, to: x}]}", []view{
			{"{a: p}", "{a: x}", ""}, {"{a: q}", "{a: x}", "v1"}, {"{a: other}", "{a: other}", ""}, {"{a: x}", "{a: x}", "v1"},
		}},
		"a confirmed enum": {"a: {type: string, enum: [p, q]}", "a: {type: string, enum: [p]}", "{from: spec.a, to: spec.a}", []view{
			{"{a: p}", "{a: p}", ""}, {"{a: q}", "{}", "v1"},
		}},
		"a wider type":                  {"a: I", "a: {x-kubernetes-int-or-string: true}", "{from: spec.a, to: spec.a}", []view{{"{a: 1}", "{a: 1}", ""}, {"{}", "{a: http}", "v2"}}},
		"other constraints don't count": {"a: S", "a: {type: string, maxLength: 1}", "", []view{{"{a: long}", "{a: long}", ""}}},
		"duration": {"a: S", "a: I", "{from: spec.a, to: spec.a, duration: seconds}", []view{
			{"{a: 90s}", "{a: 90}", ""}, {"{a: 1m30s}", "{a: 90}", "v1"}, {"{a: 1500ms}", "{}", "v1"}, {"{a: soon}", "{}", "v1"}, {"{}", "{a: 9223372036854775807}", "v2"},
		}},
		"duration from a number": {"a: {type: number}", "a: S", "{from: spec.a, to: spec.a, duration: hours}", []view{{"{a: 1.5}", "{a: 1.5h}", ""}}},
		"split": {"a: S", "a: " + props("p: S, q: S"), `{from: spec.a, to: spec.a, split: {separator: " ", fields: [p, q], absent: "*"}}`, []view{
			{"{a: 1 *}", `{a: {p: "1"}}`, ""}, {`{a: "* *"}`, "{a: {}}", ""}, {`{a: "@hourly"}`, "{}", "v1"}, {`{a: "* *"}`, `{a: {p: "*"}}`, "v2"}, {"{}", "{a: {p: 1 2}}", "v2"},
		}},
		"split into an integer, beside other fields": {"address: S, k: I", "host: S, port: I, k: I", `{from: spec.address, to: spec, split: {separator: ":", fields: [host, port]}}`, []view{
			{`{address: "h:80", k: 1}`, "{host: h, port: 80, k: 1}", ""}, {"{k: 1}", "{k: 1}", ""}, {`{address: "h:080"}`, "{}", "v1"}, {"{}", "{host: h}", "v2"},
		}},
		"split spells out a part that has a default": {"a: S", "a: " + props("p: {type: string, default: d}, q: S"), `{from: spec.a, to: spec.a, split: {separator: " ", fields: [p, q], absent: "*"}}`, []view{
			{`{a: "* *"}`, `{a: {p: "*"}}`, ""}, {`{a: "* *"}`, "{a: {}}", "v2"},
		}},
		"keyBy": {"a: " + list(props("name: S, v: I")), "a: " + mapOf(props("v: I")), "{from: spec.a, to: spec.a, keyBy: name}", []view{
			{"{a: [{name: p, v: 1}, {name: q}]}", "{a: {p: {v: 1}, q: {}}}", ""},
			{"{a: [{name: q}, {name: p}]}", "{a: {p: {}, q: {}}}", "v1"},
			{"{a: [{v: 3}, {name: p, v: 1}, {name: p, v: 2}]}", "{a: {p: {v: 1}}}", "v1"},
		}},
		"keyBy with values that repeat the key": {"a: " + list(props("name: S")), "a: " + mapOf(props("name: S")), "{from: spec.a, to: spec.a, keyBy: name}", []view{
			{"{a: [{name: p}]}", "{a: {p: {name: p}}}", ""}, {"{a: [{name: p}]}", "{a: {p: {name: q}}}", "v2"}, {"{a: [{name: p}]}", "{a: {p: {}}}", "v2"},
		}},
		"wrap": {"a: " + list(text), "a: " + list(props("name: S")), "{from: spec.a, to: spec.a, wrap: name}", []view{
			{"{a: [p, q]}", "{a: [{name: p}, {name: q}]}", ""}, {"{a: [q]}", "{a: [{}, {name: q}]}", "v2"},
		}},
		"unwrap": {"a: " + props("name: S"), "a: S", "{from: spec.a, to: spec.a, wrap: name}", []view{{"{a: {name: p}}", "{a: p}", ""}}},
		"alias": {"old: S, a: S", "a: S", "{from: spec.old, to: spec.a, alias: true}", []view{
			{"{a: p}", "{a: p}", ""}, {"{old: p}", "{a: p}", "v1"}, {"{old: p, a: q}", "{a: p}", "v1"}, {`{old: "", a: q}`, "{a: q}", "v1"},
		}},
		"cel": {"a: I", "a: I", "{from: spec.a, to: spec.a, cel: {up: self * 1024, down: self / 1024}}", []view{
			{"{a: 2}", "{a: 2048}", ""}, {"{a: 2}", "{a: 2049}", "v2"}, {"{a: 9223372036854775807}", "{}", "v1"},
		}},
		"cel to text": {"a: I", "a: S", `{from: spec.a, to: spec.a, cel: {up: 'string(self) + "Mi"', down: 'int(self.replace("Mi", ""))'}}`, []view{
			{"{a: 2}", "{a: 2Mi}", ""}, {"{}", "{a: lots}", "v2"},
		}},
		"cel loops over a map in order": {"a: {type: object, maxProperties: 9, additionalProperties: {type: boolean}}", "a: {type: array, maxItems: 9, items: {type: string, maxLength: 9}}",
			"{from: spec.a, to: spec.a, cel: {up: 'self.filter(k, self[k])', down: 'self.transformMapEntry(i, k, {k: true})'}}", []view{
				{"{a: {h: true, g: true, f: true, e: true, d: true, c: true}}", "{a: [c, d, e, f, g, h]}", ""}, {"{a: {c: false}}", "{a: []}", "v1"},
			}},
		"cel whose result has an unknown field": {"a: S", "a: " + props("p: S"), `{from: spec.a, to: spec.a, cel: {up: '{self: "x"}', down: '"p"'}}`, []view{
			{"{a: p}", "{a: {p: x}}", ""}, {"{a: q}", "{}", "v1"},
		}},
		"cel keeps a date a date": {"a: {type: string, format: date}", "a: {type: string, format: date}", "{from: spec.a, to: spec.a, cel: {up: self, down: self}}", []view{
			{`{a: "2020-01-02"}`, `{a: "2020-01-02"}`, ""},
		}},
		"keyBy an int-or-string, into free-form values": {
			"a: " + list("{type: object, x-kubernetes-preserve-unknown-fields: true, properties: {name: {x-kubernetes-int-or-string: true}}}"), "a: " + mapOf(free),
			"{from: spec.a, to: spec.a, keyBy: name}", []view{
				{"{a: [{name: 80, u: 1}, {name: http}]}", `{a: {"80": {u: 1}, http: {}}}`, ""}, {`{a: [{name: "80"}]}`, "{a: {}}", "v1"}, {"{a: [{name: p}]}", "{a: {p: {name: q}}}", "v2"},
			}},
		"a free-form object gains a schema": {"a: " + free, "a: " + props("p: S, q: "+props("k: I")), "{from: spec.a, to: spec.a}", []view{
			{"{a: {p: x, q: {k: 1}}}", "{a: {p: x, q: {k: 1}}}", ""}, {"{a: {p: 1, q: {k: 1, u: 2}, z: 3}}", "{a: {q: {k: 1}}}", "v1"},
		}},
		"a map gains fields": {"a: " + mapOf(text), "a: " + props("p: S"), "{from: spec.a, to: spec.a}", []view{{"{a: {p: x, z: w}}", "{a: {p: x}}", "v1"}}},
		"unknown fields nest with their object": {"t: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {a: S}}",
			"t: " + props("w: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {a: S}}"), "{from: spec.t, to: spec.t.w}", []view{
				{"{t: {a: x, u: 1}}", "{t: {w: {a: x, u: 1}}}", ""},
			}},
		"null that only one side allows": {"a: {type: string, nullable: true}", "a: S", "", []view{{"{a: null}", "{}", "v1"}}},
		"unknown fields that only one side keeps": {"p: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {a: S}}", "p: " + props("a: S"), "", []view{
			{"{p: {a: x, other: [1]}}", "{p: {a: x}}", "v1"},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			f, problems := twoVersions(c.v1, c.v2, c.rules)
			if len(problems) > 0 {
				t.Fatal(problems.Err())
			}
			for _, v := range c.views {
				specs := map[string]string{"v1": v.v1, "v2": v.v2}
				for from, to := range map[string]string{"v1": "v2", "v2": "v1"} {
					if v.kept == to {
						continue
					}
					in := job(from, specs[from])
					there := f.hop(t, in, to)
					equal(t, specs[from]+" in "+to, job(to, specs[to]), visible(there))
					equal(t, specs[from]+" needs annotations", v.kept == from, len(kept(there)) > 0)
					equal(t, specs[from]+" converted back", in, f.hop(t, there, from))
				}
			}
		})
	}
}

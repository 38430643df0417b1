package convert_test

import (
	"flag"
	"regexp"
	"testing"

	"github.com/crdferry/ferry/internal/command/check"
	"github.com/crdferry/ferry/internal/config"
)

var generated = flag.Int("generated", 200, "the number of objects on which TestRules tests the laws for each case")

func list(items string) string   { return "{type: array, items: " + items + "}" }
func props(fields string) string { return "{type: object, properties: {" + fields + "}}" }
func loose(fields string) string {
	return "{type: object, x-kubernetes-preserve-unknown-fields: true, properties: {" + fields + "}}"
}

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
	for name, c := range map[string]ruleCase{
		"nest into a new parent": {"a: S", "p: " + props("a: S"), "{from: spec.a, to: spec.p.a}", []view{
			{"{a: x}", "{p: {a: x}}", ""}, {"{}", "{}", ""}, {"{}", "{p: {}}", "v2"},
		}},
		"a parent that a move leaves empty goes": {
			"p: " + props("a: S, b: S"), "a: S, p: " + props("b: S"), "{from: spec.p.a, to: spec.a}", []view{
				{"{p: {a: x}}", "{a: x}", ""},
				{"{p: {a: x, b: z}}", "{a: x, p: {b: z}}", ""},
				{"{p: {}}", "{p: {}}", ""},
				{"{p: {a: x}}", "{a: x, p: {}}", "v2"},
			},
		},
		"an empty parent that another's anchor fills": {
			"b: " + props("a: "+props("d: S")), "b: " + props("") + ", z: " + props("d: "+props("d: S")),
			"{from: spec.b.a, to: spec.z}, {from: spec.b.a.d, to: spec.z.d.d}",
			[]view{{"{b: {a: {}}}", "{b: {}, z: {d: {}}}", "v2"}},
		},
		"swap": {
			"a: S, b: I",
			"a: I, b: S",
			"{from: spec.a, to: spec.b}, {from: spec.b, to: spec.a}",
			[]view{{"{a: x, b: 1}", "{a: 1, b: x}", ""}},
		},
		"nest under the same name": {
			"a: S",
			"a: " + props("name: S"),
			"{from: spec.a, to: spec.a.name}",
			[]view{{"{a: x}", "{a: {name: x}}", ""}},
		},
		"unnest a whole object": {
			"p: " + props("a: S") + ", b: S",
			"a: S, b: S",
			"{from: spec.p, to: spec}",
			[]view{{"{p: {a: x}, b: z}", "{a: x, b: z}", ""}},
		},
		"the most specific rule wins": {
			"p: " + props("a: S, b: S"),
			"q: " + props("a: S") + ", c: S",
			"{from: spec.p.b, to: spec.c}, {from: spec.p, to: spec.q}",
			[]view{
				{"{p: {a: x, b: z}}", "{q: {a: x}, c: z}", ""},
			},
		},
		"[*] through a map and a list, which moves them": {
			"m: " + mapOf(list(props("a: S, k: I"))), "o: " + mapOf(list(props("b: S, k: I"))),
			`{from: "spec.m[*][*].a", to: "spec.o[*][*].b"}`,
			[]view{{"{m: {x: [{a: p, k: 1}, {}], z: []}}", "{o: {x: [{b: p, k: 1}, {}], z: []}}", ""}},
		},
		"items that differ in rare fields": {
			"l: " + list(props("k: S, old: S, in: "+list(props("a: S")))),
			"l: " + list(props("k: S, in: "+list(props("b: S")))),
			`{from: "spec.l[*].old"}, {from: "spec.l[*].in[*].a", to: "spec.l[*].in[*].b"}`, []view{
				{"{l: [{k: old, in: [{}]}]}", "{l: [{k: old, in: [{}]}]}", ""},
				{"{l: [{k: p}, {in: [{a: x}]}]}", "{l: [{k: p}, {in: [{b: x}]}]}", ""},
				{"{l: [{k: p, old: x}]}", "{l: [{k: p}]}", "v1"},
			},
		},
		"values of different types": {"a: B", "a: {type: string, enum: [Always, Never, Auto]}",
			"{from: spec.a, to: spec.a, values: [{from: true, to: Always}, {from: false, to: Never}]}", []view{
				{"{a: false}", "{a: Never}", ""}, {"{}", "{a: Auto}", "v2"},
			}},
		"values: the first match wins, and others are copied": {
			"a: S", "a: S", "{from: spec.a, to: spec.a, values: [{from: p, to: x}, {from: q, to: x}]}", []view{
				{"{a: p}", "{a: x}", ""},
				{"{a: q}", "{a: x}", "v1"},
				{"{a: other}", "{a: other}", ""},
				{"{a: x}", "{a: x}", "v1"},
			},
		},
		"a confirmed enum": {
			"a: {type: string, enum: [p, q]}", "a: {type: string, enum: [p]}", "{from: spec.a, to: spec.a}", []view{
				{"{a: p}", "{a: p}", ""}, {"{a: q}", "{}", "v1"},
			},
		},
		"a wider type": {
			"a: I",
			"a: {x-kubernetes-int-or-string: true}",
			"{from: spec.a, to: spec.a}",
			[]view{{"{a: 1}", "{a: 1}", ""}, {"{}", "{a: http}", "v2"}},
		},
		"other constraints don't count": {
			"a: S", "a: {type: string, maxLength: 1}", "", []view{{"{a: long}", "{a: long}", ""}},
		},
		"duration": {"a: S", "a: I", "{from: spec.a, to: spec.a, duration: seconds}", []view{
			{"{a: 90s}", "{a: 90}", ""},
			{"{a: 1m30s}", "{a: 90}", "v1"},
			{"{a: 1500ms}", "{}", "v1"},
			{"{a: soon}", "{}", "v1"},
			{"{}", "{a: 9223372036854775807}", "v2"},
		}},
		"duration from a number": {
			"a: {type: number}",
			"a: S",
			"{from: spec.a, to: spec.a, duration: hours}",
			[]view{{"{a: 1.5}", "{a: 1.5h}", ""}},
		},
		"split": {
			"a: S",
			"a: " + props("p: S, q: S"),
			`{from: spec.a, to: spec.a, split: {separator: " ", fields: [p, q], absent: "*"}}`,
			[]view{
				{"{a: 1 *}", `{a: {p: "1"}}`, ""},
				{`{a: "* *"}`, "{a: {}}", ""},
				{`{a: "@hourly"}`, "{}", "v1"},
				{`{a: "* *"}`, `{a: {p: "*"}}`, "v2"},
				{"{}", "{a: {p: 1 2}}", "v2"},
			},
		},
		"split into an integer, beside other fields": {
			"address: S, k: I",
			"host: S, port: I, k: I",
			`{from: spec.address, to: spec, split: {separator: ":", fields: [host, port]}}`,
			[]view{
				{`{address: "h:80", k: 1}`, "{host: h, port: 80, k: 1}", ""},
				{"{k: 1}", "{k: 1}", ""},
				{`{address: "h:080"}`, "{}", "v1"},
				{"{}", "{host: h}", "v2"},
			},
		},
		"split spells out a part that has a default": {
			"a: S",
			"a: " + props("p: {type: string, default: d}, q: S"),
			`{from: spec.a, to: spec.a, split: {separator: " ", fields: [p, q], absent: "*"}}`,
			[]view{
				{`{a: "* *"}`, `{a: {p: "*"}}`, ""}, {`{a: "* *"}`, "{a: {}}", "v2"},
			},
		},
		"keyBy": {
			"a: " + list(props("name: S, v: I")),
			"a: " + mapOf(props("v: I")),
			"{from: spec.a, to: spec.a, keyBy: name}",
			[]view{
				{"{a: [{name: p, v: 1}, {name: q}]}", "{a: {p: {v: 1}, q: {}}}", ""},
				{"{a: [{name: q}, {name: p}]}", "{a: {p: {}, q: {}}}", "v1"},
				{"{a: [{v: 3}, {name: p, v: 1}, {name: p, v: 2}]}", "{a: {p: {v: 1}}}", "v1"},
			},
		},
		"keyBy with values that repeat the key": {
			"a: " + list(props("name: S")),
			"a: " + mapOf(props("name: S")),
			"{from: spec.a, to: spec.a, keyBy: name}",
			[]view{
				{"{a: [{name: p}]}", "{a: {p: {name: p}}}", ""},
				{"{a: [{name: p}]}", "{a: {p: {name: q}}}", "v2"},
				{"{a: [{name: p}]}", "{a: {p: {}}}", "v2"},
			},
		},
		"wrap": {"a: " + list(text), "a: " + list(props("name: S")), "{from: spec.a, to: spec.a, wrap: name}", []view{
			{"{a: [p, q]}", "{a: [{name: p}, {name: q}]}", ""}, {"{a: [q]}", "{a: [{}, {name: q}]}", "v2"},
		}},
		"unwrap": {
			"a: " + props("name: S"),
			"a: S",
			"{from: spec.a, to: spec.a, wrap: name}",
			[]view{{"{a: {name: p}}", "{a: p}", ""}},
		},
		"alias": {"old: S, a: S", "a: S", "{from: spec.old, to: spec.a, alias: true}", []view{
			{"{a: p}", "{a: p}", ""},
			{"{old: p}", "{a: p}", "v1"},
			{"{old: p, a: q}", "{a: p}", "v1"},
			{`{old: "", a: q}`, "{a: q}", "v1"},
		}},
		"cel": {"a: I", "a: I", "{from: spec.a, to: spec.a, cel: {up: self * 1024, down: self / 1024}}", []view{
			{"{a: 2}", "{a: 2048}", ""}, {"{a: 2}", "{a: 2049}", "v2"}, {"{a: 9223372036854775807}", "{}", "v1"},
		}},
		"cel to text": {
			"a: I",
			"a: S",
			`{from: spec.a, to: spec.a, cel: {up: 'string(self) + "Mi"', down: 'int(self.replace("Mi", ""))'}}`,
			[]view{
				{"{a: 2}", "{a: 2Mi}", ""}, {"{}", "{a: lots}", "v2"},
			},
		},
		"cel loops over a map in order": {
			"a: {type: object, maxProperties: 9, additionalProperties: {type: boolean}}",
			"a: {type: array, maxItems: 9, items: {type: string, maxLength: 9}}",
			"{from: spec.a, to: spec.a, " +
				"cel: {up: 'self.filter(k, self[k])', down: 'self.transformMapEntry(i, k, {k: true})'}}",
			[]view{
				{"{a: {h: true, g: true, f: true, e: true, d: true, c: true}}", "{a: [c, d, e, f, g, h]}", ""},
				{"{a: {c: false}}", "{a: []}", "v1"},
			},
		},
		"cel whose result has an unknown field": {
			"a: S", "a: " + props("p: S"), `{from: spec.a, to: spec.a, cel: {up: '{self: "x"}', down: '"p"'}}`, []view{
				{"{a: p}", "{a: {p: x}}", ""}, {"{a: q}", "{}", "v1"},
			},
		},
		"cel keeps a date a date": {
			"a: {type: string, format: date}",
			"a: {type: string, format: date}",
			"{from: spec.a, to: spec.a, cel: {up: self, down: self}}",
			[]view{
				{`{a: "2020-01-02"}`, `{a: "2020-01-02"}`, ""},
			},
		},
		"keyBy an int-or-string, into free-form values": {
			"a: " +
				list("{type: object, x-kubernetes-preserve-unknown-fields: true, "+
					"properties: {name: {x-kubernetes-int-or-string: true}}}"),
			"a: " + mapOf(free),
			"{from: spec.a, to: spec.a, keyBy: name}", []view{
				{"{a: [{name: 80, u: 1}, {name: http}]}", `{a: {"80": {u: 1}, http: {}}}`, ""},
				{`{a: [{name: "80"}]}`, "{a: {}}", "v1"},
				{"{a: [{name: p}]}", "{a: {p: {name: q}}}", "v2"},
			}},
		"a free-form object gains a schema": {
			"a: " + free, "a: " + props("p: S, q: "+props("k: I")), "{from: spec.a, to: spec.a}", []view{
				{"{a: {p: x, q: {k: 1}}}", "{a: {p: x, q: {k: 1}}}", ""},
				{"{a: {p: 1, q: {k: 1, u: 2}, z: 3}}", "{a: {q: {k: 1}}}", "v1"},
			},
		},
		"a map gains fields": {
			"a: " + mapOf(text),
			"a: " + props("p: S"),
			"{from: spec.a, to: spec.a}",
			[]view{{"{a: {p: x, z: w}}", "{a: {p: x}}", "v1"}},
		},
		"unknown fields nest with their object": {
			"t: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {a: S}}",
			"t: " + props("w: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {a: S}}"),
			"{from: spec.t, to: spec.t.w}",
			[]view{
				{"{t: {a: x, u: 1}}", "{t: {w: {a: x, u: 1}}}", ""},
			},
		},
		"JSON text": {"a: S", "a: " + props("p: S, k: I"), "{from: spec.a, to: spec.a, text: json}", []view{
			{`{a: '{"k":9007199254740993,"p":"x"}'}`, "{a: {p: x, k: 9007199254740993}}", ""},
			{`{a: '{ "k": 1 }'}`, "{a: {k: 1}}", "v1"},
			{`{a: '{"k":'}`, "{}", "v1"},
			{`{a: '{"k":"x","other":1,"p":"x"}'}`, "{a: {p: x}}", "v1"},
			{`{a: 'null'}`, "{}", "v1"},
		}},
		"YAML text": {"a: " + free, "a: S", "{from: spec.a, to: spec.a, text: yaml}", []view{
			{"{}", `{a: "a: 1\n---\nb: 2"}`, "v2"}, {"{}", `{a: "{a: 1} x"}`, "v2"},
			{`{a: {k: [1], p: "yes"}}`, `{a: "k:\n- 1\np: \"yes\"\n"}`, ""},
			{"{a: {k: 1}}", `{a: "k: 1 # why"}`, "v2"},
			{"{}", `{a: "k: [1e999"}`, "v2"},
		}},
		"text that is no embedded resource": {
			"a: S",
			"a: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}",
			"{from: spec.a, to: spec.a, text: json}", []view{{`{a: '{"metadata":7}'}`, "{}", "v1"}},
		},
		"a number as text": {"a: S", "a: I", "{from: spec.a, to: spec.a, text: number}", []view{
			{`{a: "-7"}`, "{a: -7}", ""},
			{`{a: "7.0"}`, "{a: 7}", "v1"},
			{`{a: "7.5"}`, "{}", "v1"},
			{`{a: "true"}`, "{}", "v1"},
		}},
		"one value and a list": {"a: S", "l: " + list(text), "{from: spec.a, to: spec.l, list: first}", []view{
			{"{a: p}", "{l: [p]}", ""}, {"{a: p}", "{l: [p, q]}", "v2"}, {"{}", "{l: []}", "v2"},
		}},
		"a Go function": {"a: S", "a: I", "{from: spec.a, to: spec.a, func: length}", []view{
			{"{a: xx}", "{a: 5}", ""}, {"{a: ab}", "{a: 5}", "v1"}, {`{a: ""}`, "{}", "v1"}, {"{}", "{a: 11}", "v2"},
		}},
		"absence that means a value": {"a: B, k: S", "a: {type: string, enum: [Always, Never, Auto]}, k: S",
			"{from: spec.a, to: spec.a, absent: {to: Auto}, " +
				"values: [{from: true, to: Always}, {from: false, to: Never}]}",
			[]view{
				{"{}", "{a: Auto}", ""},
				{"{k: x}", "{k: x, a: Auto}", ""},
				{"{a: false}", "{a: Never}", ""},
				{"{k: x}", "{k: x}", "v2"},
				{"{}", "{}", "v2"},
			}},
		"a value that absence stands for too": {
			"a: I", "a: {type: integer, default: 3}", "{from: spec.a, to: spec.a, absent: {to: 1}}", []view{
				{"{}", "{a: 1}", ""}, {"{a: 1}", "{a: 1}", "v1"},
			},
		},
		"a new field with a value": {
			"o: " + props("k: S"), "o: " + props("k: S, a: I"), "{to: spec.o.a, absent: {to: 1}}", []view{
				{"{}", "{}", ""},
				{"{o: {}}", "{o: {a: 1}}", ""},
				{"{o: {k: x}}", "{o: {k: x, a: 2}}", "v2"},
				{"{o: {k: x}}", "{o: {k: x}}", "v2"},
			},
		},
		"cel that reads a field with no counterpart": {"size: I, unit: S", "bytes: I",
			`{from: spec.size, to: spec.bytes, ` +
				`cel: {up: 'parent.?unit.orValue("") == "k" ? self * 1000 : self', down: self}}`,
			[]view{
				{"{size: 2}", "{bytes: 2}", ""},
				{"{size: 2, unit: k}", "{bytes: 2000}", "v1"},
				{"{unit: k}", "{}", "v1"},
			}},
		"optional cel that reads a neighbour": {
			"mode: {type: string, enum: [a, b], default: a}, wait: S",
			"mode: {type: string, enum: [a, b], default: a}, wait: S",
			`{from: spec.wait, to: spec.wait, cel: {optional: true, up: 'parent.?mode == optional.of("a") ? ` +
				`optional.of("0s") : self', down: 'parent.?mode == optional.of("a") ? optional.none() : self'}}`,
			[]view{
				{"{mode: a}", "{mode: a, wait: 0s}", ""},
				{"{mode: b, wait: 1s}", "{mode: b, wait: 1s}", ""},
				{"{mode: a}", "{mode: a, wait: 1s}", "v2"},
				{"{mode: a, wait: 1s}", "{mode: a, wait: 0s}", "v1"},
			},
		},
		"several fields to one": {"host: S, port: I, k: S", "url: {type: string, maxLength: 99}, k: S",
			`{from: spec, to: spec.url, fields: [host, port], ` +
				`cel: {up: '"tcp://" + self.host + ":" + string(self.port)', ` +
				`down: '{"host": dyn(url(self).getHostname()), "port": dyn(int(url(self).getPort()))}'}}`,
			[]view{
				{"{host: h, port: 80, k: x}", `{url: "tcp://h:80", k: x}`, ""},
				{"{host: h}", "{}", "v1"},
				{"{host: h, port: 80}", `{url: "udp://h:80"}`, "v2"},
				{"{k: x}", "{k: x}", ""},
			}},
		"wherever a field appears": {
			"l: " + list(props("x: B, o: "+props("x: B, a: S"))) + ", both: " + props("x: B"),
			"l: " + list(props("o: "+props("b: S"))) + ", both: " + props("x: B"),
			"{from: spec.**.x}, {from: spec.**.a, to: spec.**.b}", []view{
				{"{l: [{o: {a: p}}], both: {x: true}}", "{l: [{o: {b: p}}], both: {x: true}}", ""},
				{"{l: [{x: true, o: {x: false}}]}", "{l: [{o: {}}]}", "v1"},
			},
		},
		"rules that recur": {"t: " + props("a: S, old: I, sub: "+list(free)), "t: " + props("b: S, subs: "+list(free)),
			"{from: spec.t.a, to: spec.t.b}, {from: spec.t.old}, {from: spec.t.sub, to: spec.t.subs, recur: spec.t}",
			[]view{
				{
					"{t: {a: p, sub: [{a: q, u: 1, sub: [{sub: [{a: r}]}]}]}}",
					"{t: {b: p, subs: [{b: q, u: 1, subs: [{subs: [{b: r}]}]}]}}",
					"",
				},
				{"{t: {sub: [{sub: [{a: q, old: 1, b: taken}]}]}}", "{t: {subs: [{subs: [{b: q}]}]}}", "v1"},
			}},
		"unknown fields whose place a child's take": {
			"l: " + list(loose("k: S, o: "+loose("x: S"))),
			"l: " + list(loose("k: S, x: S")),
			`{from: "spec.l[*].o", to: "spec.l[*]"}`,
			[]view{
				{"{l: [{k: a, extra: 1}]}", "{l: [{k: a}]}", "v1"}, {"{l: [{o: {extra: 1}}]}", "{l: [{extra: 1}]}", ""},
			},
		},
		"null that only one side allows": {
			"a: {type: string, nullable: true}", "a: S", "", []view{{"{a: null}", "{}", "v1"}},
		},
		"unknown fields that only one side keeps": {
			"p: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {a: S}}",
			"p: " + props("a: S"),
			"",
			[]view{
				{"{p: {a: x, other: [1]}}", "{p: {a: x}}", "v1"},
			},
		},
	} {
		t.Run(name, c.run)
		t.Run(name+", in a list", c.inList().run)
	}
}

type ruleCase struct {
	v1, v2, rules string
	views         []view
}

var pathInRule = regexp.MustCompile(`(from|to|recur|path): "?spec([^,}" ]*)"?`)

// inList makes each spec the item of a list, where it may be copied unread.
func (c ruleCase) inList() ruleCase {
	wrapped := ruleCase{
		v1:    "items: " + list(props(c.v1)),
		v2:    "items: " + list(props(c.v2)),
		rules: pathInRule.ReplaceAllString(c.rules, `$1: "spec.items[*]$2"`),
	}
	for _, v := range c.views {
		wrapped.views = append(wrapped.views, view{"{items: [" + v.v1 + "]}", "{items: [" + v.v2 + "]}", v.kept})
	}
	return wrapped
}

func (c ruleCase) run(t *testing.T) {
	loadStep(t, c.v1, c.v2, "rules: ["+c.rules+"]").expectViews(t, c.views...)
}

// expectViews also tries the laws on generated objects.
func (f *fixture) expectViews(t *testing.T, views ...view) {
	t.Helper()
	resource := &config.Resource{CRD: f.crd, Conversion: f.doc, Converter: f.converter, KeepingAll: f.converter}
	objects := *generated
	if testing.Short() {
		objects /= 10
	}
	for _, found := range check.New(resource).Generated(1, objects).Findings {
		if found.Broken {
			t.Errorf("%s: %v", found.Message, found.Example)
		}
	}
	for _, v := range views {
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
}

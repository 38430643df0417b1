package convert_test

import (
	"encoding/json"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/command/check"
	"github.com/crdferry/ferry/internal/config"
)

// with returns an object with other labels or annotations.
func with(o object, keys, text string) object {
	o = clone(o)
	o["metadata"].(object)[keys] = decode(must(yaml.YAMLToJSON([]byte(text))))
	return o
}

func TestAFieldAndALabelOrAnAnnotation(t *testing.T) {
	f, _ := twoVersions("tier: S, o: "+props("k: S"), "",
		`{from: spec.tier, to: 'metadata.labels["tier"]'}, `+
			`{from: spec.o, to: 'metadata.annotations["example.com/o"]', text: json}`)
	bare := job("v2", "{}")
	delete(bare, "spec")
	in := job("v1", "{tier: gold, o: {k: x}}")
	equal(t, "v2", with(with(bare, "labels", "{tier: gold}"), "annotations", `{example.com/o: '{"k":"x"}'}`),
		f.hop(t, in, "v2"))
	equal(t, "after an edit", job("v1", "{tier: tin, o: {k: x}}"),
		f.hop(t, with(f.hop(t, in, "v2"), "labels", "{tier: tin}"), "v1"))
	for name, in := range map[string]object{
		"what is no label":     job("v1", "{tier: not a label}"),
		"a label of that name": with(job("v1", "{tier: gold}"), "labels", "{tier: mine, other: x}"),
		"only such a label":    with(job("v1", "{}"), "labels", "{tier: mine}"),
		"too much text":        job("v1", "{o: {k: "+strings.Repeat("x", 300<<10)+"}}"),
		"damaged text":         with(bare, "annotations", "{example.com/o: '{'}"),
	} {
		there := f.hop(t, in, map[string]string{"v1": "v2", "v2": "v1"}[versionOf(in)])
		labels, _ := there["metadata"].(object)["labels"].(object)
		equal(t, name+" stays out", true, labels["tier"] == nil || labels["tier"] == "gold")
		equal(t, name+" isn't an annotation", nil, annotations(there)["example.com/o"])
		equal(t, name+" comes back", in, f.hop(t, there, versionOf(in)))
	}
	forged := func(path, value string) object {
		return with(job("v1", "{}"), "annotations",
			`{kept.crdferry.io/x: '{"format":1,"group":"test.example.com","kind":"Job","from":"v2",`+
				`"to":"v1","values":[{"in":[],"path":["metadata",`+path+`],"value":`+value+`}]}'}`)
	}
	for _, in := range []object{
		forged(`"labels","tier"`, `"not a label"`),
		forged(`"labels","tier"`, `7`),
		forged(`"labels","other"`, `"x"`),
		forged(`"name"`, `"x"`),
	} {
		equal(t, "forged metadata", object{"name": "j"}, visible(f.hop(t, in, "v2"))["metadata"])
	}
}

func TestDeclaredIdentity(t *testing.T) {
	f, _ := twoVersions("l: "+list(props("name: S, id: I, old: S")), "l: "+list(props("name: S, number: I")),
		`{from: spec.l, to: spec.l, identity: [id]}, `+
			`{from: "spec.l[*].id", to: "spec.l[*].number"}, {from: "spec.l[*].old"}`)
	there := f.hop(t, job("v1", "{l: [{name: a, id: 1, old: p}, {name: b, id: 2, old: q}]}"), "v2")
	there["spec"] = job("v2", "{l: [{name: a, number: 2}, {name: b, number: 3}]}")["spec"]
	equal(t, "v1", job("v1", "{l: [{name: a, id: 2, old: q}, {name: b, id: 3}]}"), f.hop(t, there, "v1"))
}

func TestAnEditEndsWhatCELRead(t *testing.T) {
	f, _ := twoVersions("size: I, unit: S", "bytes: I",
		`{from: spec.size, to: spec.bytes, cel: {up: 'has(parent.unit) ? self * 1000 : self', down: self}}`)
	there := f.hop(t, job("v1", "{size: 2, unit: k}"), "v2")
	there["spec"] = job("v2", "{bytes: 5}")["spec"]
	equal(t, "v1", job("v1", "{size: 5}"), f.hop(t, there, "v1"))
}

func TestRulesRecurToABoundAndLoseNothingBeyondIt(t *testing.T) {
	f, _ := twoVersions("old: I, sub: "+list(free), "sub: "+list(free),
		"{from: spec.old}, {from: spec.sub, to: spec.sub, recur: spec}")
	in := job("v1", strings.Repeat("{old: 1, sub: [", 100)+strings.Repeat("]}", 100))
	equal(t, "v1", string(must(json.Marshal(in))), string(must(json.Marshal(f.hop(t, f.hop(t, in, "v2"), "v1")))))
}

func TestALegacyAnnotation(t *testing.T) {
	const name = "example.com/copy"
	for path, wrap := range map[string]string{
		"spec": "%", "": `{"apiVersion":"test.example.com/v2","kind":"Job","spec":%}`,
	} {
		f, _ := twoVersions("a: S, l: "+list(props("name: S")), "b: I, extra: S, l: "+list(props("name: S, w: I")),
			`{from: spec.a, to: spec.b, duration: seconds}, {to: spec.extra}, {to: "spec.l[*].w"}`)
		f.doc.Spec.Steps[0].Legacy = &v1alpha1.Legacy{Annotation: name, Version: "v2", Path: path}
		f.recompile()
		copyOf := func(spec string) string { return strings.Replace(wrap, "%", spec, 1) }

		theirs := with(job("v1", "{a: 5s, l: [{name: q}, {name: p}]}"), "annotations",
			"{"+name+": '"+copyOf(`{"b":1,"extra":"x","gone":1,"l":[{"name":"p","w":1},{"name":"r","w":3}]}`)+"'}")
		read := f.hop(t, theirs, "v2")
		equal(t, "what the earlier webhook wrote, and a user then edited",
			job("v2", "{b: 5, extra: x, l: [{name: q}, {name: p, w: 1}]}"), read)

		ours := f.hop(t, read, "v1")
		equal(t, "the copy", any(copyOf(`{"b":5,"extra":"x","l":[{"name":"q"},{"name":"p","w":1}]}`)),
			annotations(ours)[name])
		equal(t, "v2 again", read, f.hop(t, ours, "v2"))

		pruned := clone(ours)
		for key := range kept(pruned) {
			if strings.Contains(key, ".extra.") {
				delete(annotations(pruned), key)
			}
		}
		equal(t, "after an apply has dropped a field", nil, f.hop(t, pruned, "v2")["spec"].(object)["extra"])

		annotations(ours)[name] = copyOf(`{"b":5,"extra":"newer"}`)
		equal(t, "after the earlier webhook has written again",
			job("v2", "{b: 5, extra: newer, l: [{name: q}, {name: p}]}"), f.hop(t, ours, "v2"))
		annotations(ours)[name] = "{"
		equal(t, "a damaged copy", read, visibleBut(f.hop(t, ours, "v2"), name))
		delete(annotations(ours), name)
		equal(t, "after it has removed the copy", job("v2", "{b: 5, l: [{name: q}, {name: p}]}"), f.hop(t, ours, "v2"))
		equal(t, "with nothing to keep", job("v1", "{a: 5s}"), f.hop(t, job("v2", "{b: 5}"), "v1"))
	}
}

func visibleBut(o object, name string) object {
	delete(annotations(o), name)
	return visible(o)
}

func TestGeneratedLabelsAreOnesThatCanExist(t *testing.T) {
	f, _ := twoVersions("tier: S", "", `{from: spec.tier, to: 'metadata.labels["tier"]'}`)
	resource := &config.Resource{CRD: f.crd, Conversion: f.doc, Converter: f.converter, KeepingAll: f.converter}
	for _, found := range check.New(resource).Generated(1, 500).Findings {
		equal(t, found.Message+" is a broken law", false, found.Broken)
	}
}

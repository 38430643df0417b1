package convert_test

import (
	"bytes"
	"compress/flate"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
)

const header = `{"format":1,"group":"test.example.com","kind":"Job","from":"v1","to":"v2",`

func annotated(o object, name, value string) object {
	o["metadata"].(object)["annotations"] = object{name: value}
	return o
}

// TestStoredFormat pins what users' clusters hold. Later releases must read these very strings.
func TestStoredFormat(t *testing.T) {
	in := job("v1",
		`{timeout: 1m30s, ports: [{name: a, note: x}], targets: [{dir: a, weight: 1}], `+
			`sidecars: [{name: s}], env: [{name: b, value: x}, {name: a, value: x}]}`)
	stored := job("v2", `{timeoutSeconds: 90, ports: [{name: a}], targets: [{path: a}], env: {a: x, b: x}}`)
	stored["metadata"].(object)["annotations"] = object{
		"kept.crdferry.io/v1.env.fbdf6dd1ee947f23": header + `"values":[{"in":["spec","env"],"order":["b","a"]}]}`,
		"kept.crdferry.io/v1.name.abde0621cfd5a287": header +
			`"values":[{"in":["spec"],"path":["sidecars",{"index":0,"id":"b3a9026ee5a6194d"},"name"],"value":"s"}]}`,
		"kept.crdferry.io/v1.note.6f923830166a43e1": header +
			`"values":[{"in":["spec","ports",{"key":"016b1e91f7682d70"}],"path":["note"],"value":"x"}]}`,
		"kept.crdferry.io/v1.targets.97242fefc49f8dab": header +
			`"values":[{"in":["spec","targets",{"index":0,"content":"8aa1301f4afb7931","like":"016b1e91f7682d70"}],` +
			`"path":["weight"],"value":1}]}`,
		"kept.crdferry.io/v1.timeout.81330366903a804e": header +
			`"values":[{"in":["spec"],"path":["timeout"],"guard":"7a4e578131585608","value":"1m30s"}]}`,
	}
	equal(t, "written", stored, jobs().hop(t, in, "v2"))
	equal(t, "read", in, jobs().hop(t, stored, "v1"))
}

func deflated(text string) string {
	var packed bytes.Buffer
	writer := must(flate.NewWriter(&packed, flate.BestSpeed))
	must(writer.Write([]byte(text)))
	must(0, writer.Close())
	return header + `"deflate":"` + base64.StdEncoding.EncodeToString(packed.Bytes()) + `"}`
}

func TestDamagedAndForeignEntriesAreLeftAlone(t *testing.T) {
	const good = `[{"in":["spec"],"path":["legacyFlags","a"],"value":"b"}]`
	entry := func(path, value string) string {
		return header + `"values":[{"in":[],"path":` + path + `,"value":` + value + `}]}`
	}
	for _, sound := range []string{header + `"values":` + good + `}`, deflated(good)} {
		equal(t, "a sound entry", job("v1", "{legacyFlags: {a: b}}"),
			jobs().hop(t, annotated(job("v2", "{}"), "kept.crdferry.io/x", sound), "v1"))
	}
	for name, value := range map[string]string{
		"empty":                 "",
		"not JSON":              header,
		"no object":             "[1]",
		"a later format":        strings.Replace(header, ":1", ":2", 1) + `"values":` + good + `}`,
		"another kind":          strings.Replace(header, "Job", "Pod", 1) + `"values":` + good + `}`,
		"another version":       strings.Replace(header, "v1", "v0", 1) + `"values":` + good + `}`,
		"no values":             header + `"values":7}`,
		"no path":               entry(`[]`, `1`),
		"a path of numbers":     entry(`["spec",1]`, `1`),
		"metadata":              entry(`["metadata","namespace"]`, `"kube-system"`),
		"an endless number":     entry(`["spec","ratio"]`, `1e999`),
		"too deep to decode":    entry(`["spec","extra"]`, strings.Repeat("[", 9999)+strings.Repeat("]", 9999)),
		"not base64":            header + `"deflate":"?"}`,
		"expands past the most": deflated(strings.Replace(good, `"b"`, `"`+strings.Repeat("b", 17<<20)+`"`, 1)),
	} {
		got := jobs().hop(t, annotated(job("v2", "{}"), "kept.crdferry.io/x", value), "v1")
		equal(t, name, annotated(job("v1", "{}"), "kept.crdferry.io/x", value), got)
	}
}

func TestAnEntryOnTheWrongSideNeverComesAlive(t *testing.T) {
	in := job("v1", "{}")
	in["metadata"] = jobs().hop(t, job("v1", "{legacyFlags: {a: b}}"), "v2")["metadata"]
	equal(t, "the round trip", job("v1", "{}"), jobs().hop(t, jobs().hop(t, in, "v2"), "v1"))
}

func TestAForgedEmbeddedResourceDoesNotBreakReads(t *testing.T) {
	f, _ := twoVersions(
		"e: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}", "",
		"{from: spec.e}")
	for metadata, restored := range map[string]bool{`{"name":"a"}`: true, `{"name":1}`: false} {
		forged := annotated(job("v2", "{}"), "kept.crdferry.io/x",
			header+`"values":[{"in":["spec"],"path":["e"],"value":{"metadata":`+metadata+`}}]}`)
		equal(t, "restoring "+metadata, restored, f.hop(t, forged, "v1")["spec"].(object)["e"] != nil)
	}
}

func noise(n int) string {
	raw := make([]byte, n*3/4)
	must(rand.NewChaCha8([32]byte{byte(n)}).Read(raw))
	return base64.StdEncoding.EncodeToString(raw)
}

func TestAnnotationsAlwaysFit(t *testing.T) {
	many := object{}
	for i := range 20_000 {
		many[fmt.Sprint("flag-", i)] = "on"
	}
	for name, c := range map[string]struct {
		flags            object
		own              int // bytes of the user's annotations
		overflow, marked bool
	}{
		"one large value":           {flags: object{"a": strings.Repeat("text ", 200_000)}},
		"one that doesn't compress": {flags: object{"a": noise(240 << 10)}},
		"many small values":         {flags: many},
		"beside the user's own":     {flags: object{"a": noise(4 << 10)}, own: 250 << 10},
		"too much":                  {flags: object{"a": noise(300 << 10)}, overflow: true, marked: true},
		"no room even for a marker": {flags: object{"a": "b"}, own: 256<<10 - 10, overflow: true},
	} {
		t.Run(name, func(t *testing.T) {
			in := annotated(job("v1", "{timeout: 1m30s}"), "own", strings.Repeat("x", c.own))
			in["spec"].(object)["legacyFlags"] = c.flags
			for _, to := range []string{"v2", "v3"} {
				there, report := jobs().convertReport(t, in, to)
				texts := *fromYAML[map[string]string](string(must(json.Marshal(annotations(there)))))
				equal(t, "what the API server says of the annotations", nil,
					apivalidation.ValidateAnnotations(texts, nil).ToAggregate())
				equal(t, "overflow", c.overflow, report.Overflow)
				equal(t, "the marker", c.marked, texts["kept.crdferry.io/overflow"] == "v1")
				back := jobs().hop(t, there, "v1")
				if !c.overflow {
					equal(t, "the round trip", in, back)
				} else if c.marked {
					equal(t, "what did fit", annotated(job("v1", "{timeout: 1m30s}"), "own", ""), back)
				}
			}
			equal(t, "whether the write is refused", c.overflow,
				jobs().converter.CheckWrite(must(json.Marshal(in))) != nil)
		})
	}
}

func TestTheDeepestObjectConverts(t *testing.T) {
	f, _ := twoVersions("free: {x-kubernetes-preserve-unknown-fields: true}", "", "{from: spec.free}")
	const depth = 10_000 - 3 - 2 // what the API server decodes, less the review, the root and spec
	in := `{"apiVersion":"test.example.com/v1","kind":"Job","metadata":{},"spec":{"free":` +
		strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth) + "}}"
	there, _, err := f.converter.Convert([]byte(in), "v2")
	back, _, err := f.converter.Convert(must(there, err), "v1")
	if string(must(back, err)) != in {
		t.Error("the round trip differs")
	}
}

// FuzzKeptValues checks that no annotation makes a conversion fail, panic or write invalid JSON.
func FuzzKeptValues(f *testing.F) {
	in := job("v1",
		`{timeout: 1m30s, notify: [a], schedule: "@hourly", waits: [x, 1m],
  ports: [{name: a, note: x}], targets: [{dir: a, weight: 1}],
sidecars: [{name: s}], hooks: [{name: b, shell: x}, {name: a}, {name: a}]}`)
	stored := jobs().hop(f, in, "v2")
	for _, value := range kept(stored) {
		f.Add(strings.TrimPrefix(value.(string), header))
	}
	f.Fuzz(func(t *testing.T, rest string) {
		forged := clone(stored)
		annotations(forged)["kept.crdferry.io/x"] = header + rest
		jobs().convert(t, jobs().convert(t, forged, "v1"), "v3")
	})
}

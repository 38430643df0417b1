package convert

import (
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"

	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/yaml/yamltext"
	"github.com/crdferry/ferry/schemas"
)

func (l *linker) linkText(r *rule, from, to *field) bool {
	text, value := from, to
	if !from.is(schemas.String) {
		text, value = to, from
	}
	if !text.is(schemas.String) || value.is(schemas.String) || r.Text == "number" && !value.node.Type.Overlaps(schemas.Number) {
		return l.misfit(r, "text", from, to, "text needs a string on one side, and on the other what it spells")
	}
	read := func(run *run, v *rawjson.Value) *rawjson.Value {
		source := []byte(v.Text())
		switch r.Text {
		case "yaml":
			source = yamltext.Core(source, value.node)
		case "yaml-1.1":
			source = yamltext.Only(source)
		}
		if parsed := run.admit(source, value); r.Text != "number" || parsed.Kind() == rawjson.Number {
			return parsed
		}
		return nil
	}
	write := func(run *run, v *rawjson.Value) *rawjson.Value {
		run.scratch = v.AppendCanonical(run.scratch[:0])
		switch {
		case r.Text == "number" && v.Kind() != rawjson.Number:
			return nil
		case r.Text == "number" || r.Text == "json":
			return run.arena.String(run.arena.Copy(run.scratch))
		}
		decoded, err := decode(v)
		if err != nil {
			return nil
		}
		return run.arena.String(string(yamltext.Write(decoded)))
	}
	return l.linkPacked(r, text, value, write, read)
}

// deepestMade leaves room for the object around a value that a codec has made.
const deepestMade = maxObjectDepth / 2

// admit returns JSON from outside the object as the API server would hold it, or nil where that would fail a read.
func (r *run) admit(text []byte, f *field) *rawjson.Value {
	parsed, err := r.arena.Parse(text)
	if err != nil || parsed.Kind() == rawjson.Null || !decodable(parsed, deepestMade) {
		return nil
	}
	decoded, err := decode(parsed)
	if err != nil || objectmeta.Coerce(nil, decoded, f.node.Structural, f.node.Structural.XEmbeddedResource, false) != nil {
		return nil
	}
	return r.encode(decoded)
}

package builtin

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

type props = apiextensionsv1.JSONSchemaProps

// ownEncodings are the types that don't write their fields.
var ownEncodings = map[reflect.Type]props{
	reflect.TypeFor[intstr.IntOrString](): {XIntOrString: true},
	reflect.TypeFor[resource.Quantity]():  {XIntOrString: true},
	reflect.TypeFor[metav1.Time]():        {Type: "string", Format: "date-time"},
	reflect.TypeFor[metav1.MicroTime]():   {Type: "string", Format: "date-time"},
	reflect.TypeFor[metav1.Duration]():    {Type: "string"},
	reflect.TypeFor[[]byte]():             {Type: "string", Format: "byte"},
}

// Schema describes the JSON of a Go type of Kubernetes' style.
// refine, which may be nil, adds to the schema of each field of each struct.
func Schema(
	t reflect.Type, refine func(owner reflect.Type, field reflect.StructField, schema *props),
) apiextensionsv1.JSONSchemaProps {
	return describer{refine: refine}.schema(t)
}

type describer struct {
	refine func(reflect.Type, reflect.StructField, *props)
	// within are the structs around a value. One that holds itself is free-form from there on.
	within []reflect.Type
}

func (d describer) schema(t reflect.Type) props {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if own, found := ownEncodings[t]; found {
		return own
	}
	if reflect.PointerTo(t).Implements(reflect.TypeFor[json.Marshaler]()) || slices.Contains(d.within, t) {
		return props{XPreserveUnknownFields: new(true)}
	}
	switch t.Kind() {
	case reflect.Struct:
		return props{Type: "object", Properties: d.fields(t)}
	case reflect.Map:
		values := &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: new(d.schema(t.Elem()))}
		return props{Type: "object", AdditionalProperties: values}
	case reflect.Slice:
		return props{Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: new(d.schema(t.Elem()))}}
	}
	return props{Type: cmp.Or(scalarTypes[t.Kind()], "integer")}
}

var scalarTypes = map[reflect.Kind]string{
	reflect.String: "string", reflect.Bool: "boolean", reflect.Float32: "number", reflect.Float64: "number",
}

func (d describer) fields(t reflect.Type) map[string]props {
	d.within = append(slices.Clip(d.within), t)
	fields := map[string]props{}
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if name == "" && f.Anonymous {
			maps.Copy(fields, d.schema(f.Type).Properties)
		}
		if name == "" || name == "-" {
			continue
		}
		schema := d.schema(f.Type)
		if key := f.Tag.Get("patchMergeKey"); key != "" && schema.Items != nil {
			schema.XListType, schema.XListMapKeys = new("map"), []string{key}
			// The tag names one key, and ports have two.
			if _, isPort := schema.Items.Schema.Properties["protocol"]; isPort {
				schema.XListMapKeys = append(schema.XListMapKeys, "protocol")
			}
		}
		if d.refine != nil {
			d.refine(t, f, &schema)
		}
		fields[name] = schema
	}
	return fields
}

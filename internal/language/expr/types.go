package expr

import (
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/crdferry/ferry/internal/schema/structural"
	"github.com/crdferry/ferry/schemas"
)

// Untyped is the schema of any value.
var Untyped = &schemas.Node{
	Type:       schemas.Any,
	Structural: &structuralschema.Structural{Extensions: structuralschema.Extensions{XPreserveUnknownFields: true}},
}

// ListOf is the schema of a list.
func ListOf(items *schemas.Node) *schemas.Node {
	return &schemas.Node{Type: schemas.List, Items: items, Structural: &structuralschema.Structural{}}
}

// declarations give each schema one CEL type, so that self and the same field of object compare.
// They are the API server's, but that what has no schema is dyn, where it would be out of reach.
type declarations map[*schemas.Node]*apiservercel.DeclType

func (d declarations) of(n *schemas.Node, name string) *apiservercel.DeclType {
	if d[n] == nil {
		d[n] = d.declare(n, name)
	}
	return d[n]
}

func (d declarations) declare(n *schemas.Node, name string) *apiservercel.DeclType {
	bounds := structural.Constraints(n.Structural)
	most := func(bound *int64, each int64) int64 {
		if bound != nil {
			return max(*bound, 0)
		}
		return celconfig.MaxRequestSizeBytes / each
	}
	switch {
	case schemaless(n):
		dyn := apiservercel.NewSimpleTypeWithMinSize("dyn", cel.DynType, nil, 1)
		dyn.MaxElements = celconfig.MaxRequestSizeBytes
		return dyn
	case n.Type == schemas.List:
		items := d.of(n.Items, name+".@idx")
		return apiservercel.NewListType(items, most(bounds.MaxItems, items.MinSerializedSize+int64(len(`,`))))
	case n.Type == schemas.Map:
		values := d.of(n.Items, name+".@elem")
		return apiservercel.NewMapType(apiservercel.StringType, values,
			most(bounds.MaxProperties, values.MinSerializedSize+int64(len(`"ab":,`))))
	case n.Type != schemas.Object:
		return model.SchemaDeclType(n.Structural, false)
	}
	fields, size := map[string]*apiservercel.DeclField{}, int64(len(`{}`))
	for fieldName, child := range n.Fields {
		t, required := d.of(child, name+"."+fieldName), slices.Contains(bounds.Required, fieldName)
		if escaped, reachable := apiservercel.Escape(fieldName); reachable {
			fields[escaped] = apiservercel.NewDeclField(escaped, t, required, nil, nil)
		}
		if required && child.Structural.Default.Object == nil {
			size += int64(len(fieldName)+len(`"":,`)) + t.MinSerializedSize
		}
	}
	object := apiservercel.NewObjectType(name, fields)
	object.MinSerializedSize = size
	return object
}

// schemaless reports whether a schema declares nothing of its value, or no more than that it is a resource.
func schemaless(n *schemas.Node) bool {
	for name := range n.Structural.Properties {
		if name != "apiVersion" && name != "kind" && name != "metadata" {
			return false
		}
	}
	return n.Type == schemas.Any || n.Type == schemas.FreeObject ||
		n.Type == schemas.Object && n.KeepsUnknown() && n.Fields["metadata"] != nil
}

// jsonTypes are what CEL's scalars and objects become in JSON.
var jsonTypes = map[types.Kind]schemas.Type{
	types.BoolKind:      schemas.Boolean,
	types.IntKind:       schemas.Integer,
	types.UintKind:      schemas.Integer,
	types.DoubleKind:    schemas.Number,
	types.StringKind:    schemas.String,
	types.BytesKind:     schemas.String,
	types.DurationKind:  schemas.String,
	types.TimestampKind: schemas.String,
	types.MapKind:       schemas.FreeObject,
	types.StructKind:    schemas.FreeObject,
}

// CanGive reports whether some result of a CEL type fits a schema.
func CanGive(result *types.Type, node *schemas.Node) bool {
	switch result.Kind() {
	case types.DynKind, types.AnyKind, types.TypeParamKind:
		return true
	case types.ListKind:
		return node.Type == schemas.Any || node.Type == schemas.List && CanGive(result.Parameters()[0], node.Items)
	}
	gives, hasJSON := jsonTypes[result.Kind()]
	return hasJSON && gives.Overlaps(node.Type)
}

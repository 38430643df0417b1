package expr

import (
	"maps"
	"reflect"
	"slices"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	schemacel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/crdferry/ferry/internal/schema/structural"
	"github.com/crdferry/ferry/schemas"
)

// wrap shows decoded JSON to CEL. The API server's own wrapper hides what has no
// schema, and copies an object's whole schema at each access to a field.
func wrap(value any, node *schemas.Node) ref.Val {
	if node == nil || node.Type == schemas.FreeObject {
		node = Untyped
	}
	switch v := value.(type) {
	case nil:
		return types.NullValue
	case ref.Val:
		return v
	case map[string]any:
		if node.Type == schemas.Object || node.Type == schemas.Map || node.Type == schemas.Any {
			return &object{v, node}
		}
	case []any:
		if node.Type == schemas.Any {
			return types.NewDynamicList((*adapter)(Untyped), v)
		}
		if node.Type != schemas.List {
			break
		}
		list := types.NewDynamicList((*adapter)(node.Items), v)
		if !node.Atomic() {
			return unordered{list}
		}
		return list
	case string:
		if node.Type == schemas.String && structural.Constraints(node.Structural).Format == "" {
			return types.String(v)
		}
	case int64:
		if node.Type == schemas.Integer {
			return types.Int(v)
		}
	}
	if node.Type == schemas.Any {
		return types.DefaultTypeAdapter.NativeToValue(value)
	}
	if node.Type == schemas.Object || node.Type == schemas.Map || node.Type == schemas.List {
		return types.NewErr("invalid data, expected %s, got %T", node.Type, value)
	}
	return schemacel.UnstructuredToVal(value, node.Structural)
}

type adapter schemas.Node

func (a *adapter) NativeToValue(value any) ref.Val { return wrap(value, (*schemas.Node)(a)) }

// unordered is a set or a keyed list, which equals any list of the same items.
type unordered struct{ traits.Lister }

func (u unordered) Equal(other ref.Val) ref.Val {
	list, isList := other.(traits.Lister)
	if !isList || u.Size() != list.Size() {
		return types.False
	}
	if u.Lister.Equal(list) == types.True {
		return types.True
	}
	// Sorted by their JSON, as comparing each with each would take time that CEL's cost doesn't count.
	return types.Bool(slices.Equal(sortedJSON(u), sortedJSON(list)))
}

// object is an object or a map. In an object, null is absence, and names are escaped as Kubernetes does it.
type object struct {
	members map[string]any
	node    *schemas.Node
}

func (o *object) Find(key ref.Val) (ref.Val, bool) {
	text, isText := key.(types.String)
	if !isText {
		return nil, false
	}
	name := string(text)
	value, found := o.members[name]
	if o.node.Type == schemas.Object {
		if unescaped, ok := apiservercel.Unescape(name); !found && ok {
			name, value = unescaped, o.members[unescaped]
		}
		found = value != nil
	}
	if !found {
		return nil, false
	}
	return wrap(value, o.node.Member(schemas.Segment{Name: name})), true
}

func (o *object) Get(key ref.Val) ref.Val {
	if value, found := o.Find(key); found {
		return value
	}
	return types.ValOrErr(key, "no such key: %v", key)
}

func (o *object) Contains(key ref.Val) ref.Val {
	_, found := o.Find(key)
	return types.Bool(found)
}

func (o *object) Equal(other ref.Val) ref.Val {
	if same, isObject := other.(*object); isObject {
		return types.Bool(o.node.Equal(o.members, same.members))
	}
	literal, isMap := other.(traits.Mapper)
	if !isMap || literal.Size() != o.Size() {
		return types.False
	}
	for name := range o.members {
		value, found := literal.Find(types.String(name))
		if !found || o.Get(types.String(name)).Equal(value) != types.True {
			return types.False
		}
	}
	return types.True
}

func (o *object) Iterator() traits.Iterator {
	return types.NewStringList(types.DefaultTypeAdapter, slices.Sorted(maps.Keys(o.members))).Iterator()
}

func (o *object) Size() ref.Val { return types.Int(len(o.members)) }
func (*object) Type() ref.Type  { return types.MapType }
func (o *object) Value() any    { return o.members }

func (o *object) ConvertToNative(t reflect.Type) (any, error) { return o.plain().ConvertToNative(t) }
func (o *object) ConvertToType(t ref.Type) ref.Val            { return o.plain().ConvertToType(t) }

func (o *object) plain() ref.Val {
	return types.NewStringInterfaceMap(types.DefaultTypeAdapter, o.members)
}

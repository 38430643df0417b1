package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// CEL loops over a map in Go's random order, which would make self.map(k, k) give
// other bytes each time. So each loop's range passes through this function.
const inOrder = "@inOrder"

func inOrderFunction() cel.EnvOption {
	t := cel.TypeParamType("T")
	return cel.Function(inOrder, cel.Overload("in_order", []*cel.Type{t}, t, cel.UnaryBinding(func(v ref.Val) ref.Val {
		if m, ok := v.(traits.Mapper); ok {
			return orderedMap{m}
		}
		return v
	})))
}

// withOrderedMaps rewrites an expression, which must then be checked again.
func withOrderedMaps(checked *cel.Ast) *cel.Ast {
	tree, factory := checked.NativeRep(), ast.NewExprFactory()
	nextID := ast.MaxID(tree)
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() != ast.ComprehensionKind {
			return
		}
		loopRange := e.AsComprehension().IterRange()
		if tree.GetType(loopRange.ID()).Kind() == types.ListKind {
			return
		}
		nextID++
		argument := factory.NewUnspecifiedExpr(nextID)
		argument.SetKindCase(loopRange)
		loopRange.SetKindCase(factory.NewCall(loopRange.ID(), inOrder, argument))
	}))
	clear(tree.TypeMap())
	clear(tree.ReferenceMap())
	return checked
}

type orderedMap struct{ traits.Mapper }

// Iterator gives the keys in the order of their text.
func (m orderedMap) Iterator() traits.Iterator {
	var keys []ref.Val
	for it := m.Mapper.Iterator(); it.HasNext() == types.True; {
		keys = append(keys, it.Next())
	}
	slices.SortFunc(keys, func(a, b ref.Val) int {
		return strings.Compare(fmt.Sprint(a.Value()), fmt.Sprint(b.Value()))
	})
	return types.NewRefValList(types.DefaultTypeAdapter, keys).Iterator()
}

package expr

import (
	"cmp"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/checker"
	"github.com/google/cel-go/common/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/library"

	"github.com/crdferry/ferry/schemas"
)

// estimatedCostLimit is what the API server allows one rule of a CRD.
const estimatedCostLimit = 10_000_000

// CompileBounded is Compile, and notes in limits an expression whose worst case is past the API server's limit.
func (s *Scope) CompileBounded(source string, at *field.Path, problems, limits *schemas.Problems) *Program {
	return s.compile(source, at, problems, func(checked *cel.Ast) {
		if estimate, err := s.env.EstimateCost(checked, estimator{s}); err != nil || estimate.Max > estimatedCostLimit {
			limits.Add(at, "the schema doesn't bound the cost of the CEL, so a very large value may be left out", "")
		}
	})
}

// estimator finds the worst cost of an expression, from the bounds that the schema sets.
type estimator struct{ *Scope }

func (e estimator) EstimateSize(element checker.AstNode) *checker.SizeEstimate {
	path := element.Path()
	if len(path) == 0 || e.nodes[path[0]] == nil {
		kind := element.Type().Kind()
		if kind == types.StringKind || kind == types.OpaqueKind { // an optional, or what comes out of one
			return &checker.SizeEstimate{Max: uint64(celconfig.MaxRequestSizeBytes)}
		}
		return nil
	}
	t := e.types[e.nodes[path[0]]]
	for _, name := range path[1:] {
		// A reserved word, such as namespace, may be written as it is, and its field has the escaped name.
		switch member := cmp.Or(t.Fields[name], t.Fields["__"+name+"__"]); {
		case t.CelType() == cel.DynType: // a part of it is no larger than the whole
		case name == "@keys":
			t = t.KeyType
		case member != nil:
			t = member.Type
		default:
			t = t.ElemType
		}
		if t == nil {
			return nil
		}
	}
	return &checker.SizeEstimate{Max: uint64(t.MaxElements)}
}

// longestScalar is the length of a number, a duration or a time as text.
const longestScalar = 40

// EstimateCallCost adds to Kubernetes' costs a bound on string(x), which CEL leaves
// unbounded, so that string(self) + "Mi" loads.
func (e estimator) EstimateCallCost(
	function, overload string, target *checker.AstNode, args []checker.AstNode,
) *checker.CallEstimate {
	if function != "string" || len(args) != 1 {
		return (&library.CostEstimator{SizeEstimator: e}).EstimateCallCost(function, overload, target, args)
	}
	size := &checker.SizeEstimate{Max: longestScalar}
	if kind := args[0].Type().Kind(); kind == types.StringKind || kind == types.BytesKind || kind == types.DynKind {
		size.Max = uint64(celconfig.MaxRequestSizeBytes)
	}
	return &checker.CallEstimate{CostEstimate: checker.FixedCostEstimate(1), ResultSize: size}
}

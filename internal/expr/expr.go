// Package expr compiles and runs CEL over one field, with Kubernetes' functions and cost limits.
package expr

import (
	"fmt"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	schemacel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/version"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	apiservercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/apiserver/pkg/cel/library"

	"github.com/crdferry/ferry/schemas"
)

// estimatedCostLimit is what the API server allows one rule of a CRD.
const estimatedCostLimit = 10_000_000

var baseEnv = sync.OnceValue(func() *environment.EnvSet {
	return environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())
})

// Program is an expression over self. It is safe for concurrent use.
type Program struct {
	program cel.Program
	self    *structuralschema.Structural // nil where self has no schema
	// Result is the type that the expression gives.
	Result *cel.Type
}

// Compile compiles the source that a document gives in its field at.
// If it can't, it records why and returns nil.
func Compile(source string, self *schemas.Node, at *field.Path, problems *schemas.Problems) *Program {
	if strings.TrimSpace(source) == "" {
		problems.Add(at, "the CEL expression is missing", "write one that reads self")
		return nil
	}
	p := &Program{self: self.Structural}
	if _, isResource := self.Fields["metadata"]; isResource && self.Fields["apiVersion"] != nil {
		p.self = model.WithTypeAndObjectMeta(p.self)
	}
	declared := model.SchemaDeclType(p.self, false)
	if declared == nil || self.Type == schemas.FreeObject {
		p.self, declared = nil, apiservercel.NewSimpleTypeWithMinSize("dyn", cel.DynType, nil, 1)
		declared.MaxElements = celconfig.MaxRequestSizeBytes
	}
	cost, err := p.build(source, declared.MaybeAssignTypeName("Self"))
	switch {
	case err != nil:
		fix := fmt.Sprintf("correct it; self is of type %s", self.Type)
		if strings.HasPrefix(err.Error(), "expected type") {
			fix = "where a list or a map mixes types, put dyn() around each value"
		}
		report := problems.AddDrift
		if message := err.Error(); strings.HasPrefix(message, "Syntax error") || strings.HasPrefix(message, "undeclared reference") {
			report = problems.Add // no schema would mend it
		}
		report(at, "the CEL doesn't compile: "+err.Error(), fix)
	case cost > estimatedCostLimit:
		problems.AddDrift(at, fmt.Sprintf("the CEL has no cost bound within the limit: its worst case is %d, and %d is allowed", cost, estimatedCostLimit),
			"add maxItems, maxProperties or maxLength to what it reads in the CRD, or simplify it")
	default:
		return p
	}
	return nil
}

func (p *Program) build(source string, self *apiservercel.DeclType) (cost uint64, err error) {
	envs, err := baseEnv().Extend(environment.VersionedOptions{
		IntroducedVersion: version.MajorMinor(1, 0),
		EnvOptions:        []cel.EnvOption{cel.Variable("self", self.CelType()), inOrderFunction()},
		DeclTypes:         []*apiservercel.DeclType{self},
	})
	if err != nil {
		return 0, err
	}
	env := envs.StoredExpressionsEnv()
	checked, issues := env.Compile(source)
	if issues.Err() != nil {
		return 0, oneLine(issues)
	}
	estimate, err := env.EstimateCost(checked, estimator{self: self})
	if err != nil {
		return 0, err
	}
	p.Result = checked.OutputType()
	if checked, issues = env.Check(withOrderedMaps(checked)); issues.Err() != nil {
		return 0, oneLine(issues)
	}
	p.program, err = env.Program(checked, cel.CostTracking(&library.CostEstimator{}))
	return estimate.Max, err
}

func oneLine(issues *cel.Issues) error {
	first := issues.Errors()[0]
	return fmt.Errorf("%s (at column %d)", first.Message, first.Location.Column()+1)
}

// Eval runs the expression on a value decoded as the API server does it.
func (p *Program) Eval(self any) (ref.Val, error) {
	value := types.DefaultTypeAdapter.NativeToValue
	if p.self != nil {
		value = func(v any) ref.Val { return schemacel.UnstructuredToVal(v, p.self) }
	}
	result, _, err := p.program.Eval(activation{value(self)})
	return result, err
}

type activation struct{ self ref.Val }

func (a activation) ResolveName(name string) (any, bool) { return a.self, name == "self" }
func (activation) Parent() cel.Activation                { return nil }

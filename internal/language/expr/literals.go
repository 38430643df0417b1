package expr

import (
	"github.com/google/cel-go/common/ast"
)

// Literal is a constant in an expression.
type Literal struct {
	// Value is a string or an int64.
	Value any
	// Function is the one that it is an argument of, if any.
	Function string
}

// Literals returns the strings and the integers that an expression spells. It returns none if that doesn't parse.
func Literals(source string) (literals []Literal) {
	parsed, issues := baseEnv().StoredExpressionsEnv().Parse(source)
	if issues.Err() != nil {
		return nil
	}
	for _, e := range ast.MatchDescendants(ast.NavigateAST(parsed.NativeRep()), ast.KindMatcher(ast.LiteralKind)) {
		literal := Literal{Value: e.AsLiteral().Value()}
		if outer, ok := e.Parent(); ok && outer.Kind() == ast.CallKind {
			literal.Function = outer.AsCall().FunctionName()
		}
		switch literal.Value.(type) {
		case string, int64:
			literals = append(literals, literal)
		}
	}
	return literals
}

package diff

import (
	"math"
	"slices"
	"strings"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/parser"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// celRule is a rule of x-kubernetes-validations.
type celRule struct {
	// meaning is equal for rules that differ only in white space, comments, quotes or needless brackets.
	meaning string
	shown   string
}

func (c *comparer) compareCEL(at Change, before, after apiextensionsv1.ValidationRules) {
	if slices.EqualFunc(before, after, func(a, b apiextensionsv1.ValidationRule) bool {
		return a.Rule == b.Rule && celOptions(a) == celOptions(b)
	}) {
		return // parsing is slow, and most rules stay as they are
	}
	x, y := celRules(before), celRules(after)
	for _, rule := range onlyIn(y, x) {
		c.add(at, Breaking, "cel", "has the new rule %s", rule.shown)
	}
	for _, rule := range onlyIn(x, y) {
		c.add(at, Safe, "cel", "no longer has the rule %s", rule.shown)
	}
}

func onlyIn(some, others []celRule) []celRule {
	return slices.DeleteFunc(slices.Clone(some), func(rule celRule) bool {
		return slices.ContainsFunc(others, func(other celRule) bool { return other.meaning == rule.meaning })
	})
}

func celRules(validations apiextensionsv1.ValidationRules) (rules []celRule) {
	for _, v := range validations {
		shown := strings.TrimSpace(v.Rule)
		meaning := reprinted(shown)
		if strings.Contains(shown, "\n") {
			shown = strings.ReplaceAll(meaning, "\n", " ")
		}
		rules = append(rules, celRule{meaning + celOptions(v), shown + celOptions(v)})
	}
	return rules
}

func celOptions(v apiextensionsv1.ValidationRule) string {
	if v.OptionalOldSelf != nil && *v.OptionalOldSelf {
		return " (with optionalOldSelf)"
	}
	return ""
}

// reprinted returns an expression as CEL itself prints it, or as it is if it doesn't parse.
func reprinted(source string) string {
	// The options are valid. With no macros, has and all stay the calls that they are written as.
	p, _ := parser.NewParser(parser.EnableOptionalSyntax(true), parser.EnableIdentEscapeSyntax(true))
	tree, mistakes := p.Parse(common.NewTextSource(source))
	if len(mistakes.GetErrors()) > 0 {
		return source
	}
	printed, err := parser.Unparse(tree.Expr(), tree.SourceInfo(), parser.WrapOnColumn(math.MaxInt))
	if err != nil {
		return source
	}
	return printed
}

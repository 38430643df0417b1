package lawtest

import (
	"slices"
	"strings"
	"testing"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
)

func TestAFailureShrinksToACaseThatCanBePasted(t *testing.T) {
	sound, calls := funcs, 0
	t.Cleanup(func() { funcs = sound })
	impure := func(text string) (string, error) {
		calls++
		return text + strings.Repeat("!", calls%7), nil
	}
	funcs = []convert.Func{convert.NewFunc("upper", impure, impure), sound[1]}

	found, violation := firstFailure(t, func(rule v1alpha1.Rule) bool { return rule.Func == "upper" })
	small, _ := Shrink(found, violation)
	pasted, err := ParseCase(small.String())
	if err != nil {
		t.Fatal(err)
	}
	again, err := pasted.Check()
	if err != nil || again == nil || again.Law != Pure {
		t.Errorf("the pasted case gives %v and %v:\n%s", again, err, small)
	}
	if strings.Count(small.String(), "to: spec") > 2 || len(small.String()) > len(found.String())/2 {
		t.Errorf("this case:\n%s\nhas shrunk only to:\n%s", found, small)
	}
}

// firstFailure breaks the law Pure on a problem of several steps that has some rule.
func firstFailure(t *testing.T, has func(v1alpha1.Rule) bool) (Case, *Violation) {
	for seed := range uint64(1000) {
		problem := Generate(seed)
		if len(problem.Steps) < 2 || !problem.AnyRule(has) {
			continue
		}
		for _, trial := range slices.Collect(problem.Trials(seed, 20)) {
			violation := problem.Try(trial)
			if violation != nil && violation.Law == Pure {
				return Case{problem.Problem, trial}, violation
			}
		}
	}
	t.Fatal("no trial finds that a codec isn't pure")
	return Case{}, nil
}

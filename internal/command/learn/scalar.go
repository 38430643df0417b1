package learn

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/command/probe"
	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/schemas"
)

// row is a value of each version, From first, of which the webhook has made one from the other.
type row struct {
	values [2]any
	// given is the side of the input.
	given  int
	isCopy bool
}

func rowsOf(k link) (rows []row) {
	for side, f := range k {
		// The target of a copy has no effect on its source, and that of an alias none on the alias.
		if !slices.ContainsFunc(f.Effects(), func(e probe.Effect) bool { return e.Target == k[1-side] }) {
			continue
		}
		for _, t := range f.Trials {
			r := row{given: side}
			r.values[side], r.values[1-side] = t.Value, k[1-side].In(t.Out)
			r.isCopy = k[1-side].Holds(r.values[1-side], t.Value)
			// Go writes its zero for a value that it can't convert, and adds a default in place of one.
			if out := r.values[1-side]; out != nil && out != "" && (isFinite(f) || !probe.IsEmpty(t.Value)) {
				rows = append(rows, r)
			}
		}
	}
	return rows
}

func isFinite(f *field) bool { return f.Is(schemas.Boolean) || f.Node.Enum() != nil }

// fitScalars gives a rule the first codec that explains the values of its fields. Options come later, from mismatches.
func fitScalars(r *rule) {
	rows := rowsOf(r.fields)
	copies := !slices.ContainsFunc(rows, func(r row) bool { return !r.isCopy })
	r.unsaid = (!copies || !r.fields[0].Node.Type.Overlaps(r.fields[1].Node.Type)) &&
		!fitDuration(r, rows) && !fitText(r, rows) && !fitFactor(r, rows) && !fitValues(r, rows)
}

// textSide returns that of the one string among two fields, or -1.
func textSide(k link) int {
	if k[0].Is(schemas.String) == k[1].Is(schemas.String) {
		return -1
	}
	return slices.IndexFunc(k[:], func(f *field) bool { return f.Is(schemas.String) })
}

func asFloat(value any) float64 {
	if n, whole := value.(int64); whole {
		return float64(n)
	}
	n, _ := value.(float64)
	return n
}

var units = []struct {
	name, suffix string
	size         time.Duration
}{
	{"nanoseconds", "ns", time.Nanosecond}, {"microseconds", "us", time.Microsecond},
	{"milliseconds", "ms", time.Millisecond}, {"seconds", "s", time.Second},
	{"minutes", "m", time.Minute}, {"hours", "h", time.Hour},
}

func fitDuration(r *rule, rows []row) bool {
	text := textSide(r.fields)
	if text < 0 || !isNumber(r.fields[1-text]) {
		return false
	}
	for _, unit := range units {
		fit, matching, missing := v1alpha1.Rule{Duration: unit.name}, 0, 0
		for _, row := range rows {
			spelt, _ := row.values[text].(string)
			duration, err := time.ParseDuration(spelt)
			exactly, number := float64(duration)/float64(unit.size), asFloat(row.values[1-text])
			switch {
			case err != nil || number == 0:
			case math.Abs(exactly-number) >= 1:
				missing++
			case exactly == 1.6 && number != exactly:
				fit.Round = map[float64]string{1: "truncate", 2: "nearest"}[number]
			case row.given != text && spelt == duration.String() && spelt != fmt.Sprint(number)+unit.suffix:
				fit.Spelling, matching = "go", matching+1
			default:
				matching++
			}
		}
		if matching > missing { // a number's type may be too small for some
			r.Duration, r.Round, r.Spelling = fit.Duration, fit.Round, fit.Spelling
			return true
		}
	}
	return false
}

func fitText(r *rule, rows []row) bool {
	text, format, matching := textSide(r.fields), "json", false
	if text < 0 || r.fields[text].Node.Enum() != nil {
		return false
	}
	for _, row := range rows {
		spelt, _ := row.values[text].(string)
		same := jsondiff.Equal(probe.Parse(spelt), row.values[1-text])
		if row.given != text && !same {
			return false
		}
		matching = matching || same
		if row.given != text && (!json.Valid([]byte(spelt)) || spelt[len(spelt)-1] == '\n') {
			format = "yaml"
		}
	}
	if format == "json" && isNumber(r.fields[1-text]) {
		format = "number"
	}
	if matching {
		r.Text = format
	}
	return matching
}

// fitFactor is for two numbers in different units.
func fitFactor(r *rule, rows []row) bool {
	if !isNumber(r.fields[0]) || !isNumber(r.fields[1]) {
		return false
	}
	for small := range r.fields {
		var factors []float64
		for _, row := range rows {
			if row.given == small {
				factors = append(factors, math.Round(asFloat(row.values[1-small])/asFloat(row.values[small])*1e6)/1e6)
			}
		}
		if len(factors) < 2 || len(slices.Compact(factors)) > 1 || math.Abs(factors[0]) < 1 ||
			factors[0] == 1 && r.fields[0].Node.Type == r.fields[1].Node.Type {
			continue
		}
		var giving [2]string
		giving[1-small] = scaled(r.fields, 1-small, "*", factors[0])
		giving[small] = scaled(r.fields, small, "/", factors[0])
		r.CEL = &v1alpha1.CEL{Up: giving[1], Down: giving[0]}
		return true
	}
	return false
}

// scaled is the CEL that gives the field of one side.
func scaled(k link, side int, operator string, factor float64) string {
	whole := factor == math.Trunc(factor)
	switch {
	case whole && k[0].Is(schemas.Integer) && k[1].Is(schemas.Integer):
		return fmt.Sprintf("self %s %.0f", operator, factor)
	case k[side].Is(schemas.Integer):
		return fmt.Sprintf("int(double(self) %s double(%v))", operator, factor)
	}
	return fmt.Sprintf("double(self) %s double(%v)", operator, factor)
}

func asJSON(value any) *apiextensionsv1.JSON {
	return &apiextensionsv1.JSON{Raw: []byte(probe.JSON(value))}
}

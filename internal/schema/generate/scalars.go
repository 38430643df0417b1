package generate

import (
	"cmp"
	"math"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
)

// number favours the bounds, and zero.
func (g *Generator) number(c *schema.ValueValidation, whole bool) any {
	step, widest := 0.25, float64(1<<53)
	if whole {
		step = 1
	}
	if c.MultipleOf != nil {
		step = *c.MultipleOf
	}
	if c.Format == "int32" {
		widest = math.MaxInt32
	}
	low, high := math.Ceil(-widest/step), math.Floor(widest/step)
	if c.Minimum != nil {
		low = math.Ceil(*c.Minimum / step)
		if c.ExclusiveMinimum && low*step == *c.Minimum {
			low++
		}
	}
	if c.Maximum != nil {
		high = min(high, math.Floor(*c.Maximum/step))
		if c.ExclusiveMaximum && high*step == *c.Maximum {
			high--
		}
	}
	some := func(below int) float64 { return float64(g.random.IntN(below)) }
	n := min(max(pick(g, low, high, 0, 1, -1, some(100), some(100), some(100000)), low), high) * step
	if n == math.Trunc(n) {
		return int64(n)
	}
	return n
}

var byFormat = map[string][]string{
	"date-time": {"2026-01-02T03:04:05Z", "1999-12-31T23:59:59Z"},
	"date":      {"2026-01-02"},
	"duration":  {"90s", "1h0m0s", "0s"},
	"byte":      {"aGk=", "AAEC"},
	"ipv4":      {"192.0.2.1"},
	"ipv6":      {"2001:db8::1"},
	"cidr":      {"192.0.2.0/24"},
	"mac":       {"00:00:5e:00:53:01"},
	"uuid":      {"3c6e9c52-7d0b-4f1e-9a55-0b8f4e2d71a0"},
	"uri":       {"https://example.com/a?b=c"},
	"email":     {"a@example.com"},
	"hostname":  {"a.example.com"},
}

// plainTexts are like what fields with no constraint hold, and what codecs read.
var plainTexts = []string{
	"a", "b", "name-1", "", "90s", "1h30m", "5", "500Mi", "*/5 * * * *", "/a/b", "example.com/v1", "true",
	`{"a":1}`, " é\"\n<😀",
}

func (g *Generator) text(c *schema.ValueValidation) (text string) {
	if samples := byFormat[c.Format]; samples != nil {
		return pick(g, samples...)
	}
	least := int(*cmp.Or(c.MinLength, new(int64(0))))
	most := int(*cmp.Or(c.MaxLength, new(int64(math.MaxInt))))
	pattern, parsed := g.patterns[c.Pattern]
	if !parsed && c.Pattern != "" {
		pattern, _ = syntax.Parse(c.Pattern, syntax.Perl) // the API server accepts no pattern that fails here
		g.patterns[c.Pattern] = pattern
	}
	if pattern == nil {
		runes := []rune(pick(g, plainTexts...))
		if most <= 1024 && g.random.IntN(12) == 0 {
			least = most
		}
		return string(runes[:min(len(runes), most)]) + strings.Repeat("x", max(least-len(runes), 0))
	}
	for try := range 30 {
		text = g.matching(pattern, 3+try%2*least)
		if length := utf8.RuneCountInString(text); length >= least && length <= most {
			break
		}
	}
	return text
}

// matching repeats what has no bound up to most times.
func (g *Generator) matching(pattern *syntax.Regexp, most int) (text string) {
	low, high := 1, 1
	switch pattern.Op {
	case syntax.OpLiteral:
		return string(pattern.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return pick(g, "a", "z", "0", "-")
	case syntax.OpCharClass:
		return g.among(pattern.Rune)
	case syntax.OpAlternate:
		return g.matching(pick(g, pattern.Sub...), most)
	case syntax.OpStar:
		low, high = 0, most
	case syntax.OpPlus:
		high = most
	case syntax.OpQuest:
		low = 0
	case syntax.OpRepeat:
		low, high = pattern.Min, pattern.Min+most
		if pattern.Max >= 0 {
			high = min(high, pattern.Max)
		}
	}
	for range low + g.random.IntN(high-low+1) {
		for _, part := range pattern.Sub {
			text += g.matching(part, most)
		}
	}
	return text
}

// among takes a character from pairs of bounds, a printable one of ASCII where there is one.
func (g *Generator) among(ranges []rune) string {
	var printable []rune
	for i := 0; i < len(ranges); i += 2 {
		for c := max(ranges[i], '!'); c <= min(ranges[i+1], '~'); c++ {
			printable = append(printable, c)
		}
	}
	if printable == nil {
		return string(ranges[:min(len(ranges), 1)])
	}
	return string(pick(g, printable...))
}

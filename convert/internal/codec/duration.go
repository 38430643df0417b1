package codec

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/schema/structural"
	"github.com/crdferry/ferry/schemas"
)

var duration = Codec{
	Name:    "duration",
	given:   func(r *v1alpha1.Rule) bool { return r.Duration != "" },
	option:  durationOption,
	check:   checkDuration,
	link:    linkDuration,
	implies: durationImplies,
}

type durationUnit struct {
	length time.Duration
	suffix string
}

var durationUnits = map[string]durationUnit{
	"nanoseconds":  {time.Nanosecond, "ns"},
	"microseconds": {time.Microsecond, "us"},
	"milliseconds": {time.Millisecond, "ms"},
	"seconds":      {time.Second, "s"},
	"minutes":      {time.Minute, "m"},
	"hours":        {time.Hour, "h"},
}

func durationOption(r *v1alpha1.Rule) string {
	switch {
	case r.Round != "":
		return "round"
	case r.Spelling != "":
		return "spelling"
	}
	return ""
}

var roundings = map[string]func(d, unit time.Duration) time.Duration{
	"":         func(d, _ time.Duration) time.Duration { return d },
	"truncate": time.Duration.Truncate,
	"nearest":  time.Duration.Round,
}

func checkDuration(r *v1alpha1.Rule) (message, fix string) {
	switch {
	case durationUnits[r.Duration].length == 0:
		return fmt.Sprintf("%q is not a unit", r.Duration),
			"use nanoseconds, microseconds, milliseconds, seconds, minutes or hours"
	case roundings[r.Round] == nil:
		return fmt.Sprintf("%q is not a way to round", r.Round), "use round: truncate or round: nearest"
	case r.Spelling != "" && r.Spelling != "go":
		return fmt.Sprintf("%q is not a spelling", r.Spelling), "use spelling: go, or remove it"
	}
	return "", ""
}

// counting is how a rule counts a duration.
type counting struct {
	durationUnit
	round func(d, unit time.Duration) time.Duration
	asGo  bool
	// most is the largest number that a rule which rounds gives.
	most int64
}

func durationImplies(_ *v1alpha1.Rule, other Schema) Schema {
	if other.Type == "string" {
		return structural.OfType("number")
	}
	return structural.OfType("string")
}

func linkDuration(s site) bool {
	text, number := s.ordered(schemas.String)
	if !text.Is(schemas.String) || !number.Is(schemas.Integer) && !number.Is(schemas.Number) {
		return s.misfit("duration needs a string on one side and a number on the other")
	}
	c := counting{durationUnits[s.rule.Duration], roundings[s.rule.Round], s.rule.Spelling == "go", math.MaxInt64}
	if s.rule.Round != "" && structural.Constraints(number.Node.Structural).Format == "int32" {
		c.most = math.MaxInt32
	}
	return s.recoded(text, number, c.toNumber, c.toText)
}

// toNumber rounds only if the rule says so. Otherwise a fraction is left out of an integer field, and kept.
func (c counting) toNumber(w *plan.Work, v *rawjson.Value) *rawjson.Value {
	d, err := time.ParseDuration(v.Text())
	d = c.round(d, c.length)
	switch {
	case err != nil:
		return nil
	case d%c.length == 0:
		return w.Arena.Int(min(max(int64(d/c.length), -c.most-1), c.most))
	}
	return w.Arena.Float(float64(d) / float64(c.length))
}

// toText writes nothing that Go clients would fail to parse.
func (c counting) toText(w *plan.Work, v *rawjson.Value) *rawjson.Value {
	most := int64(math.MaxInt64 / c.length)
	if n, whole := v.Int(); whole && -most <= n && n <= most {
		w.Scratch = strconv.AppendInt(w.Scratch[:0], n, 10)
	} else if f, finite := v.Float(); finite && math.Abs(f) < float64(most) {
		w.Scratch = strconv.AppendFloat(w.Scratch[:0], f, 'f', -1, 64)
	} else {
		return nil
	}
	w.Scratch = append(w.Scratch, c.suffix...)
	if !c.asGo {
		return w.String(w.Scratch)
	}
	d, _ := time.ParseDuration(string(w.Scratch)) // it is within range
	return w.Arena.String(d.String())
}

package codec

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

var duration = Codec{
	Name:  "duration",
	given: func(r *v1alpha1.Rule) bool { return r.Duration != "" },
	check: checkDuration,
	link:  linkDuration,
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

func checkDuration(r *v1alpha1.Rule) (message, fix string) {
	if durationUnits[r.Duration].length == 0 {
		message = fmt.Sprintf("%q is not a unit", r.Duration)
	}
	return message, "use nanoseconds, microseconds, milliseconds, seconds, minutes or hours"
}

func linkDuration(s site) bool {
	text, number := s.ordered(schemas.String)
	if !text.Is(schemas.String) || !number.Is(schemas.Integer) && !number.Is(schemas.Number) {
		return s.misfit("duration needs a string on one side and a number on the other")
	}
	unit := durationUnits[s.rule.Duration]
	return s.recoded(text, number, unit.toNumber, unit.toText)
}

// toNumber never rounds: a fraction is left out of an integer field, and kept.
func (u durationUnit) toNumber(w *plan.Work, v *rawjson.Value) *rawjson.Value {
	d, err := time.ParseDuration(v.Text())
	switch {
	case err != nil:
		return nil
	case d%u.length == 0:
		return w.Arena.Int(int64(d / u.length))
	}
	return w.Arena.Float(float64(d) / float64(u.length))
}

// toText writes nothing that Go clients would fail to parse.
func (u durationUnit) toText(w *plan.Work, v *rawjson.Value) *rawjson.Value {
	most := int64(math.MaxInt64 / u.length)
	if n, whole := v.Int(); whole && -most <= n && n <= most {
		w.Scratch = strconv.AppendInt(w.Scratch[:0], n, 10)
	} else if f, finite := v.Float(); finite && math.Abs(f) < float64(most) {
		w.Scratch = strconv.AppendFloat(w.Scratch[:0], f, 'f', -1, 64)
	} else {
		return nil
	}
	w.Scratch = append(w.Scratch, u.suffix...)
	return w.String(w.Scratch)
}

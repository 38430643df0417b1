package convert

import (
	"math"
	"strconv"
	"time"

	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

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

func (l *linker) linkDuration(r *rule, from, to *field) bool {
	unit := durationUnits[r.Duration]
	isNumber := func(f *field) bool { return f.is(schemas.Integer) || f.is(schemas.Number) }
	switch {
	case from.is(schemas.String) && isNumber(to):
		return l.linkLeaves(r, from, to, unit.toNumber, unit.toText)
	case isNumber(from) && to.is(schemas.String):
		return l.linkLeaves(r, from, to, unit.toText, unit.toNumber)
	}
	return l.misfit(r, "duration", from, to, "duration needs a string on one side and a number on the other")
}

// toNumber never rounds: a fraction is left out of an integer field, and kept.
func (u durationUnit) toNumber(r *run, v *rawjson.Value) *rawjson.Value {
	d, err := time.ParseDuration(v.Text())
	switch {
	case err != nil:
		return nil
	case d%u.length == 0:
		return r.arena.Int(int64(d / u.length))
	}
	return r.arena.Float(float64(d) / float64(u.length))
}

// toText writes nothing that Go clients would fail to parse.
func (u durationUnit) toText(r *run, v *rawjson.Value) *rawjson.Value {
	most := int64(math.MaxInt64 / u.length)
	if n, whole := v.Int(); whole && -most <= n && n <= most {
		r.scratch = strconv.AppendInt(r.scratch[:0], n, 10)
	} else if f, ok := v.Float(); ok && math.Abs(f) < float64(most) {
		r.scratch = strconv.AppendFloat(r.scratch[:0], f, 'f', -1, 64)
	} else {
		return nil
	}
	r.scratch = append(r.scratch, u.suffix...)
	return r.arena.String(r.arena.Copy(r.scratch))
}

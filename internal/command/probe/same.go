package probe

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/schemas"
)

// A webhook that is written in Go reads each value into a type, and writes that. It so drops and adds empty values, and
// spells others anew. None of that changes what an object means.

// IsEmpty reports whether a value is absent or empty, or is an object of such.
func IsEmpty(value any) bool {
	members, _ := value.(object)
	for _, member := range members {
		if !IsEmpty(member) {
			return false
		}
	}
	return len(members) > 0 || jsondiff.Difference{After: value}.OfZeros()
}

// isZero also knows the zeros of Go's durations, times and quantities.
func (f *Field) isZero(value any) bool {
	return IsEmpty(value) || value == "0s" || value == "0001-01-01T00:00:00Z" ||
		value == "0" && (f.Is(schemas.IntOrString) || f.IsOpaque())
}

// Same reports whether two values mean the same.
func Same(a, b any) bool {
	for _, d := range jsondiff.Differences(a, b) {
		if (!IsEmpty(d.Before) || !IsEmpty(d.After)) && !respelt(d.Before, d.After) {
			return false
		}
	}
	return true
}

// longestQuantity keeps from the parser what would take it long.
const longestQuantity = 24

func respelt(a, b any) bool {
	x, aIsText := a.(string)
	y, bIsText := b.(string)
	if !aIsText || !bIsText {
		return false
	}
	return sameOnceRead(x, y, time.ParseDuration, func(p, q time.Duration) bool { return p == q }) ||
		sameOnceRead(x, y, readTime, func(p, q time.Time) bool { return p.Unix() == q.Unix() }) ||
		sameOnceRead(x, y, readQuantity, func(p, q resource.Quantity) bool { return p.Cmp(q) == 0 }) ||
		sameOnceRead(x, y, readDocument, Same)
}

func sameOnceRead[T any](a, b string, read func(string) (T, error), same func(T, T) bool) bool {
	x, errX := read(a)
	if errX != nil {
		return false
	}
	y, errY := read(b)
	return errY == nil && same(x, y)
}

func readTime(text string) (time.Time, error) { return time.Parse(time.RFC3339, text) }

func readQuantity(text string) (resource.Quantity, error) {
	if len(text) > longestQuantity || strings.ContainsAny(text, "eE") && len(text) > len("1e+10") {
		return resource.Quantity{}, resource.ErrFormatWrong
	}
	return resource.ParseQuantity(text)
}

func readDocument(text string) (any, error) {
	value := Parse(text)
	if value == nil || typeOf(value) != schemas.List && typeOf(value) != schemas.FreeObject {
		return nil, fmt.Errorf("%.20q is no object and no list", text)
	}
	return value, nil
}

// sameIn is Same for a field, in which absence means its default. a is the webhook's value.
func (f *Field) sameIn(a, b any) bool {
	if standard := f.Node.Structural.Default.Object; standard != nil && (a == nil) != (b == nil) {
		given := a
		if a == nil {
			given = b
		}
		return f.isZero(given) || Same(given, standard)
	}
	return f.Holds(a, b) || f.isZero(a) && f.isZero(b)
}

// Holds is Same for a value of f and another. A quantity may be a number or its text.
func (f *Field) Holds(value, other any) bool {
	_, isNumber := other.(int64)
	if _, isText := value.(string); isText && isNumber && (f.Is(schemas.IntOrString) || f.Survey == nil) {
		other = fmt.Sprint(other)
	}
	return Same(value, other)
}

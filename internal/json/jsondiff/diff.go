// Package jsondiff finds the smallest places in which two decoded JSON values differ.
package jsondiff

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
)

// Op is the kind of a change, under its name in JSON Patch.
type Op string

// The kinds of change.
const (
	Add     Op = "add"
	Remove  Op = "remove"
	Replace Op = "replace"
)

// Change is one difference.
type Change struct {
	Op Op
	// Path holds field names, and list positions as text.
	Path  []string
	Value any // the new one
}

// Changes lists what turns before into after, in a fixed order. Items are added and removed one by one.
func Changes(before, after any) []Change { return appendChanges(nil, nil, before, after) }

func appendChanges(changes []Change, path []string, before, after any) []Change {
	below := func(name string) []string { return append(slices.Clip(path), name) }
	switch old := before.(type) {
	case map[string]any:
		now, ok := after.(map[string]any)
		if !ok {
			break
		}
		if Shared(old, now) {
			return changes
		}
		for _, name := range slices.Sorted(maps.Keys(old)) {
			if value, stays := now[name]; stays {
				changes = appendChanges(changes, below(name), old[name], value)
			} else {
				changes = append(changes, Change{Op: Remove, Path: below(name)})
			}
		}
		for _, name := range slices.Sorted(maps.Keys(now)) {
			if _, was := old[name]; !was {
				changes = append(changes, Change{Add, below(name), now[name]})
			}
		}
		return changes
	case []any:
		now, ok := after.([]any)
		if !ok {
			break
		}
		for i := 0; len(old) > 0 || len(now) > 0; {
			at := below(strconv.Itoa(i))
			switch {
			case len(old) > len(now) && (len(now) == 0 || !Equal(old[0], now[0])):
				changes, old = append(changes, Change{Op: Remove, Path: at}), old[1:]
			case len(old) == 0:
				changes, now, i = append(changes, Change{Add, at, now[0]}), now[1:], i+1
			default:
				changes, old, now, i = appendChanges(changes, at, old[0], now[0]), old[1:], now[1:], i+1
			}
		}
		return changes
	}
	if !Equal(before, after) {
		changes = append(changes, Change{Replace, path, after})
	}
	return changes
}

// Difference is a place where two values differ. Before and After are nil where it is absent.
type Difference struct {
	Path          []string
	Before, After any
}

// Differences is Changes for people: lists compare position by position, and one of another length is one difference.
func Differences(before, after any) []Difference { return appendDifferences(nil, nil, before, after) }

func appendDifferences(found []Difference, path []string, before, after any) []Difference {
	a, aIsObject := before.(map[string]any)
	b, bIsObject := after.(map[string]any)
	x, _ := before.([]any)
	y, _ := after.([]any)
	switch {
	case aIsObject && bIsObject || len(a) > 0 && after == nil || len(b) > 0 && before == nil:
		for _, name := range Names(a, b) {
			found = appendDifferences(found, append(slices.Clip(path), name), a[name], b[name])
		}
	case len(x) > 0 && len(x) == len(y):
		for i := range x {
			found = appendDifferences(found, append(slices.Clip(path), strconv.Itoa(i)), x[i], y[i])
		}
	case !Equal(before, after):
		found = append(found, Difference{path, before, after})
	}
	return found
}

// Names returns, sorted, the names that either of two objects has.
func Names[V any](a, b map[string]V) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(names)
	return slices.Compact(names)
}

// OfZeros reports whether both sides are absent, or what Go writes or leaves out for a zero value.
func (d Difference) OfZeros() bool { return isZero(d.Before) && isZero(d.After) }

func isZero(value any) bool {
	switch v := value.(type) {
	case map[string]any:
		return len(v) == 0
	case []any:
		return len(v) == 0
	}
	return value == nil || value == "" || value == false || value == int64(0)
}

// WithoutZeros returns a copy of a value without the fields that are such, or that hold nothing else.
func WithoutZeros[T any](value T) T {
	var stripped any = value
	switch v := stripped.(type) {
	case map[string]any:
		members := map[string]any{}
		for name, member := range v {
			if rest := WithoutZeros(member); !isZero(rest) {
				members[name] = rest
			}
		}
		stripped = members
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = WithoutZeros(item)
		}
		stripped = items
	}
	result, _ := stripped.(T) // nil stays nil
	return result
}

// Shared reports whether two objects are one in memory.
func Shared(a, b map[string]any) bool {
	return reflect.ValueOf(a).Pointer() == reflect.ValueOf(b).Pointer()
}

// Equal reports whether two values are the same.
func Equal(a, b any) bool {
	switch x := a.(type) {
	case map[string]any:
		y, ok := b.(map[string]any)
		return ok && (Shared(x, y) || maps.EqualFunc(x, y, Equal))
	case []any:
		y, ok := b.([]any)
		return ok && slices.EqualFunc(x, y, Equal)
	}
	return a == b
}

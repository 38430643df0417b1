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

// Changes lists what turns before into after, in a fixed order. A list whose length differs is replaced whole.
func Changes(before, after any) []Change { return appendChanges(nil, nil, before, after) }

func appendChanges(changes []Change, path []string, before, after any) []Change {
	below := func(name string) []string { return append(slices.Clip(path), name) }
	switch old := before.(type) {
	case map[string]any:
		now, ok := after.(map[string]any)
		if !ok {
			break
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
		if !ok || len(now) != len(old) {
			break
		}
		for i := range old {
			changes = appendChanges(changes, below(strconv.Itoa(i)), old[i], now[i])
		}
		return changes
	}
	if !reflect.DeepEqual(before, after) {
		changes = append(changes, Change{Replace, path, after})
	}
	return changes
}

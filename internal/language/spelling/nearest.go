// Package spelling finds what a mistyped name was meant to be.
package spelling

import (
	"math"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the first of the candidates that are closest to name.
// In a dotted path the last part counts double, so a field sought under the wrong parent is found.
func Nearest(name string, candidates []string) string {
	name = clip(name)
	nearest, least := "", math.MaxInt
	for _, candidate := range candidates {
		lower := clip(candidate)
		distance := levenshtein.ComputeDistance(name, lower) +
			2*levenshtein.ComputeDistance(lastPart(name), lastPart(lower))
		if distance < least {
			nearest, least = candidate, distance
		}
	}
	return nearest
}

// Alike reports whether the last parts of two names have at least half in common.
func Alike(a, b string) bool {
	a, b = clip(lastPart(a)), clip(lastPart(b))
	return 2*levenshtein.ComputeDistance(a, b) <= max(len(a), len(b))
}

// OneSlip reports whether two names differ in no more than their case and one letter.
func OneSlip(a, b string) bool { return levenshtein.ComputeDistance(clip(a), clip(b)) <= 1 }

// clip bounds a cost that is quadratic. No real path is longer.
func clip(name string) string { return strings.ToLower(name[:min(len(name), 256)]) }

func lastPart(path string) string { return path[strings.LastIndexByte(path, '.')+1:] }

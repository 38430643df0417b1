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
	const longest = 256 // no real path is longer, and the cost is quadratic
	name = strings.ToLower(name[:min(len(name), longest)])
	nearest, least := "", math.MaxInt
	for _, candidate := range candidates {
		lower := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(name, lower) + 2*levenshtein.ComputeDistance(lastPart(name), lastPart(lower))
		if distance < least {
			nearest, least = candidate, distance
		}
	}
	return nearest
}

func lastPart(path string) string { return path[strings.LastIndexByte(path, '.')+1:] }

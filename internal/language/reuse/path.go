package reuse

import (
	"slices"
	"strings"

	"github.com/crdferry/ferry/schemas"
)

// Anywhere stands for any steps of a path. A rule that has it is a pattern.
const Anywhere = "**"

const quotedAnywhere = `["` + Anywhere + `"]`

var (
	anywhere      = schemas.Segment{Name: Anywhere}
	quoteAnywhere = strings.NewReplacer("."+Anywhere, quotedAnywhere, Anywhere, quotedAnywhere)
)

// parse returns nil for no text and for a malformed path, which the compiler reports. It takes patterns too.
func parse(text string) schemas.Path {
	path, _ := schemas.ParsePath(quoteAnywhere.Replace(text))
	return path
}

func spell(path schemas.Path) string {
	return strings.TrimPrefix(strings.Replace(path.String(), quotedAnywhere, "."+Anywhere, 1), ".")
}

// Below returns the rest of a path that begins with another, or is that other.
func Below(path, start schemas.Path) (rest schemas.Path, found bool) {
	if path == nil || len(path) < len(start) || !slices.Equal(path[:len(start)], start) {
		return nil, false
	}
	return path[len(start):], true
}

// Inside reports whether a path leads through another, and goes on.
func Inside(path, outer schemas.Path) bool {
	rest, _ := Below(path, outer)
	return outer != nil && len(rest) > 0
}

// relative returns what a path or a pattern says of a subtree, from the subtree's root. deep is for any depth, and
// exact is for a pattern whose end begins above the root. Either may be nil.
func relative(path, root schemas.Path) (deep, exact schemas.Path) {
	if rest, found := Below(path, root); found {
		return append(schemas.Path{}, rest...), nil
	}
	i := slices.Index(path, anywhere)
	if i < 0 {
		return nil, nil
	}
	middle, found := Below(root, path[:i])
	if !found {
		return nil, nil
	}
	tail := path[i+1:]
	for n := min(len(tail), len(middle)); n > 0; n-- {
		if slices.Equal(tail[:n], middle[len(middle)-n:]) {
			return path[i:], append(schemas.Path{}, tail[n:]...)
		}
	}
	return path[i:], nil
}

// Key stands for a path in a map. It is much quicker to make than the path's text.
func Key(path schemas.Path) string {
	key := make([]byte, 0, 128)
	for _, segment := range path {
		key = append(append(key, segment.Name...), 0)
	}
	return string(key)
}

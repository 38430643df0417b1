package mutate

import (
	"strings"

	"gomodules.xyz/jsonpatch/v2"

	"github.com/crdferry/ferry/internal/json/jsondiff"
)

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// Patch returns the JSON patch from before to after, which touches only what differs.
func Patch(before, after map[string]any) (patch []jsonpatch.Operation) {
	for _, change := range jsondiff.Changes(before, after) {
		var pointer strings.Builder
		for _, name := range change.Path {
			pointer.WriteString("/" + pointerEscapes.Replace(name))
		}
		patch = append(patch, jsonpatch.NewOperation(string(change.Op), pointer.String(), change.Value))
	}
	return patch
}

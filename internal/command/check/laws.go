package check

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/command/survey"
	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/kept"
	"github.com/crdferry/ferry/schemas"
)

type object = map[string]any

// brokenLaw is the error for one.
type brokenLaw struct{ law, detail string }

func (b brokenLaw) Error() string { return fmt.Sprintf("the law %q is broken: %s", b.law, b.detail) }

// hop converts and prunes, as the API server does.
func hop(c *convert.Converter, in object, to *schemas.Version) (out object, err error) {
	text, _ := json.Marshal(in) // decoded JSON always encodes
	converted, report, err := c.Convert(text, to.Name)
	if err == nil {
		out, err = rawjson.DecodeResource(converted)
	}
	if err != nil {
		return nil, brokenLaw{"total", err.Error()}
	}
	if report.Overflow {
		return nil, brokenLaw{
			"lossless", fmt.Sprintf("what %s can't express doesn't fit in the 256 KiB of annotations", to.Name),
		}
	}
	if again, _, _ := c.Convert(text, to.Name); !bytes.Equal(converted, again) {
		return nil, brokenLaw{"pure", "the same input gives other bytes"}
	}
	if unknown := to.Prune(out); len(unknown) > 0 {
		return nil, brokenLaw{"apply-safe", fmt.Sprintf("%s has no field %s", to.Name, unknown[0])}
	}
	return out, nil
}

// comesBack tests the way back from there, with and without the defaults of that version.
func (r *route) comesBack(in, there object) error {
	c, home, other := r.KeepingAll, r.from, r.to
	for i, stored := range []object{there, other.WithDefaults(there)} {
		if i > 0 && jsondiff.Shared(stored, there) {
			break
		}
		back, err := hop(c, stored, home)
		if err != nil {
			return err
		}
		if changed := r.differences(in, back, i > 0); changed != "" {
			return brokenLaw{"lossless", "the round trip changes " + changed}
		}
		isHome := func(f convert.KeptField) bool { return f.Version == home.Name }
		if slices.ContainsFunc(convert.KeptFields(keptIn(back)), isHome) && len(keptIn(in)) == 0 {
			return brokenLaw{"minimal", "an annotation stays after the round trip"}
		}
	}
	return nil
}

// editWins stores an object that was edited in one version in another, and reads it again.
func (r *route) editWins(edited object) error {
	c, home, other := r.KeepingAll, r.from, r.to
	edited = other.WithDefaults(edited)
	stored, err := hop(c, edited, home)
	if err != nil {
		return err
	}
	again, err := hop(c, stored, other)
	if err != nil {
		return err
	}
	if changed := r.differences(edited, other.WithDefaults(again), true); changed != "" {
		return brokenLaw{
			"live data wins",
			fmt.Sprintf("after an edit through %s, that version shows another %s", other.Name, changed),
		}
	}
	return nil
}

// differences names the paths that differ, but for kept values and perhaps for what defaults add.
func (r *route) differences(before, after object, defaulted bool) string {
	var paths []string
	before, after = Visible(before, r.legacy...), Visible(after, r.legacy...)
	if apiVersion, _ := before["apiVersion"].(string); r.omitsEmpty[path.Base(apiVersion)] {
		before, after = jsondiff.WithoutZeros(before), jsondiff.WithoutZeros(after)
	}
	if jsondiff.Equal(before, after) {
		return ""
	}
	for _, change := range jsondiff.Changes(before, after) {
		if !defaulted || change.Op != jsondiff.Add {
			paths = append(paths, strings.Join(change.Path, "."))
		}
	}
	return strings.Join(paths, ", ")
}

func annotationsOf(o object) object {
	metadata, _ := o["metadata"].(object)
	annotations, _ := metadata["annotations"].(object)
	return annotations
}

func keptIn(o object) map[string]string {
	texts := map[string]string{}
	for name, value := range annotationsOf(o) {
		texts[name], _ = value.(string)
	}
	return survey.OwnKept(texts, (&unstructured.Unstructured{Object: o}).GroupVersionKind().GroupKind())
}

// KeptFields returns the paths of the values that an object has only in its annotations.
func KeptFields(o map[string]any) (paths []string) {
	for _, field := range convert.KeptFields(keptIn(o)) {
		paths = append(paths, field.Field.String())
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

// Visible returns an object without Ferry's annotations and some others, whose names may end with *, and without the
// empty metadata that the API server doesn't tell from none.
func Visible(o map[string]any, others ...string) map[string]any {
	metadata, _ := o["metadata"].(object)
	o, metadata, annotations := maps.Clone(o), maps.Clone(metadata), maps.Clone(annotationsOf(o))
	maps.DeleteFunc(annotations, func(name string, _ any) bool {
		return kept.Is(name) || kept.IsAmong(name, others)
	})
	delete(metadata, "annotations")
	if len(annotations) > 0 {
		metadata["annotations"] = annotations
	}
	if labels, _ := metadata["labels"].(object); len(labels) == 0 {
		delete(metadata, "labels")
	}
	delete(o, "metadata")
	if len(metadata) > 0 {
		o["metadata"] = metadata
	}
	return o
}

// Package roundtrip takes an object through every other version and back, as a cluster would.
package roundtrip

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/jsondiff"
	"github.com/crdferry/ferry/schemas"
)

// Checker round-trips the objects of one CRD.
type Checker struct {
	crd       *schemas.CRD
	converter *convert.Converter
	// keepingAll ignores keep: false, which tells a value that was let go from one that was lost.
	keepingAll *convert.Converter
}

// Result is what became of one object.
type Result struct {
	Failures, Warnings []string
}

// New returns a Checker for a converter, and the same rules without their keep: false.
func New(converter, keepingAll *convert.Converter) *Checker {
	return &Checker{converter.CRD(), converter, keepingAll}
}

// Check round-trips an object of the named version.
func (c *Checker) Check(text []byte, versionName string) (result Result) {
	home := c.crd.Version(versionName)
	if home == nil {
		return Result{Failures: []string{fmt.Sprintf("%s has no version %q: it has %s", c.crd.Name, versionName, strings.Join(c.crd.VersionNames(), ", "))}}
	}
	var object map[string]any
	if err := utiljson.Unmarshal(text, &object); err != nil {
		return Result{Failures: []string{err.Error()}}
	}
	if unknown := home.Prune(object); len(unknown) > 0 {
		result.warn("the API server would prune fields that %s doesn't have: %s", home.Name, strings.Join(unknown, ", "))
	}
	for _, other := range c.crd.Versions {
		if other == home || !other.Served && !other.Storage {
			continue
		}
		if err := c.checkThrough(object, home, other, &result); err != nil {
			result.Failures = append(result.Failures, fmt.Sprintf("through %s: %v", other.Name, err))
		}
	}
	return result
}

func (r *Result) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

func (c *Checker) checkThrough(object map[string]any, home, other *schemas.Version, result *Result) error {
	for _, defaulted := range []bool{false, true} {
		lost, _, err := trip(c.keepingAll, object, home, other, defaulted)
		if err != nil {
			return err
		}
		if len(lost) > 0 {
			return fmt.Errorf("the round trip changes %s", strings.Join(lost, ", "))
		}
	}
	letGo, report, err := trip(c.converter, object, home, other, false)
	if report.LeftOut > 0 {
		result.warn("the rules can't express %d of its values in %s, where they are left out", report.LeftOut, other.Name)
	}
	if len(letGo) > 0 {
		result.warn("through %s, keep: false lets go of %s", other.Name, strings.Join(letGo, ", "))
	}
	return err
}

// trip returns the paths that differ after the way there and back, and the report of the way there.
func trip(c *convert.Converter, object map[string]any, home, other *schemas.Version, defaulted bool) (changed []string, report convert.Report, err error) {
	there, report, err := hop(c, object, other)
	if err != nil {
		return nil, report, err
	}
	if report.Overflow {
		return nil, report, fmt.Errorf("what %s can't express doesn't fit in the 256 KiB of annotations", other.Name)
	}
	if defaulted {
		other.Default(there)
	}
	back, _, err := hop(c, there, home)
	if err != nil {
		return nil, report, err
	}
	for _, change := range jsondiff.Changes(withoutKept(object), withoutKept(back)) {
		if !defaulted || change.Op != jsondiff.Add {
			changed = append(changed, strings.Join(change.Path, "."))
		}
	}
	return changed, report, nil
}

func hop(c *convert.Converter, object map[string]any, to *schemas.Version) (converted map[string]any, report convert.Report, err error) {
	text, err := json.Marshal(object)
	if err == nil {
		text, report, err = c.Convert(text, to.Name)
	}
	if err == nil {
		err = utiljson.Unmarshal(text, &converted)
		to.Prune(converted)
	}
	return converted, report, err
}

// withoutKept leaves out Ferry's annotations, and the empty metadata that the API server doesn't tell from none.
func withoutKept(object map[string]any) map[string]any {
	object = runtime.DeepCopyJSON(object)
	metadata, _ := object["metadata"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	maps.DeleteFunc(annotations, func(name string, _ any) bool { return strings.HasPrefix(name, v1alpha1.KeptPrefix) })
	if len(annotations) == 0 {
		delete(metadata, "annotations")
	}
	if len(metadata) == 0 {
		delete(object, "metadata")
	}
	return object
}

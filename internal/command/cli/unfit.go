package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/command/check"
	"github.com/crdferry/ferry/internal/command/survey"
	"github.com/crdferry/ferry/internal/config/manifest"
	"github.com/crdferry/ferry/internal/json/rawjson"
)

var placeholder = regexp.MustCompile(`\{\{|\$\{`)

// unfit returns why convert --write must leave an object's file to a person.
func (u upgrade) unfit(doc *manifest.Document) manifest.Findings {
	r, _ := resourceOf(u.snapshot, doc)
	version := versionIn(u.to)
	converted, report, _ := r.Converter.Convert(doc.JSON, version) // convertAll reports a failure
	refuse := func(message, fix string) manifest.Findings {
		return manifest.Findings{doc.Finding(nil, describe(doc)+" "+message, fix)}
	}
	annotations := keptAnnotations(converted)
	if slices.ContainsFunc(slices.Collect(maps.Values(annotations)), placeholder.MatchString) {
		return refuse("has a placeholder, as in a Helm template, that would end up in an annotation",
			"upgrade this file by hand")
	}
	if report.LeftOut > 0 {
		return refuse(
			fmt.Sprintf("would lose %s from the manifest, as %s can't express %s",
				count(report.LeftOut, "value"), version, leftOut(r.KeepingAll, doc, version)),
			"change that value to one that converts, or upgrade this file by hand")
	}
	if repeated := doc.RepeatedKeys(); len(repeated) > 0 {
		return doc.Findings(repeated)
	}
	if report.Kept > 0 && !report.Overflow && !u.allowKept {
		if moved := newlyKept(doc.JSON, converted); moved != "" {
			return refuse(fmt.Sprintf("would have %s in an annotation, as %s can't hold that as it is", moved, version),
				"change or remove that in the manifest, or pass --allow-kept")
		}
	}
	return nil
}

func keptAnnotations(object []byte) map[string]string {
	var decoded metav1.PartialObjectMetadata
	_ = json.Unmarshal(object, &decoded) // what is malformed has none
	return survey.OwnKept(decoded.Annotations, decoded.GroupVersionKind().GroupKind())
}

// newlyKept names what a conversion has moved into annotations. It is empty if all of those were there before.
func newlyKept(before, after []byte) string {
	old, added := keptAnnotations(before), keptAnnotations(after)
	maps.DeleteFunc(added, func(name, text string) bool { return old[name] == text })
	if len(added) == 0 {
		return ""
	}
	fields := sets.New[string]()
	for _, field := range convert.KeptFields(added) {
		fields.Insert(field.Field.String())
	}
	return cmp.Or(strings.Join(sets.List(fields), ", "), keptForm)
}

// keptForm is what is kept that is no field's value.
const keptForm = "the order of a list, or an empty field"

// keptFields names the fields whose values an object has only in its annotations.
func keptFields(object []byte) string {
	decoded, _ := rawjson.DecodeResource(object) // a number out of range only leaves the fields unnamed
	return strings.Join(check.KeptFields(decoded), ", ")
}

// leftOut names the fields whose counterparts lack all of their value, or else some of it.
func leftOut(converter *convert.Converter, doc *manifest.Document, version string) string {
	text, _, _ := converter.Convert(doc.JSON, version) // it has just converted
	hidden, _ := converter.Hidden(text)
	fields := sets.New[string]()
	for _, value := range hidden {
		if value.LeftOut {
			fields.Insert(value.Field.String())
		}
	}
	if len(fields) == 0 {
		return "all of " + cmp.Or(keptFields(text), "the object")
	}
	return "the value of " + strings.Join(sets.List(fields), ", ")
}

package lawtest

import (
	"bytes"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"

	"github.com/crdferry/ferry/api/v1alpha1"
)

// checkTotal converts an object that may be of the wrong types, and then gives its kept values to another.
func (l *Loaded) checkTotal(trial Trial) {
	home := versionOf(trial.Object)
	there := l.readableIn(trial.Object, trial.Route[0])
	l.readableIn(there, home)
	if l.Versions[versionOf(trial.Other)] == nil {
		return
	}
	other := withAnnotations(trial.Other, metadataMap(there, "annotations"))
	for _, version := range l.VersionNames() {
		l.readableIn(other, version)
	}
	delete(other, "metadata")
	l.readableIn(other, home)
}

// readableIn converts an object, and makes the checks with which the API server would fail the conversion.
func (l *Loaded) readableIn(in object, version string) object {
	o, _ := l.convert(in, version)
	if _, present := o["metadata"].(object); !present {
		violate(Total, "the result has no metadata")
	}
	labels := recode[map[string]string](metadataMap(o, "labels"))
	annotations := recode[map[string]string](metadataMap(o, "annotations"))
	problems := append(metav1validation.ValidateLabels(labels, nil),
		apivalidation.ValidateAnnotations(annotations, nil)...)
	if len(problems) > 0 {
		violate(Total, "the API server would refuse the result: %v", problems)
	}
	return o
}

// checkPure converts with the rules in another order, and then with the object's fields in another order.
func (l *Loaded) checkPure(trial Trial) {
	if l.reordered == nil {
		l.reordered = l.compileVariant(func(doc *v1alpha1.Conversion) {
			slices.Reverse(doc.Spec.Steps)
			for _, step := range doc.Spec.Steps {
				slices.Reverse(step.Rules)
			}
		})
	}
	text, to := encode(trial.Object), trial.Route[0]
	first, _, _ := l.converter.Convert(text, to)
	if again, _, _ := l.converter.Convert(text, to); !bytes.Equal(first, again) {
		violate(Pure, "the same input gives %s, and then %s", first, again)
	}
	other, _, _ := l.reordered.Convert(text, to)
	if !same(decode[object](first), decode[object](other)) {
		violate(Pure, "the result is %s, and with the rules in another order %s", first, other)
	}
	respelt, _, _ := l.converter.Convert([]byte(backwards(trial.Object)), to)
	if !same(decode[object](first), decode[object](respelt)) {
		violate(Pure, "the result is %s, and with the fields in another order %s", first, respelt)
	}
}

// backwards writes JSON with white space, and with the fields in reverse order.
func backwards(value any) string {
	var parts []string
	switch v := value.(type) {
	case object:
		for _, name := range slices.Backward(sortedKeys(v)) {
			parts = append(parts, backwards(name)+": "+backwards(v[name]))
		}
		return "{ " + strings.Join(parts, ",\n") + " }"
	case []any:
		for _, item := range v {
			parts = append(parts, backwards(item))
		}
		return "[ " + strings.Join(parts, " , ") + " ]"
	}
	return string(encode(value))
}

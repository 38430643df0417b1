package lawtest_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/testing/lawtest"
)

const sampled = 400

// keysOf lists the keys of a type of the language, each after those around it.
func keysOf(t reflect.Type, prefix string) (keys []string) {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || t.PkgPath() != reflect.TypeFor[v1alpha1.Rule]().PkgPath() {
		return nil
	}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		keys = append(keys, prefix+name)
		keys = append(keys, keysOf(field.Type, prefix+name+".")...)
	}
	return keys
}

// noteKeys marks the keys that some JSON has, and each with its value if that is text.
func noteKeys(value any, prefix string, used map[string]bool) {
	switch v := value.(type) {
	case map[string]any:
		for name, member := range v {
			used[prefix+name] = true
			if text, isText := member.(string); isText {
				used[prefix+name+"="+text] = true
			}
			noteKeys(member, prefix+name+".", used)
		}
	case []any:
		for _, item := range v {
			noteKeys(item, prefix, used)
		}
	}
}

func asJSON(t *testing.T, value any) (text string, decoded any) {
	encoded, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(encoded, &decoded)
	}
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded), decoded
}

func TestTheGeneratorUsesEveryKeyOfTheLanguage(t *testing.T) {
	anywhere, inItems := map[string]bool{}, map[string]bool{}
	var texts strings.Builder
	for seed := range uint64(4 * sampled) { // the rarest keys inside an item come once in a few hundred
		problem := lawtest.Generate(seed + 1)
		text, _ := asJSON(t, problem.Problem)
		texts.WriteString(text)
		_, spec := asJSON(t, problem.ConversionSpec)
		noteKeys(spec, "", anywhere)
		for _, step := range problem.Steps {
			for _, rule := range step.Rules {
				if strings.Contains(rule.From+rule.To, "[*]") {
					_, decoded := asJSON(t, rule)
					noteKeys(decoded, "steps.rules.", inItems)
				}
			}
		}
	}
	keys := keysOf(reflect.TypeFor[v1alpha1.ConversionSpec](), "")
	for _, dialect := range []string{"json", "yaml", "yaml-1.1", "number"} {
		keys = append(keys, "steps.rules.text="+dialect)
	}
	for _, key := range keys {
		switch {
		case key == "steps.rules.todo": // no document with it loads
		case key == "steps.resolved": // it is of other CRDs, and a problem has one
		case strings.HasPrefix(key, "accept"): // only webhook check reads it
		case !anywhere[key]:
			t.Errorf("no generated problem has %s", key)
		case !inItems[key] && strings.HasPrefix(key, "steps.rules."):
			t.Errorf("no generated problem has %s inside a list or a map", key)
		}
	}
	for _, part := range []string{
		"**", "metadata.labels", "metadata.annotations", `"default"`, `"nullable"`, `"required"`, `"enum"`,
		`list-type":"map"`, `list-type":"set"`, `map-type":"atomic"`, "preserve-unknown-fields", "int-or-string",
		"embedded-resource", "additionalProperties", `"v4"`,
	} {
		if !strings.Contains(texts.String(), part) {
			t.Errorf("no generated problem has %s", part)
		}
	}
}

func TestTheAPIServerWouldTakeGeneratedCRDs(t *testing.T) {
	for seed := range share(sampled) {
		problem := lawtest.Generate(seed + 1)
		crd := problem.CRD()
		apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(crd)
		var internal apiextensions.CustomResourceDefinition
		err := apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(
			crd, &internal, nil)
		if err == nil {
			err = validation.ValidateCustomResourceDefinition(t.Context(), &internal).ToAggregate()
		}
		if err != nil {
			t.Fatalf("seed %d: %v\n%s", seed+1, err, lawtest.Case{Problem: problem.Problem})
		}
	}
}

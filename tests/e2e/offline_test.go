package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/crdferry/ferry/internal/command/cli"
	"github.com/crdferry/ferry/internal/schema/generate"
	"github.com/crdferry/ferry/internal/testing/schematest"
	"github.com/crdferry/ferry/schemas"
)

const (
	gatewayAPI  = "sigs.k8s.io/gateway-api@v1.6.3"
	certManager = "github.com/cert-manager/cert-manager@v1.21.3"
)

type offlineResult struct {
	Allowed bool
	Errors  []struct{ Field, Message string }
	Object  json.RawMessage
}

// validateOffline runs the command on objects, with old as the stored ones.
func validateOffline(t *testing.T, documents string, objects, old []object, args ...string) []offlineResult {
	t.Helper()
	args = append([]string{"validate", "-f", writeTemp(t, documents), "-o", "json", "--mutated", "-"}, args...)
	if old != nil {
		args = append(args, "--old", writeTemp(t, string(must(json.Marshal(old)))))
	}
	var stdout, stderr bytes.Buffer
	if code := cli.Run(ctx, args, bytes.NewReader(must(json.Marshal(objects))), &stdout, &stderr); code > 1 {
		t.Fatal(stderr.String())
	}
	var report struct{ Results []offlineResult }
	check(t, json.Unmarshal(stdout.Bytes(), &report))
	equal(t, "the number of results", len(objects), len(report.Results))
	return report.Results
}

// agree compares the verdict, the fields that a refusal names, and what would be stored.
func agree(t *testing.T, written object, offline offlineResult, stored *unstructured.Unstructured, err error) {
	t.Helper()
	what := string(must(json.Marshal(written)))
	if offline.Allowed != (err == nil) {
		t.Fatalf("%s\nthe API server: %v\nvalidate: %v", what, err, offline.Errors)
	}
	var fields []string
	for _, e := range offline.Errors {
		fields = append(fields, e.Field)
	}
	named := func(fields []string) []string {
		return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(fields))), func(f string) bool {
			return f == "" || f == "<nil>"
		})
	}
	if apierrors.IsInvalid(err) {
		equal(t, "the fields refused in "+what, fmt.Sprint(named(causes(err))), fmt.Sprint(named(fields)))
	} else if err == nil {
		var got object
		check(t, utiljson.Unmarshal(offline.Object, &got))
		got["metadata"] = stored.Object["metadata"]
		equal(t, "what is stored of "+what, stored.Object, got)
	}
}

// spoil makes one mistake of those that people make, somewhere in a value.
func spoil(random *rand.Rand, value any) any {
	switch v := value.(type) {
	case object:
		names := slices.Sorted(maps.Keys(v))
		if len(names) == 0 || random.IntN(10) == 0 {
			v["mistyped"] = "x"
		} else if name := names[random.IntN(len(names))]; random.IntN(8) == 0 {
			delete(v, name)
		} else {
			v[name] = spoil(random, v[name])
		}
		return v
	case []any:
		if len(v) > 0 && random.IntN(4) == 0 {
			return append(v, runtime.DeepCopyJSONValue(v[0]))
		} else if len(v) > 0 {
			v[0] = spoil(random, v[0])
			return v
		}
	}
	return []any{
		nil, "", "Not Valid!", strings.Repeat("x", 300), int64(-1), int64(1 << 40), 1.5, true, []any{}, object{},
	}[random.IntN(10)]
}

func TestValidateAgreesWithTheAPIServer(t *testing.T) {
	var files []string
	for _, kind := range []string{
		"gatewayclasses", "gateways", "httproutes", "grpcroutes", "referencegrants", "backendtlspolicies",
	} {
		files = append(files,
			filepath.Join(moduleDir(gatewayAPI), "config/crd/standard/gateway.networking.k8s.io_"+kind+".yaml"))
	}
	files = append(files,
		must(filepath.Glob(filepath.Join(moduleDir(certManager), "deploy/crds/*cert-manager.io_*.yaml")))...)
	tally := map[string]int{}
	for i, file := range files {
		text := read(file)
		r, random, generator := install(t, text), rand.New(rand.NewPCG(1, uint64(i))), generate.New(uint64(i))
		crd, _ := schemas.New(schematest.Decode[*apiextensionsv1.CustomResourceDefinition](text))
		version := crd.Versions[slices.IndexFunc(crd.Versions, func(v *schemas.Version) bool { return v.Storage })]
		objects := make([]object, 100)
		for j := range objects {
			objects[j] = runtime.DeepCopyJSON(generator.Object(crd, version))
			defaulted := runtime.DeepCopyJSON(objects[j])
			version.Default(defaulted)
			equal(t, "the defaults that policies see", defaulted, version.WithDefaults(objects[j]))
			if j%3 == 0 {
				objects[j]["spec"] = spoil(random, objects[j]["spec"])
			}
		}
		var old, updates, statuses []object
		for j, offline := range validateOffline(t, text, objects, nil) {
			created, err := r.in(version.Name).Create(ctx, &unstructured.Unstructured{Object: objects[j]},
				metav1.CreateOptions{FieldValidation: "Strict"})
			agree(t, objects[j], offline, created, err)
			tally[fmt.Sprint("create allowed=", err == nil)]++
			if err == nil && len(old) < 20 {
				update, status := created.DeepCopy().Object, created.DeepCopy().Object
				update["spec"] = spoil(random, update["spec"])
				status["status"] = generator.Object(crd, version)["status"]
				old, updates, statuses = append(old, created.Object), append(updates, update), append(statuses, status)
			}
		}
		if len(old) < 5 {
			t.Fatalf("only %d generated %s are valid", len(old), r.name)
		}
		try := func(written []object, subresource ...string) {
			for j, offline := range validateOffline(t, text, written,
				old, "--subresource="+strings.Join(subresource, "")) {
				updated, err := r.in(version.Name).Update(ctx, &unstructured.Unstructured{Object: written[j]},
					metav1.UpdateOptions{FieldValidation: "Strict", DryRun: []string{metav1.DryRunAll}}, subresource...)
				agree(t, written[j], offline, updated, err)
				tally[fmt.Sprint("update", subresource, " allowed=", err == nil)]++
			}
		}
		try(updates)
		if version.Status {
			try(statuses, "status")
		}
	}
	t.Log(len(files), "CRDs:", tally)
	if tally["create allowed=true"] < 300 || tally["create allowed=false"] < 300 {
		t.Error("the objects are too one-sided")
	}
}

func TestValidateRatchetsAsTheAPIServerDoes(t *testing.T) {
	loose, _ := backup()
	tight := strings.NewReplacer("retentionDays: {type: integer}", "retentionDays: {type: integer, maximum: 10}",
		"path: {type: string}", `path: {type: string, maxLength: 99, `+
			`x-kubernetes-validations: [{rule: 'self != "/"'}]}`).Replace(loose)
	r := install(t, loose)
	old := r.create("v2", "b", `{retentionDays: 11, targets: [{path: /}]}`)
	install(t, tight)
	eventually(t, func() error { return refusal(r.tryDry("v2", `{retentionDays: 11}`), "less than or equal to 10") })
	for spec, allowed := range map[string]bool{
		`{retentionDays: 11, targets: [{path: /}], sizeBytes: 1}`: true,
		`{retentionDays: 12}`:               false,
		`{targets: [{path: /}, {path: /}]}`: false,
	} {
		update := runtime.DeepCopyJSON(old)
		update["spec"] = parse(spec)
		updated, err := r.in("v2").Update(ctx, &unstructured.Unstructured{Object: update},
			metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}})
		equal(t, "the verdict on "+spec, allowed, err == nil)
		agree(t, update, validateOffline(t, tight, []object{update}, []object{old})[0], updated, err)
	}
}

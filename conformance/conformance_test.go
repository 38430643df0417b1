package conformance_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdferry/ferry"
	"github.com/crdferry/ferry/conformance"
	"github.com/crdferry/ferry/internal/testing/schematest"
)

type object = map[string]any

var crd = strings.ReplaceAll(schematest.CRD(
	"a: {type: string}, note: {type: string}, size: {type: integer}, l: {type: array, items: {type: object, "+
		"required: [name], properties: {name: {type: string}, w: {type: integer}}}}",
	"b: {type: string}, size: {type: integer}, l: {type: array, items: {type: object, required: [name], "+
		"properties: {name: {type: string}}}}",
	"c: {type: string}, size: {type: integer}, l: {type: array, items: {type: object, required: [name], "+
		"properties: {name: {type: string}}}}"), "\n", " ")

const documents = `
---
{apiVersion: crdferry.io/v1alpha1, kind: Conversion, metadata: {name: ks.example.com}, spec: {steps: [
  {from: v1, to: v2, rules: [{from: spec.a, to: spec.b}, {from: spec.note}, {from: "spec.l[*].w"}]},
  {from: v2, to: v3, rules: [{from: spec.b, to: spec.c}]}]}}
---
{apiVersion: crdferry.io/v1alpha1, kind: Policy, metadata: {name: ks},
  spec: {match: {group: example.com, version: v2, resource: ks},
  mutations: [{path: spec.size, default: 1}], validations: [{path: spec.size, rule: self < 50}]}}`

// exchange is one call, which a fault can answer in its own way. answer gives Ferry's, for the request as it then is.
type exchange struct {
	request object
	answer  func() (review, response object)
	w       http.ResponseWriter
}

func objectsOf(parent object, name string) (objects []object) {
	items, _ := parent[name].([]any)
	for _, item := range items {
		objects = append(objects, item.(object))
	}
	return objects
}

func part(o object, name string) object {
	if o[name] == nil {
		o[name] = object{}
	}
	return o[name].(object)
}

// serve returns Ferry's webhooks, with a fault that may be nil.
func serve(fault func(exchange)) (target conformance.Target, stop func()) {
	f, err := ferry.Load(fstest.MapFS{"all.yaml": {Data: []byte(crd + documents)}},
		ferry.Options{Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		panic(err)
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if fault == nil {
			f.Handler().ServeHTTP(w, r)
			return
		}
		var review, answer object
		decoder := json.NewDecoder(r.Body)
		decoder.UseNumber()
		_ = decoder.Decode(&review)
		x := exchange{request: part(review, "request"), w: w, answer: func() (object, object) {
			if answer == nil {
				text, _ := json.Marshal(review)
				recorder := httptest.NewRecorder()
				r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(text)), int64(len(text))
				f.Handler().ServeHTTP(recorder, r)
				decoder := json.NewDecoder(recorder.Body)
				decoder.UseNumber()
				_ = decoder.Decode(&answer)
			}
			return answer, part(answer, "response")
		}}
		fault(x)
		review, _ = x.answer()
		_ = json.NewEncoder(w).Encode(review)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	return conformance.Target{
		CRD:        schematest.Decode[*apiextensionsv1.CustomResourceDefinition](crd),
		CA:         pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		ConvertURL: server.URL + "/convert", ValidateURL: server.URL + "/validate", MutateURL: server.URL + "/mutate",
	}, server.Close
}

func ExampleRun() {
	target, stop := serve(nil)
	defer stop()
	target.Only = []string{"protocol.uid", "conversion.round-trip"}
	results, err := conformance.Run(context.Background(), target)
	for _, r := range results {
		fmt.Println(r.ID, r.Status, err)
	}
	// Output:
	// protocol.uid passed <nil>
	// conversion.round-trip passed <nil>
}

func TestFerryConforms(t *testing.T) {
	schematest.Slow(t)
	target, stop := serve(nil)
	defer stop()
	target.Waive = []string{"latency.*"} // a test doesn't depend on time
	conformance.Test(t, target)
}

func inResponse(change func(response object)) func(exchange) {
	return func(x exchange) {
		_, response := x.answer()
		change(response)
	}
}

// inObjects changes each converted object, knowing the one that it came from.
func inObjects(change func(in, out object)) func(exchange) {
	return func(x exchange) {
		_, response := x.answer()
		for i, out := range objectsOf(response, "convertedObjects") {
			change(objectsOf(x.request, "objects")[i], out)
		}
	}
}

func refusing(when func(request object) bool) func(exchange) {
	return func(x exchange) {
		if _, response := x.answer(); when(x.request) {
			response["result"] = object{"status": "Failure", "message": "no"}
			response["allowed"] = false
			response["status"] = object{"code": 400}
		}
	}
}

func anyObject(test func(o, request object) bool) func(object) bool {
	return func(request object) bool {
		return slices.ContainsFunc(objectsOf(request, "objects"), func(o object) bool { return test(o, request) })
	}
}

func patching(patch func(spec object) string) func(exchange) {
	return func(x exchange) {
		_, response := x.answer()
		written, _ := x.request["object"].(object)
		spec, _ := written["spec"].(object)
		response["patchType"] = "JSONPatch"
		response["patch"] = base64.StdEncoding.EncodeToString([]byte("[" + patch(spec) + "]"))
	}
}

func slow(from int, by time.Duration) func(exchange) {
	return func(x exchange) {
		objects := objectsOf(x.request, "objects")
		if len(objects) >= from && strings.HasSuffix(part(objects[0], "metadata")["name"].(string), "-0") {
			time.Sleep(by)
		}
	}
}

// saving is a webhook that keeps a copy of v1's spec in an annotation, and restores from that in its own way.
func saving(restore func(saved, spec object)) func(exchange) {
	return inObjects(func(in, out object) {
		var saved object
		text, has := part(part(in, "metadata"), "annotations")["copy"].(string)
		if out["apiVersion"] != "example.com/v1" && in["apiVersion"] == "example.com/v1" {
			text, _ := json.Marshal(in["spec"])
			part(out, "metadata")["annotations"] = object{"copy": string(text)}
		} else if has && out["apiVersion"] == "example.com/v1" && json.Unmarshal([]byte(text), &saved) == nil {
			restore(saved, part(out, "spec"))
		}
	})
}

var faults = map[string]func(exchange){
	"protocol.envelope": func(x exchange) {
		review, _ := x.answer()
		delete(review, "kind")
	},
	"protocol.uid":         inResponse(func(r object) { r["uid"] = "other" }),
	"protocol.count":       inResponse(func(r object) { r["convertedObjects"] = r["convertedObjects"].([]any)[:1] }),
	"protocol.order":       inResponse(func(r object) { slices.Reverse(r["convertedObjects"].([]any)) }),
	"protocol.api-version": inObjects(func(in, out object) { out["apiVersion"] = in["apiVersion"] }),
	"protocol.metadata":    inObjects(func(_, out object) { delete(part(out, "metadata"), "finalizers") }),
	"protocol.mixed-versions": func(x exchange) {
		for _, o := range objectsOf(x.request, "objects") {
			o["apiVersion"] = objectsOf(x.request, "objects")[0]["apiVersion"]
		}
	},
	"protocol.same-version": refusing(anyObject(func(o, request object) bool {
		return o["apiVersion"] == request["desiredAPIVersion"]
	})),
	"protocol.errors": func(x exchange) { x.w.WriteHeader(http.StatusInternalServerError) },

	"conversion.total":      refusing(anyObject(func(o, _ object) bool { return part(o, "spec")["a"] == "" })),
	"conversion.round-trip": inObjects(func(_, out object) { delete(part(out, "metadata"), "annotations") }),
	"conversion.zero-values": inObjects(func(_, out object) {
		if spec, _ := out["spec"].(object); spec["size"] == json.Number("0") {
			delete(spec, "size")
		}
	}),
	"conversion.edits": saving(func(saved, spec object) { spec["a"] = saved["a"] }),
	"conversion.unrelated-edits": func(x exchange) {
		for _, o := range objectsOf(x.request, "objects") {
			if metadata := part(o, "metadata"); metadata["labels"] != nil {
				delete(metadata, "annotations")
			}
		}
	},
	"conversion.list-items": saving(func(saved, spec object) {
		for i, item := range objectsOf(spec, "l") {
			item["w"] = objectsOf(saved, "l")[i]["w"]
		}
	}),
	"conversion.partial":         refusing(anyObject(func(o, _ object) bool { return o["metadata"] == nil })),
	"conversion.invents-nothing": inObjects(func(_, out object) { part(out, "spec")["size"] = 0 }),
	"conversion.deterministic": inObjects(func(_, out object) {
		part(part(out, "metadata"), "annotations")["at"] = fmt.Sprint(rand.Int())
	}),
	"conversion.fits-schema":      inObjects(func(_, out object) { part(out, "spec")["size"] = "1" }),
	"conversion.annotation-limit": saving(func(_, _ object) {}),

	"latency.one":       func(exchange) { time.Sleep(51 * time.Millisecond) },
	"latency.namespace": slow(1500, time.Second),
	"latency.cluster":   slow(10_000, 6*time.Second),

	"admission.envelope": inResponse(func(r object) { delete(r, "uid") }),
	"admission.patch-applies": patching(func(object) string {
		return `{"op": "add", "path": "/spec/l/-", "value": {}}`
	}),
	"admission.idempotent": patching(func(spec object) string {
		return fmt.Sprintf(`{"op": "add", "path": "/spec", "value": {"note": "%v!"}}`, spec["note"])
	}),
	"admission.unknown-fields": patching(func(object) string {
		return `{"op": "replace", "path": "/spec", "value": {}}`
	}),
	"admission.delete":            refusing(func(request object) bool { return request["object"] == nil }),
	"admission.dry-run":           refusing(func(request object) bool { return request["dryRun"] == true }),
	"admission.finalizer-removal": func(x exchange) { x.request["operation"], x.request["oldObject"] = "CREATE", nil },
}

// The checks of the life cycle have their faulty webhooks in tests/e2e.
func TestEachCheckFailsAFaultyWebhook(t *testing.T) {
	target, stop := serve(nil)
	defer stop()
	target.ServerName = "another.example"
	all, err := conformance.Run(t.Context(), target)
	if err != nil || all[0].ID != "tls.trust" || all[0].Status != conformance.Failed {
		t.Fatalf("with another name: %v, %+v", err, all)
	}
	for _, c := range all[1:] {
		if strings.HasPrefix(c.ID, "lifecycle.") {
			continue
		}
		t.Run(c.ID, func(t *testing.T) {
			t.Parallel()
			target, stop := serve(faults[c.ID])
			defer stop()
			timed := strings.HasPrefix(c.ID, "latency.")
			target.Only = []string{c.ID}
			if timed {
				target.Count = 2
			}
			results, err := conformance.Run(t.Context(), target)
			if err != nil || results[0].Status != conformance.Failed {
				t.Fatalf("%v, %+v", err, results)
			}
			sent := results[0].Requests
			if !timed && (len(sent) == 0 || len(sent[0].Body) > 1500 && c.ID != "conversion.annotation-limit") {
				t.Errorf("there is no small request: %s", results[0].Details())
			}
		})
	}
}

func TestItFollowsNoRedirectAndWaivesByID(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("another address was called")
	}))
	defer elsewhere.Close()
	target, stop := serve(func(x exchange) {
		x.w.Header().Set("Location", elsewhere.URL)
		x.w.WriteHeader(http.StatusTemporaryRedirect)
	})
	defer stop()
	target.Only, target.Waive = []string{"conversion.total"}, []string{"conversion.*"}
	results, err := conformance.Run(t.Context(), target)
	if err != nil || results[0].Status != conformance.Waived || !strings.Contains(results[0].Message, "307") {
		t.Errorf("%v, %+v", err, results)
	}
}

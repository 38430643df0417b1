package cli

import (
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/rest"

	"github.com/crdferry/ferry/internal/testing/schematest"
)

type (
	diskV1 struct {
		Image   string `json:"image,omitempty"`
		Mode    string `json:"mode,omitempty"`
		SizeKiB *int64 `json:"sizeKiB,omitempty"`
		Note    string `json:"note,omitempty"`
	}
	diskV2 struct {
		Source    string `json:"source,omitempty"`
		Access    string `json:"access,omitempty"`
		SizeBytes *int64 `json:"sizeBytes,omitempty"`
	}
)

func diskCRD(t *testing.T) string {
	return write(t, "crd.yaml", schematest.CRD(
		`image: {type: string}, mode: {type: string, enum: [ro, rw]}, note: {type: string},
		 sizeKiB: {type: integer, minimum: 0, maximum: 1000000}`,
		`source: {type: string}, access: {type: string, enum: [Writer, Reader]},
		 sizeBytes: {type: integer, minimum: 0, maximum: 1024000000}`))
}

// handWritten is a webhook that drops spec.note. Its twist sees each spec of v1, and may change it or refuse it.
type handWritten struct {
	twist func(*diskV1) error
	calls atomic.Int64
}

func (h *handWritten) convert(object map[string]json.RawMessage, to string) error {
	var older diskV1
	var newer diskV2
	if object["apiVersion"] = must(json.Marshal(to)); object["spec"] == nil {
		return nil
	}
	if strings.HasSuffix(to, "/v1") {
		must(0, json.Unmarshal(object["spec"], &newer))
		older = diskV1{Image: newer.Source, Mode: map[string]string{"Reader": "ro", "Writer": "rw"}[newer.Access]}
		if newer.SizeBytes != nil {
			older.SizeKiB = new(*newer.SizeBytes / 1024)
		}
		object["spec"] = must(json.Marshal(older))
		return nil
	}
	must(0, json.Unmarshal(object["spec"], &older))
	if h.twist != nil {
		if err := h.twist(&older); err != nil {
			return err
		}
	}
	newer = diskV2{Source: older.Image, Access: map[string]string{"ro": "Reader", "rw": "Writer"}[older.Mode]}
	if older.SizeKiB != nil {
		newer.SizeBytes = new(*older.SizeKiB * 1024)
	}
	object["spec"] = must(json.Marshal(newer))
	return nil
}

func (h *handWritten) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.calls.Add(1)
	var review apiextensionsv1.ConversionReview
	must(0, json.Unmarshal(must(io.ReadAll(r.Body)), &review))
	response := &apiextensionsv1.ConversionResponse{UID: review.Request.UID, ConvertedObjects: review.Request.Objects}
	response.Result.Status = "Success"
	for i, o := range review.Request.Objects {
		var object map[string]json.RawMessage
		must(0, json.Unmarshal(o.Raw, &object))
		if err := h.convert(object, review.Request.DesiredAPIVersion); err != nil {
			response.Result.Status, response.Result.Message = "Failure", err.Error()
			break
		}
		response.ConvertedObjects[i].Raw = must(json.Marshal(object))
	}
	review.Request, review.Response = nil, response
	_ = json.NewEncoder(w).Encode(review) // the caller may have given up
}

// flagsFor serves a webhook, and returns the flags that name it.
func flagsFor(t *testing.T, handler http.Handler, more ...string) []string {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return append([]string{"--url", server.URL, "--ca", write(t, "ca.crt", string(ca)), "--rate", "100000"}, more...)
}

func learnFrom(t *testing.T, handler http.Handler, more ...string) result {
	return run("", slices.Concat([]string{"learn", "-f", diskCRD(t)}, flagsFor(t, handler, more...))...)
}

func TestLearnPrintsTheRulesAndTheLosses(t *testing.T) {
	got := learnFrom(t, &handWritten{})
	golden(t, "learn.yaml", got.Stdout)
	expect(t, got, 0, "of which 0 with a todo", "a round trip from v1 through v2 loses:\n    spec.note")
	if diff := cmp.Diff(got, learnFrom(t, &handWritten{})); diff != "" {
		t.Errorf("the same seed gives something else:\n%s", diff)
	}
}

func TestCheckComparesRulesWithAWebhook(t *testing.T) {
	learned := read("testdata/golden/learn.yaml")
	compare := func(rules string, more ...string) result {
		args := []string{"check", "-f", diskCRD(t), "-f", write(t, "rules.yaml", rules)}
		return run("", append(args, flagsFor(t, &handWritten{}, more...)...)...)
	}
	expect(t, compare(learned), 0, "with differences in 0 fields")
	swapped := strings.NewReplacer("Reader", "Writer", "Writer", "Reader").Replace(learned)
	expect(t, compare(swapped), 1, "spec.access", "spec.mode", "with differences in 2 fields")
	expect(t, compare(swapped, "--ignore", "spec.access", "--ignore", "spec.mode"), 0)
	expect(t, compare(learned, "--calls", "2"), 1, "is partial")
}

func TestWhatLearnCantExplainIsATodoAndACase(t *testing.T) {
	shouting := &handWritten{twist: func(d *diskV1) error {
		if d.Mode == "rw" {
			d.Image = strings.ToUpper(d.Image)
		}
		return nil
	}}
	cases := filepath.Join(t.TempDir(), "cases.yaml")
	expect(t, learnFrom(t, shouting, "--cases", cases), 0, "of which 1 with a todo", "todo: ")
	expect(t, run("", "test", "-f", diskCRD(t), "-f", "testdata/golden/learn.yaml", cases), 1, "source")

	before := read(cases)
	expect(t, learnFrom(t, shouting, "--cases", cases), 2, "--cases", "exists already")
	if read(cases) != before {
		t.Error("the cases were replaced")
	}
}

func TestLearnWritesOnlyWhatTheFileLacks(t *testing.T) {
	const own = "    - {from: spec.note} # nobody reads it\n"
	learned := read("testdata/golden/learn.yaml")
	head, _, _ := strings.Cut(learned, "rules:\n")
	file := write(t, "rules.yaml", head+"rules:\n"+own)
	expect(t, learnFrom(t, &handWritten{}, "-f", file, "--write"), 0, "added 3 rules")
	if text := read(file); !strings.Contains(text, own) || strings.Count(text, "spec.note") != 1 {
		t.Errorf("the author's rule has changed:\n%s", text)
	}
	expect(t, run("", "check", "-f", diskCRD(t), "-f", file, "--count", "20"), 0)
}

func TestLearnDisputesAWrongRuleOfTheAuthors(t *testing.T) {
	wrong := write(t, "rules.yaml", strings.ReplaceAll(read("testdata/golden/learn.yaml"), "1024", "1000"))
	expect(t, learnFrom(t, &handWritten{}, "-f", wrong), 1, "your own rule gives another spec.sizeBytes in v2")
}

func TestARuleThatHoldsOnlyForOrdinaryValuesHasATodo(t *testing.T) {
	samples := write(t, "disk.yaml", "{apiVersion: example.com/v1, kind: K, metadata: {name: a}, spec: {image: hub/a}}")
	for name, change := range map[string]func(string) string{
		"trimmed":  strings.TrimSpace,
		"cut":      func(image string) string { return image[:min(63, len(image))] },
		"replaced": strings.NewReplacer("_", "-").Replace,
		"prefix":   func(image string) string { return strings.TrimPrefix(image, "hub/") },
	} {
		t.Run(name, func(t *testing.T) {
			webhook := &handWritten{twist: func(d *diskV1) error {
				d.Image = change(d.Image)
				return nil
			}}
			expect(t, learnFrom(t, webhook, samples), 0, "of which 1 with a todo", "spec.image, where")
		})
	}
}

func TestATroubledWebhookGivesAPartialResult(t *testing.T) {
	for name, c := range map[string]struct {
		trouble func() error
		says    string
	}{
		"refusal": {func() error { return errors.New("no sizes\x1b\nhere") }, "no sizes here"},
		"panic":   {func() error { panic("nil map") }, "as after a panic"},
	} {
		t.Run(name, func(t *testing.T) {
			troubled := &handWritten{twist: func(d *diskV1) error {
				if d.SizeKiB != nil {
					return c.trouble()
				}
				return nil
			}}
			expect(t, learnFrom(t, troubled), 1, "the result is partial", c.says, "to: spec.source", "todo: ")
		})
	}
}

func TestLearnKeepsToItsBudget(t *testing.T) {
	webhook := &handWritten{}
	expect(t, learnFrom(t, webhook, "--calls", "3"), 1, "the result is partial", "todo: ")
	if calls := webhook.calls.Load(); calls != 3 {
		t.Errorf("it made %d calls", calls)
	}
}

func TestLearnGivesUpOnASilentWebhook(t *testing.T) {
	silent := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // only then does the server notice that the caller has left
		<-r.Context().Done()
	})
	expect(t, learnFrom(t, silent, "--timeout", "20ms"), 2, "calls have timed out")
}

func TestLearnFollowsNoRedirect(t *testing.T) {
	elsewhere := &handWritten{}
	redirect := http.RedirectHandler(flagsFor(t, elsewhere)[1], http.StatusTemporaryRedirect)
	expect(t, learnFrom(t, redirect), 2, "status 307")
	if calls := elsewhere.calls.Load(); calls > 0 {
		t.Errorf("the other address got %d calls", calls)
	}
}

func TestLearnNamesWhatIsWrongWithItsFlags(t *testing.T) {
	for cause, args := range map[string][]string{
		"must be like https://": {"--url", "http://127.0.0.1:1"},
		"--ca":                  {"--ca", "missing.crt"},
		"the webhook's CA":      {"--ca", crd},
		"certificate is valid":  {"--server-name", "other.invalid"},
		"more than 0":           {"--calls", "0"},
		"go with --cluster":     {"--context", "a"},
		"--write needs":         {"--write"},
	} {
		expect(t, learnFrom(t, &handWritten{}, args...), 2, cause)
	}
}

func TestAServiceIsReachedThroughTheAPIServer(t *testing.T) {
	var definition apiextensionsv1.CustomResourceDefinition
	must(0, json.Unmarshal([]byte(`{"spec": {"conversion": {"webhook": {"clientConfig":
		{"service": {"namespace": "a", "name": "b", "path": "/convert"}}}}}}`), &definition))
	got := must((&probeFlags{}).of(&definition, &rest.Config{Host: "https://127.0.0.1:1/prefix"})).URL
	if want := "https://127.0.0.1:1/prefix/api/v1/namespaces/a/services/https:b:443/proxy/convert"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

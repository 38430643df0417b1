package ferryconvert_test

import (
	"cmp"
	"log/slog"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/ferryconvert"
)

var lamps = string(files["lamps.yaml"].Data)

func TestNoHeavyPackageIsBuilt(t *testing.T) {
	list := func(pkg string) string {
		out, err := exec.Command("go", "list", "-deps", pkg).Output()
		if err != nil || !strings.Contains(string(out), "ferry/convert\n") {
			t.Fatalf("go list %s: %v\n%s", pkg, err, out)
		}
		return string(out)
	}
	ofConvert := list("../convert")
	for pkg := range strings.Lines(list(".")) {
		// CEL needs a few of the API server's packages, so those that convert has are allowed.
		if strings.HasPrefix(pkg, "k8s.io/apiserver/") && !strings.Contains(ofConvert, pkg) {
			t.Errorf("ferryconvert builds %s", pkg)
		}
		for _, heavy := range []string{
			"k8s.io/apiserver/pkg/server", "k8s.io/apiserver/pkg/registry", "k8s.io/apiserver/pkg/storage",
			"k8s.io/apiserver/pkg/admission", "k8s.io/apiextensions-apiserver/pkg/registry",
			"k8s.io/client-go/rest", "k8s.io/client-go/kubernetes/typed", "k8s.io/client-go/informers",
			"go.etcd.io/", "google.golang.org/grpc", "sigs.k8s.io/controller-runtime", "github.com/cert-manager/",
		} {
			if strings.HasPrefix(pkg, heavy) {
				t.Errorf("ferryconvert builds %s", pkg)
			}
		}
	}
}

func TestLoadIgnoresNothing(t *testing.T) {
	crd, _, _ := strings.Cut(lamps, "---")
	const own = "---\n{apiVersion: crdferry.io/v1alpha1, metadata: {name: a}, "
	for name, c := range map[string]struct{ text, want string }{
		"a mistake": {strings.Replace(lamps, "to: spec.tint", "to: spec.tin", 1), "a.yaml:25: spec.steps[0].rules[0]"},
		"a Policy": {
			lamps + own + "kind: Policy, spec: {match: {group: example.com, version: v2, resource: lamps}, " +
				"mutations: [{path: spec.tint, default: white}]}}",
			"a.yaml:27: the Policy a needs admission",
		},
		"a Protection": {lamps + own + "kind: Protection, spec: {crds: ['*']}}", "a Protection needs webhook serve"},
		"only a CRD":   {crd, "no Conversion"},
		"nothing":      {"{apiVersion: v1, kind: ConfigMap}", "no CRD"},
	} {
		_, err := ferryconvert.Load(fstest.MapFS{"a.yaml": {Data: []byte(c.text)}}, ferryconvert.Options{})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func call(t *testing.T, text, method string, options ferryconvert.Options) *httptest.ResponseRecorder {
	t.Helper()
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	handler, err := ferryconvert.Load(fstest.MapFS{"a.yaml": {Data: []byte(text)}}, options)
	if err != nil {
		t.Fatal(err)
	}
	request, reply := httptest.NewRequest(method, "/any/path", strings.NewReader(review)), httptest.NewRecorder()
	request.Header.Set("Content-Type", "application/json")
	handler.ServeHTTP(reply, request)
	return reply
}

func TestStatuses(t *testing.T) {
	for name, c := range map[string]struct {
		method string
		memory int64
		want   int
	}{
		"the default bound": {"POST", 0, 200},
		"no bound":          {"POST", -1, 200},
		"past the bound":    {"POST", 100, 413},
		"GET":               {"GET", 0, 405},
	} {
		if got := call(t, lamps, c.method, ferryconvert.Options{MaxInFlightBytes: c.memory}); got.Code != c.want {
			t.Errorf("%s: got %d %s, want %d", name, got.Code, got.Body, c.want)
		}
	}
}

func TestTwoHandlersShareARegistry(t *testing.T) {
	registry := prometheus.NewRegistry()
	for range 2 {
		call(t, lamps, "POST", ferryconvert.Options{Metrics: registry})
	}
	got := httptest.NewRecorder()
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(got, httptest.NewRequest("GET", "/", nil))
	for _, want := range []string{
		`ferry_conversion_objects_total{crd="lamps.example.com"} 2`,
		`ferry_reviews_total{crd="lamps.example.com",outcome="converted",route="/convert",version="v2"} 2`,
	} {
		if !strings.Contains(got.Body.String(), want) {
			t.Errorf("no %s in\n%s", want, got.Body)
		}
	}
}

func TestThePanicOfAFuncShowsNothing(t *testing.T) {
	panics := func(string) (string, error) { panic("a secret") }
	var log strings.Builder
	got := call(t, strings.Replace(lamps, "to: spec.tint", "to: spec.tint, func: f", 1), "POST", ferryconvert.Options{
		Funcs: []convert.Func{convert.NewFunc("f", panics, panics)},
		Log:   slog.New(slog.NewTextHandler(&log, nil)),
	})
	if !strings.Contains(got.Body.String(), "Success") || strings.Contains(got.Body.String()+log.String(), "secret") {
		t.Errorf("got %s, and logged %s", got.Body, &log)
	}
}

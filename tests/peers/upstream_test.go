package peers

import (
	"encoding/json"
	"encoding/pem"
	"flag"
	"maps"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/crdferry/ferry/conformance"
	"github.com/crdferry/ferry/internal/command/check"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/schema/generate"
	"github.com/crdferry/ferry/schemas"
)

var objects = flag.Int("objects", 1000,
	"the number of generated objects on which to compare Ferry with upstream, each way")

func TestMain(m *testing.M) {
	ctrllog.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard()) // upstream panics on some objects
	os.Exit(m.Run())
}

// routeHints fills the schemaless routes of an AlertmanagerConfig with what its Go types can read.
func routeHints(crd *schemas.CRD, v *schemas.Version) map[*schemas.Node][]any {
	path := must(schemas.ParsePath("spec.route"))
	g, route := generate.New(2), v.Root.Find(path)
	if route == nil {
		return nil
	}
	var routes []any
	for range 200 {
		for _, made := range path.Select(g.Object(crd, v, path)) {
			delete(made.(map[string]any), "routes")
			if len(routes) > 0 && len(routes)%3 > 0 {
				made.(map[string]any)["routes"] = []any{routes[len(routes)-1]}
			}
			routes = append(routes, made)
		}
	}
	return map[*schemas.Node][]any{route.Fields["routes"].Items: routes}
}

// TestFerryGivesWhatUpstreamDoes holds each difference to those that the example's README lists.
func TestFerryGivesWhatUpstreamDoes(t *testing.T) {
	snapshot, scheme, upstream := Documents().Compile(), Scheme(), NewCaller(Upstream(), "/convert")
	for name, example := range map[string]string{Queues: "clusterqueue", Alerts: "alertmanagerconfig"} {
		t.Run(example, func(t *testing.T) {
			r := snapshot.Resources[name]
			if r == nil {
				t.Skip("FERRY_CORPUS is not set")
			}
			found := map[string]string{}
			for i, from := range r.CRD.Versions {
				to, g, compared, tried := r.CRD.Versions[1-i], generate.New(1), 0, 0
				for g.Hints = routeHints(r.CRD, from); compared < *objects; tried++ {
					in, theirs := drawConverted(scheme, upstream, g, r.CRD, from, to)
					if theirs == nil {
						continue
					}
					ours, _, err := r.Converter.Convert(in, to.Name)
					for _, d := range jsondiff.Differences(stored(theirs, to), stored(must(ours, err), to)) {
						found[classify(to, d)] = string(must(json.Marshal(d)))
					}
					compared++
				}
				t.Logf("%s to %s: %d compared, of %d generated", from.Name, to.Name, compared, tried)
			}
			var listed []string
			readme := string(must(os.ReadFile("../../examples/" + example + "/README.md")))
			for _, row := range regexp.MustCompile("(?m)^\\| `?([^`|]+)`? \\|").FindAllStringSubmatch(readme, -1)[1:] {
				listed = append(listed, row[1])
			}
			for _, kind := range slices.Sorted(maps.Keys(found)) {
				if !slices.Contains(listed, kind) {
					t.Errorf("the README doesn't list %s: %.300s", kind, found[kind])
				}
			}
		})
	}
}

// drawConverted returns a generated object and what upstream makes of it, which is nil if upstream refuses it.
func drawConverted(
	scheme *runtime.Scheme, upstream *Caller, g *generate.Generator, crd *schemas.CRD, from, to *schemas.Version,
) (in, theirs []byte) {
	// As a Go client writes it, since upstream would respell quantities and times.
	typed := must(scheme.New(schema.GroupVersionKind{Group: crd.Group, Version: from.Name, Kind: crd.Kind}))
	if json.Unmarshal(must(json.Marshal(from.WithDefaults(g.Object(crd, from)))), typed) != nil {
		return nil, nil
	}
	in = must(json.Marshal(stored(must(json.Marshal(typed)), from)))
	theirs, err := upstream.Convert(in, crd.Group+"/"+to.Name)
	if err != nil {
		return nil, nil
	}
	return in, theirs
}

func stored(text []byte, v *schemas.Version) map[string]any {
	object := must(rawjson.DecodeResource(text))
	v.Prune(object)
	return check.Visible(v.WithDefaults(object))
}

func classify(v *schemas.Version, d jsondiff.Difference) string {
	if d.OfZeros() {
		return "empty values"
	}
	names := strings.Split(v.Root.Generalize(d.Path).String(), ".")
	return strings.Join(names[max(0, len(names)-2):], ".")
}

func TestConformFindsWhatUpstreamDrops(t *testing.T) {
	server := httptest.NewTLSServer(Upstream())
	defer server.Close()
	definitions := must(Documents().Definitions())
	for name, dropped := range map[string][]string{
		Queues: {
			"spec.admissionChecks", "spec.flavorFungibility.whenCanBorrow", "spec.flavorFungibility.whenCanPreempt",
			"status.pendingWorkloadsStatus", "status.fairSharing.admissionFairSharingStatus",
		},
		Alerts: {"opsgenieConfigs[*].updateAlerts", "apiKey.optional", "matchers[*].regex"},
	} {
		i := slices.IndexFunc(definitions, func(d config.Definition) bool { return d.CRD.Name == name })
		if i < 0 {
			continue
		}
		result := must(conformance.Run(t.Context(), conformance.Target{
			CRD:        definitions[i].Written,
			ConvertURL: server.URL,
			CA:         pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			Only:       []string{"conversion.round-trip"}, Count: 400,
		}))[0]
		t.Log(result.Details())
		for _, field := range dropped {
			if !strings.Contains(strings.Join(result.Fields, " "), field) {
				t.Errorf("%s: %s isn't found", name, field)
			}
		}
	}
}

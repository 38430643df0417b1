package register

import (
	"slices"
	"testing"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdferry/ferry/certs"
	"github.com/crdferry/ferry/internal/cluster"
	"github.com/crdferry/ferry/internal/cluster/loading"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/config/manifest"
	"github.com/crdferry/ferry/internal/config/plans"
	"github.com/crdferry/ferry/internal/testing/schematest"
)

const crdName = "ks.example.com"

// newRegistrar returns one that can make no call.
func newRegistrar(c Certificates) *Registrar {
	r := NewRegistrar(&loading.Loader{
		Client:  &cluster.Client{Scope: cluster.Scope{Name: "ferry", Home: "home"}},
		Address: &cluster.Address{URL: "https://ferry"},
		Timing:  loading.Timing{Overlap: time.Minute, Drain: time.Second},
	}, c)
	r.sightings = map[string]sighting{}
	return r
}

func crdWith(text string) *apiextensionsv1.CustomResourceDefinition {
	crd := schematest.Decode[*apiextensionsv1.CustomResourceDefinition](text)
	crd.Name = crdName
	return crd
}

func snapshotWith(t *testing.T, spec string) *config.Snapshot {
	t.Helper()
	text := schematest.CRD("a: {type: string}", "b: {type: string}") + "---\n{apiVersion: crdferry.io/v1alpha1, " +
		"kind: Conversion, metadata: {name: " + crdName + "}, spec: {" + spec + "}}"
	snapshot := config.New(manifest.Parse("a.yaml", []byte(text))).Compile()
	if len(snapshot.Errors) > 0 {
		t.Fatal(snapshot.Errors)
	}
	return snapshot
}

const renaming = "steps: [{from: v1, to: v2, rules: [{from: spec.a, to: spec.b}]}]"

func TestWhichCRDsAreLeftAlone(t *testing.T) {
	const another = "spec: {conversion: {strategy: Webhook, webhook: {clientConfig: {url: 'https://other'}}}}"
	for name, c := range map[string]struct{ crd, spec, want string }{
		"no webhook":      {"{}", renaming, ""},
		"another webhook": {another, renaming, "AnotherWebhook"},
		"taken over":      {another, "takeOver: true, " + renaming, ""},
		"released":        {"metadata: {annotations: {crdferry.io/release: 'true'}}", renaming, "Released"},
	} {
		if got := asObstacle(whyLeftAlone(snapshotWith(t, c.spec), crdWith(c.crd))); got.reason != c.want {
			t.Errorf("%s: got %+v, want %q", name, got, c.want)
		}
	}
}

func TestTheConversionBlock(t *testing.T) {
	files := certs.Files{Dir: t.TempDir()}
	keeper := certs.NewKeeper(files, time.Minute)
	if err := files.Fill(); err != nil {
		t.Fatal(err)
	}
	if err := keeper.Refresh(t.Context()); err != nil {
		t.Fatal(err)
	}
	const othersInject = "metadata: {annotations: {cert-manager.io/inject-ca-from: a/b}}"
	settled := plans.State{Label: "l", Current: "id"}
	beginning := plans.State{Label: "l", Current: "id", Stage: plans.Beginning}
	for name, c := range map[string]struct {
		crd      string
		injected bool
		state    plans.State
		path     string
		versions []string
		bundle   bool
	}{
		"no record":              {"{}", false, plans.State{}, "/convert", []string{"v1"}, true},
		"settled":                {"{}", false, settled, "/convert", []string{"v1", "l"}, true},
		"beginning":              {"{}", false, beginning, "/convert/id", []string{"v1", "l-beginning"}, true},
		"injected for Ferry":     {"{}", true, settled, "/convert", []string{"v1", "l"}, false},
		"injected for its owner": {othersInject, false, settled, "/convert", []string{"v1", "l"}, false},
	} {
		r, crd := newRegistrar(Certificates{Keeper: keeper, Injected: c.injected}), crdWith(c.crd)
		b := r.blockFor(crd, &plans.Record{State: c.state})
		client, versions := b.webhook.ClientConfig, b.webhook.ConversionReviewVersions
		if *client.URL != "https://ferry"+c.path || !slices.Equal(versions, c.versions) {
			t.Errorf("%s: got %s with %v", name, *client.URL, versions)
		}
		if keeper.TrustedBy(client.CABundle) != c.bundle {
			t.Errorf("%s: the caBundle is %q", name, client.CABundle)
		}

		crd.Annotations = b.annotations()
		crd.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{Webhook: b.webhook.DeepCopy()}
		if !b.isOn(crd) {
			t.Errorf("%s: the block would be written again and again", name)
		}
		crd.Spec.Conversion.Webhook.ClientConfig.CABundle = []byte("another")
		if b.isOn(crd) == c.bundle {
			t.Errorf("%s: with another caBundle, isOn is %t", name, c.bundle)
		}
	}
}

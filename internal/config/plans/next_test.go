package plans

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdferry/ferry/api/v1alpha1"
)

func stepsIn(unit string) []v1alpha1.Step {
	rules := []v1alpha1.Rule{{From: "spec.a", To: "spec.b", Duration: unit}}
	return []v1alpha1.Step{{From: "v1", To: "v2", Rules: rules}}
}

func TestToward(t *testing.T) {
	crd := &metav1.ObjectMeta{Name: "ks.example.com"}
	crowded := &metav1.ObjectMeta{Name: crd.Name, Annotations: map[string]string{"big": strings.Repeat("x", room)}}
	wrong, right := stepsIn("milliseconds"), stepsIn("seconds")
	wrongID, rightID, label := ID(crd.Name, wrong), ID(crd.Name, right), Label(right)
	settled := (&Record{}).Toward(crd, wrong, Alike)
	switching := settled.Toward(crd, right, Alike)
	otherEngine := &Record{State{"ferry-other", rightID, rightID, Settled}, map[string][]v1alpha1.Step{rightID: right}}
	full := settled
	for i := range mostPlans {
		full = full.Toward(crd, stepsIn(strings.Repeat("x", i)), Alike)
	}
	inPlace, mixed := State{label, rightID, rightID, Settled}, State{label + mixedSuffix, rightID, rightID, Settled}

	for reason, c := range map[string]struct {
		from     *Record
		crd      metav1.Object
		replicas Replicas
		want     State
		plans    int
	}{
		"a first record needs no path":           {&Record{}, crd, Alike, inPlace, 1},
		"a correction takes its own path":        {settled, crd, Alike, State{label, rightID, wrongID, Beginning}, 2},
		"nothing changes while it isn't known":   {settled, crd, Unsure, settled.State, 1},
		"a replica without paths gets none":      {settled, crd, Pathless, mixed, 0},
		"a rollback ends a switch":               {switching, crd, Pathless, mixed, 0},
		"the caches go again once all are alike": {&Record{State: mixed}, crd, Alike, inPlace, 1},
		"another engine changes only the label":  {otherEngine, crd, Alike, inPlace, 1},
		"and not before its replicas have gone":  {otherEngine, crd, Mixed, otherEngine.State, 1},
		"with no room, the caches still go":      {settled, crowded, Alike, inPlace, 0},
		"a record doesn't grow without end":      {full, crd, Alike, full.State, mostPlans},
	} {
		got := c.from.Toward(c.crd, right, c.replicas)
		if got.State != c.want || len(got.Steps) != c.plans {
			t.Errorf("%s: got %+v with %d plans, want %+v with %d", reason, got.State, len(got.Steps), c.want, c.plans)
		}
	}
}

func TestThePlainPathHasTheNewPlanBeforeTheCRDReturnsToIt(t *testing.T) {
	const overlap = time.Minute
	crd := &metav1.ObjectMeta{Name: "ks.example.com"}
	r := (&Record{}).Toward(crd, stepsIn("hours"), Alike).Toward(crd, stepsIn("seconds"), Alike)
	old, own := r.Plain, PlainPath+"/"+r.Current
	for i, want := range []struct {
		stood       time.Duration
		path, plain string
	}{
		{RenewAt, own, old},
		{overlap - 1, own, old}, {overlap, own, r.Current},
		{ReturnAfter - 1, own, r.Current}, {ReturnAfter, PlainPath, r.Current},
	} {
		r = r.After(want.stood, overlap)
		if r.Path() != want.path || r.Plain != want.plain || r.Steps[r.Plain] == nil {
			t.Fatalf("step %d gives %+v, want %+v", i, r.State, want)
		}
	}
}

// A later release must open this text, which a CRD holds.
func TestAStoredRecordOpensUnlessAnEarlierLeaderHasVoidedIt(t *testing.T) {
	const address = "https://ferry.example/convert"
	const text = `{"label":"ferry-1f481beef8bad0fb","current":"8cb0ecfdb33a88bc","plain":"8cb0ecfdb33a88bc","steps` +
		`":"H4sIAAAAAAAA/6pWskhOMkhNTktJMjZOtLBISlayiq5WSivKz1WyUiozVNJRKskHsYyUdJSKSnNSi5HliwtSk/USYWrAv` +
		`CQlHaWU0qLEksz8PJBYanJ+XkqxUm1sbWwtFyAAAP//GjFkmG4AAAA="}`
	crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "ks.example.com"}}
	id := ID(crd.Name, stepsIn("seconds"))
	crd.Annotations = map[string]string{RecordAnnotation: text, MarkAnnotation: "ferry " + address + "/" + id}
	crd.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{
		Strategy: apiextensionsv1.WebhookConverter,
		Webhook: &apiextensionsv1.WebhookConversion{
			ClientConfig: &apiextensionsv1.WebhookClientConfig{URL: new(address)},
		},
	}
	diff := cmp.Diff(stepsIn("seconds"), Read(crd, "ferry").Steps[id])
	if diff != "" {
		t.Errorf("the steps (-want +got):\n%s", diff)
	}
	crd.Annotations[MarkAnnotation] = "ferry " + address
	diff = cmp.Diff(&Record{}, Read(crd, "ferry"))
	if diff != "" {
		t.Errorf("the voided record (-want +got):\n%s", diff)
	}
}

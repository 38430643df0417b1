package scaffold

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/crdferry/ferry/internal/testing/schematest"
)

// printed returns the rules of each CRD in a short form, with ? for a todo.
func printed(t *testing.T, documents ...string) (lines []string) {
	short := strings.NewReplacer(`{"to":`, "+", `"from":`, "", `"to":`, "", `"`, "", "spec.", "", ",", " ",
		"{", "", "}", "", ".example.com", "")
	subjects := scaffolded(t, parse(t, []byte(strings.Join(documents, "---\n"))))
	converters(t, subjects) // they load once confirmed
	for _, s := range subjects {
		var rules []string
		for _, rule := range s.Doc.Spec.Steps[0].Rules {
			mark := strings.Repeat("?", min(1, len(rule.Todo)))
			rule.Todo = ""
			rules = append(rules, short.Replace(ruleKey(rule))+mark)
		}
		lines = append(lines, strings.Join(rules, "; "))
	}
	return lines
}

type draftCase struct{ v1, v2, want string }

func testDrafts(t *testing.T, cases map[string]draftCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			if got := printed(t, crdOf(c.v1, c.v2))[0]; got != c.want {
				t.Errorf("\n got %q\nwant %q", got, c.want)
			}
		})
	}
}

func TestAFieldIsNotLeftToItsNameAgainstTheEvidence(t *testing.T) {
	const (
		oldList = "conditions: L(O(type: S(), status: S(), reason: S(), message: S(), severity: S())O)"
		newList = "conditions: L(O(type: S(), status: S(), reason: S(), message: S(), observedGeneration: I())O)"
		oldText = "ready: I(Machines whose node has been created)"
		newText = "ready: I(Machines whose Ready condition is true)"
	)
	testDrafts(t, map[string]draftCase{
		"two lists cross over": {
			oldList + ", v2: O(" + newList + ")O", newList + ", deprecated: O(v1: O(" + oldList + ")O)O",
			"conditions deprecated.v1.conditions; v2.conditions conditions",
		},
		"by their shapes alone": {
			oldList + ", a: O(" + newList + ")O", newList + ", b: O(" + oldList + ")O",
			"a.conditions conditions; conditions b.conditions",
		},
		"by their descriptions alone": {
			oldText + ", a: O(" + newText + ")O", newText + ", b: O(" + oldText + ")O", "a.ready ready; ready b.ready",
		},
		"by the names of versions alone": {
			"ready: I(), v2: O(ready: I())O", "ready: I(), v1: O(ready: I())O", "ready v1.ready; v2.ready ready",
		},
		"they may as well not cross": {
			"ready: I(), a: O(ready: I())O, b: O()O", "ready: I(), a: O()O, b: O(ready: I())O", "a.ready b.ready?",
		},
		"a new field takes the name": {oldText, newText + ", b: O(" + oldText + ")O", "ready b.ready?; +ready?"},
		"and the old one has another": {
			oldText, newText + ", created: I(Machines whose node has been created)", "ready created?; +ready?",
		},
		"a namesake is new": {oldText, oldText + ", b: O(" + newText + ")O", "+b?"},
	})
}

func TestWhichFieldsArePaired(t *testing.T) {
	const limits = "limits: O(cpu: S(Most cores that pods get), memory: S(Most bytes that pods get), disk: S())O"
	const probe = "O(path: S(Path to access on the server), port: I(Number of the port to access))O"
	testDrafts(t, map[string]draftCase{
		"only a type in common": {"owner: S(), num: I()", "zone: S()", "num?; owner?; +zone?"},
		"the only change":       {"dir: S()", "path: S()", "dir path?"},
		"the only change, with another meaning": {
			"owner: S(Who pays for it)", "zone: S(Where machines run)", "owner?; +zone?",
		},
		"a name in the description": {
			"credentials: {type: object, description: References a Secret for the image registry, " +
				"properties: {name: S()}}",
			"pushSecret: S(The secret name for pushing an image), scan: O(enabled: B())O",
			"credentials pushSecret wrap:name?; +scan?",
		},
		"two descriptions nearly alike": {
			"login: S(References a Secret with credentials to access the repository)",
			"clone: S(References a Secret with credentials to access the repository), " +
				"pull: S(References a Secret with credentials to access the image)",
			"login clone?; +pull?",
		},
		"unrelated objects of one type": {
			"kept: " + probe + ", liveness: " + probe + ", num: I()", "kept: " + probe + ", startup: " + probe,
			"liveness startup?; num?",
		},
		"a field that many objects have": {
			"a: O(" + limits + ")O, b: O(" + limits + ")O, sso: O(k: S(), " + limits + ")O",
			"a: O(" + limits + ")O, b: O(" + limits + ")O, sso: O(k: S())O, updater: O(" + limits + ")O",
			"sso.limits?; +updater?",
		},
		"an enum of its own": {
			"policy: {type: string, enum: [a, b, c], description: Which machines to delete when downscaling}",
			"d: O(order: {type: string, enum: [a, b, c], description: Order of machines to delete})O", "policy d.order",
		},
		"an enum that grows": {"a: {type: string, enum: [p]}", "a: {type: string, enum: [p, q]}", "a a?"},
		"another tense":      {"enable: B()", "enabled: B()", "enable enabled"},
		"parents follow their fields": {
			"bundle: O(image: S(Reference to pull from a registry), prune: B(), a: I())O",
			"artifact: O(image: S(Reference to pull from a registry), prune: B(), b: S(), c: S())O",
			"bundle artifact; bundle.a?; +artifact.b?; +artifact.c?",
		},
		"all fields move up": {"inner: O(host: S(), zone: S())O", "host: S(), zone: S()", "inner spec"},
		"a namesake beside it": {
			"replicas: I(), scaler: O(replicas: I())O", "scaler: O(replicas: I())O",
			"replicas scaler.replicas alias:true?",
		},
	})
}

func TestTextsListsAndTrees(t *testing.T) {
	testDrafts(t, map[string]draftCase{
		"JSON":              {"c: S(Settings as JSON)", "c: O(a: S())O", "c c text:json?"},
		"nothing to wrap":   {"c: S()", "c: O(a: L(S()), b: M(S()))O", "c c text:yaml?"},
		"digits":            {"size: {type: string, pattern: '^[0-9]+$'}", "size: I()", "size size text:number"},
		"perhaps digits":    {"size: S()", "size: I()", "size size text:number?"},
		"a map in a field":  {"s: M(S())", "s: O(labels: M(S()))O", "s s wrap:labels?"},
		"at most one item":  {"zone: S()", "zones: {type: array, maxItems: 1, items: S()}", "zone zones list:first"},
		"perhaps all items": {"zone: S()", "zones: L(S())", "zone zones list:first?"},
		"below a list": {
			"disk: L(O(kind: S(), timeout: S(), a: S(), b: S(), c: S())O)",
			"disk: O(kind: S(), timeoutSeconds: I(), a: S(), b: S(), c: S(), fresh: B())O",
			"disk disk list:first; disk[*].timeout disk.timeoutSeconds duration:seconds; +disk.fresh?",
		},
		"every list becomes an object": {
			"a: L(O(b: L(O(c: L(O(x: S())O))O), all: L(O(x: S())O))O), d: L(O(x: S())O)",
			"a: O(b: O(c: O(x: S())O)O, all: L(O(x: S())O))O, d: O(x: S())O", "** ** list:first",
		},
		"a tree": {
			"route: O(routes: L(ANY), old: B())O", "route: O(routes: L(ANY))O",
			"route.old?; route.routes route.routes recur:route?",
		},
		"a tree with no rules": {"route: O(routes: L(ANY))O", "route: O(routes: L(ANY))O", ""},
	})
}

const (
	oldPart = "timeout: S(), host: S(), flag: B(), k: S(), l: S(), m: S(), o: S(), p: S(), q: S()"
	newPart = "timeoutSeconds: I(), hostSpec: S(), k: S(), l: S(), m: S(), o: S(), p: S(), q: S()"
)

func TestLikeRulesAreOne(t *testing.T) {
	testDrafts(t, map[string]draftCase{
		"a rule in two parents": {
			"a: O(timeout: S())O, b: L(O(timeout: S())O)", "a: O(timeoutSeconds: I())O, b: L(O(timeoutSeconds: I())O)",
			"**.timeout **.timeoutSeconds duration:seconds",
		},
		"a pattern would move a third": {
			"a: O(host: S())O, b: O(host: S())O, c: O(host: S(), hostSpec: S())O",
			"a: O(hostSpec: S())O, b: O(hostSpec: S())O, c: O(host: S(), hostSpec: S())O",
			"a.host a.hostSpec; b.host b.hostSpec",
		},
		"a question in two parents": {
			"a: O(uid: S(), k: S())O, b: O(uid: S(), k: S())O, uid: S()", "a: O(k: S())O, b: O(k: S())O, uid: S()",
			"**.uid?",
		},
		"a question on two enums": {
			"a: O(e: {type: string, enum: [p]})O, b: O(e: {type: string, enum: [p]})O",
			"a: O(e: {type: string, enum: [p, q]})O, b: O(e: {type: string, enum: [p, q]})O", "**.e **.e?",
		},
		"many new fields": {"k: S()", "k: S(), a: S(), b: I(), c: B(), d: S(), e: S()", "+**?"},
		"as many are gone": {
			"p: B(), q: B()", "a: S(), b: S(), c: S(), d: S(), e: S()", "p?; q?; +a?; +b?; +c?; +d?; +e?",
		},
		"two objects of one type": {
			"a: O(" + oldPart + ")O, b: O(" + oldPart + ")O", "a: O(" + newPart + ")O, b: O(" + newPart + ")O",
			"a a as:path:b; b.host b.hostSpec; b.timeout b.timeoutSeconds duration:seconds; b.flag?",
		},
	})
}

func TestOneCRDReusesAnother(t *testing.T) {
	part := crdOf(oldPart, newPart)
	holder := func(v1, v2 string) string {
		return strings.NewReplacer("ks.", "hs.", "kind: K, plural: ks", "kind: H, plural: hs").Replace(crdOf(v1, v2))
	}
	embedding := holder("num: I(), t: O("+oldPart+")O", "num: I(), t: O("+newPart+")O")
	const (
		guessed = "host hostSpec; timeout timeoutSeconds duration:seconds; flag?"
		written = `{apiVersion: crdferry.io/v1alpha1, kind: Conversion, metadata: {name: ks.example.com},
spec: {steps: [{from: v1, to: v2, rules: [{from: spec.**}, {to: spec.**}]}]}}
`
	)
	for name, c := range map[string]struct{ documents, want []string }{
		"the same fields":    {[]string{part, embedding}, []string{"t t as:crd:ks path:spec", guessed}},
		"the author's rules": {[]string{part, written, embedding}, []string{"t t as:crd:ks path:spec?", "**; +**"}},
		"no schema": {
			[]string{part, holder("kSpec: ANY", "kSpec: ANY")}, []string{"kSpec kSpec as:crd:ks path:spec?", guessed},
		},
	} {
		if diff := cmp.Diff(c.want, printed(t, c.documents...)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestAGroupsCommentNamesItsFields(t *testing.T) {
	crd := schematest.Parse(crdOf("k: S()", "k: S(), a: S(), b: I(), c: B(), d: S(), e: S()"))
	documents, _ := CompleteAll([]Subject{{CRD: crd}})
	want := []string{"nothing in v1 is clearly the same", "for spec.a, spec.b, spec.c, spec.d, spec.e"}
	if diff := cmp.Diff(want, documents[0].Options.Notes["spec/steps/0/rules/0"]); diff != "" {
		t.Error(diff)
	}
}

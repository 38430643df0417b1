package scaffold

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/testing/schematest"
	"github.com/crdferry/ferry/schemas"
)

// ready returns the rules that would load, a line each.
func ready(t *testing.T, crd *schemas.CRD) (rules []string) {
	for _, step := range withMissingSteps(crd, nil) {
		guesses, problems := Guesses(crd, step)
		if problems != nil {
			t.Fatal(problems.Err())
		}
		for _, guess := range guesses {
			text, _ := json.Marshal(guess.Rule)
			if guess.Evidence == "" || guess.Rule.Todo == "" && (guess.Rule.From == "" || guess.Rule.To == "") {
				t.Errorf("%s has no evidence, or quietly has no counterpart", text)
			} else if guess.Rule.Todo == "" {
				short := strings.NewReplacer(`"from":`, "", `"to":`, "", `"`, "", "spec.", "", ",", " ")
				rules = append(rules, short.Replace(string(text[1:len(text)-1])))
			}
			step.Rules = append(step.Rules, guess.Rule)
		}
		if again, _ := Guesses(crd, v1alpha1.Step{From: step.From, To: step.To, Rules: step.Rules}); again != nil {
			t.Errorf("a second run adds %+v", again)
		}
	}
	return rules
}

// Of the twelve renames and moves in these CRDs, it leaves to the author NodePool's kubelet and apiVersion, which need
// codecs.
func TestTheCorpus(t *testing.T) {
	for file, want := range map[string][]string{
		"certificate.yaml": {
			"organization subject.organizations",
			"keyAlgorithm privateKey.algorithm values:[{rsa RSA} {ecdsa ECDSA}]",
			"keyEncoding privateKey.encoding values:[{pkcs1 PKCS1} {pkcs8 PKCS8}]", "keySize privateKey.size",
			"emailSANs emailAddresses", "uriSANs uris",
		},
		"clusterqueue.yaml": {
			"admissionChecks admissionChecksStrategy.admissionChecks wrap:name alias:true", "cohort cohortName",
		},
		"nodepool.yaml":           {"disruption.expireAfter template.expireAfter"},
		"alertmanagerconfig.yaml": {"muteTimeIntervals timeIntervals"},
		"bgppeer.yaml":            nil,
		"cronjob.yaml":            nil,
	} {
		text, err := os.ReadFile(schematest.Corpus(t, file))
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, ready(t, schematest.Parse(string(text)))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", file, diff)
		}
	}
}

// crdOf returns one whose two versions have the fields of two short forms.
func crdOf(v1, v2 string) string {
	short := strings.NewReplacer(
		"S(", "{type: string, description: ", "I(", "{type: integer, description: ",
		"B(", "{type: boolean, description: ", "O(", "{type: object, properties: {", ")O", "}}",
		"L(", "{type: array, items: ", "M(", "{type: object, additionalProperties: ", ")", "}",
		"ANY", "{x-kubernetes-preserve-unknown-fields: true}")
	return schematest.CRD(short.Replace(v1), short.Replace(v2))
}

func TestWhatIsReadyAndWhatIsAsked(t *testing.T) {
	for name, c := range map[string]struct{ v1, v2, want string }{
		"by description": {
			"dir: S(Folder whose files are copied each night)", "path: S(Folder whose files are copied each night)",
			"dir path",
		},
		"by shape": {"a: O(host: S(), port: I(), user: S())O", "b: O(host: S(), port: I(), user: S())O", "a b"},
		"a prefix becomes a parent": {
			"tlsSecret: S(), tlsVerify: B()", "tls: O(secret: S(), verify: B())O",
			"tlsSecret tls.secret; tlsVerify tls.verify",
		},
		"a name becomes a ref": {"storeName: S()", "storeRef: O(name: S())O", "storeName storeRef wrap:name"},
		"inside a renamed list": {"hook: L(O(run: S(), timeout: S(), user: S())O)",
			"hooks: L(O(run: S(), timeoutMillis: I(), user: S())O)",
			"hook hooks; hook[*].timeout hooks[*].timeoutMillis duration:milliseconds"},
		"a list of pairs": {
			"env: L(O(name: S(), value: S())O)", "env: M(S())", "env env keyBy:name; env[*].value env[*]",
		},
		"a list of names": {"to: L(S())", "to: L(O(name: S(), weight: I())O)", "to to wrap:name"},
		"the items' enum": {
			"l: L({type: string, enum: [read-only]})", "l: L({type: string, enum: [ReadOnly]})",
			"l[*] l[*] values:[{read-only ReadOnly}]",
		},
		"another unit": {
			"timeoutSeconds: I(How long to wait for it)", "timeoutMillis: I(How long to wait for it)", "",
		},
		"a unit in the prose": {
			"size: I(Size of the disk in bytes)", "disk: O(size: I(Size of the disk in GiB))O", "",
		},
		"another unit in text": {"sizeMB: S(), cpu: S()", "sizeGB: S(), cpuPercent: S()", ""},
		"text that is a count": {"timeout: S(in minutes)", "timeoutSeconds: I()", ""},
		"a value and its name": {"password: S()", "passwordRef: O(name: S())O", ""},
		"a prefix of a value":  {"a: {type: string, enum: [Read]}", "a: {type: string, enum: [Ready]}", ""},
		"the other side":       {"source: O(host: S(), k: S())O", "source: O(k: S())O, destination: O(host: S())O", ""},
		"an opposite": {
			"disableCache: B(Whether results are served from memory)",
			"enableCache: B(Whether results are served from memory)", "",
		},
		"another bound":  {"minPods: I(Bound on the number of pods)", "maxPods: I(Bound on the number of pods)", ""},
		"two candidates": {"timeout: S()", "read: O(timeout: S())O, dial: O(timeout: S())O", ""},
		"a type's description": {
			"a: S(Selects a key of a secret), k: S(Selects a key of a secret)",
			"b: S(Selects a key of a secret), k: S(Selects a key of a secret)", "",
		},
		"a common name": {"old: O(name: S(), a: I())O", "fresh: O(name: S(), b: B())O", ""},
		"one name, other meanings": {
			"region: S(Where the bucket lives)", "ui: O(region: S(Part of screen that shows alerts))O", "",
		},
		"only a type in common": {"owner: S()", "zone: S()", ""},
		"a value that is gone":  {"a: {type: string, enum: [p, q]}", "a: {type: string, enum: [p, r]}", ""},
		"a deprecated field":    {"host: S(Deprecated; use hostName), hostName: S()", "hostName: S()", ""},
		"a free-form object": {
			"a: {type: object, x-kubernetes-preserve-unknown-fields: true}", "a: O(p: S())O", "a a",
		},
	} {
		got := strings.Join(ready(t, schematest.Parse(crdOf(c.v1, c.v2))), "; ")
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

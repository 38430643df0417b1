package offline

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/crdferry/ferry/internal/admission"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/config/manifest"
	"github.com/crdferry/ferry/internal/testing/schematest"
)

const policy = `
apiVersion: crdferry.io/v1alpha1
kind: Policy
metadata: {name: p}
spec:
  match: {group: example.com, version: v2, resource: widgets}
  mutations: [{path: spec.count, default: 3}]
  validations:
  - {path: spec.count, rule: self < 5, message: too many}
  - {rule: '!has(self.spec.tier)', message: no tiers, action: Warn}
  - {path: spec.parent, reference: {group: example.com, version: v2, resource: widgets, rule: referent.spec.count > 1}}
`

func widget(version, name, fields string) []byte {
	text, _ := yaml.YAMLToJSON(fmt.Appendf(nil,
		"{apiVersion: example.com/%s, kind: Widget, metadata: {name: %s}, %s}", version, name, fields))
	return text
}

func TestTry(t *testing.T) {
	documents, err := config.Load([]string{"../testdata/widgets.yaml", "-"}, strings.NewReader(policy))
	if err != nil {
		t.Fatal(err)
	}
	server := &Server{Decider: admission.Decider{Snapshot: documents.Compile()}}
	known, _ := manifest.Parse("", widget("v1", "known", "spec: {size: 2}"))
	server.Decider.Lookup = server.Files("default", known)
	for reason, c := range map[string]struct {
		write Write
		// stored is the spec and the status, and violations are each one's action, field, policy and message.
		stored     string
		violations []string
	}{
		"a create is mutated, and loses its status": {
			Write{Object: widget("v1", "w", "spec: {}, status: {phase: Done}")}, "{spec: {size: 3}, status: null}", nil,
		},
		"/status changes nothing else": {
			Write{
				Object: widget("v2", "w", "spec: {count: 2}, status: {phase: Done}"),
				Old:    widget("v1", "w", "spec: {size: 1}"), Subresource: "status",
			},
			"{spec: {count: 1}, status: {phase: Done}}", nil,
		},
		"it goes on after a refusal": {
			Write{Object: widget("v2", "w", "spec: {count: 9, sise: 1, tier: gold}")}, "",
			[]string{
				"Deny|spec.sise||unknown field",
				"Deny|spec.count|p|Invalid value: 9: too many",
				"Warn||p|Invalid value: no tiers",
			},
		},
		"a referent is read in the version asked for": {
			Write{Object: widget("v2", "w", "spec: {parent: known}")},
			"{spec: {parent: known, count: 3}, status: null}", nil,
		},
		"an unknown version": {
			Write{Object: widget("v9", "w", "spec: {}")}, "",
			[]string{`Deny|||widgets.example.com has no version "v9": it has v1, v2`},
		},
	} {
		c.write.Namespace = "default"
		verdict := server.Try(t.Context(), c.write)
		var got []string
		for _, v := range verdict.Problems {
			got = append(got, strings.Join([]string{string(v.Action), v.Field, v.Policy, v.Message}, "|"))
		}
		diff := cmp.Diff(c.violations, got)
		if c.stored != "" {
			stored := map[string]any{"spec": verdict.Object["spec"], "status": verdict.Object["status"]}
			diff += cmp.Diff(schematest.Decode[map[string]any](c.stored), stored)
		}
		if diff != "" || verdict.Allowed() != (c.stored != "") {
			t.Errorf("%s: allowed is %t (-want +got):\n%s", reason, verdict.Allowed(), diff)
		}
	}
}

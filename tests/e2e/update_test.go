package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
)

// applyCRD returns the warnings, too.
func applyCRD(text string, dryRun ...string) (string, error) {
	crd := parseObject(text)
	return warningsOf(func(c dynamic.Interface) error {
		_, err := c.Resource(crds).Apply(ctx, crd.GetName(), crd,
			metav1.ApplyOptions{FieldManager: "author", Force: true, DryRun: dryRun})
		return err
	})
}

const guardedCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: disks.GROUP}
spec:
  group: GROUP
  scope: Cluster
  names: {kind: Disk, plural: disks}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              size: {type: integer}
              unused: {type: string}
              note: {type: string, nullable: true}
              mounts: {type: array, items: {type: object, properties: {path: {type: string}, mode: {type: string}}}}
              rows: {x-kubernetes-preserve-unknown-fields: true, type: array, items: {type: object}}
              extra: {type: object, x-kubernetes-preserve-unknown-fields: true}
`

const thinVersion = `  - {name: v2, served: true, storage: false,
      schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object}}}}}
`

// change is an edit of a CRD's text, with what Ferry must say of it.
type change struct {
	replace          []string
	refusal, warning string
}

func tryChanges(t *testing.T, crd string, changes map[string]change) {
	for name, c := range changes {
		t.Run(name, func(t *testing.T) {
			changed := strings.NewReplacer(c.replace...).Replace(crd)
			equal(t, "whether the text changes", c.replace != nil, changed != crd)
			warned, err := applyCRD(changed, metav1.DryRunAll)
			if c.refusal != "" {
				check(t, refusal(err, c.refusal, "crdferry.io/allow-update="))
				return
			}
			check(t, err)
			if !strings.Contains(warned, c.warning) || c.warning == "" && warned != "" {
				t.Errorf("the warnings are %q, want %q", warned, c.warning)
			}
		})
	}
}

func TestTheGuardOnUpdates(t *testing.T) {
	group := newGroup()
	crd := strings.ReplaceAll(guardedCRD, "GROUP", group)
	r := install(t, crd)
	r.ferry = startAllowed(t, protection(allOf(group)), group)
	const free = "x-kubernetes-preserve-unknown-fields: true}\n"
	removeSize := []string{"size: {type: integer}", ""}
	tryChanges(t, crd, map[string]change{
		"anything, with no instances": {replace: append([]string{"served: true", "served: false"}, removeSize...)},
	})
	r.occupy()
	r.create("v1", "full",
		`{size: 1, note: null, mounts: [{path: /a}, {mode: ro}], rows: [{a: 1}], extra: {known: 1, other: {deep: 2}}}`)

	tryChanges(t, crd, map[string]change{
		"the same CRD":              {},
		"a new field":               {replace: []string{"unused:", "added: {type: string}\n              unused:"}},
		"a description and a bound": {replace: []string{"size: {", "size: {description: GiB, minimum: 0, "}},
		"a wider type": {
			replace: []string{"size: {type: integer}", "size: {x-kubernetes-int-or-string: true}"},
		},
		"removing what nobody holds": {replace: []string{"unused: {type: string}", ""}},
		"declaring what is held": {
			replace: []string{
				free,
				"properties: {known: {type: integer}, other: {type: object, properties: {deep: {type: integer}}}}}\n",
			},
		},
		"a new version": {replace: []string{free, free + thinVersion}},

		"a field removed": {
			replace: removeSize, refusal: "in v1, spec.size is removed, and full holds a value there",
		},
		"a field of an item removed": {
			replace: []string{", mode: {type: string}", ""}, refusal: "spec.mounts[*].mode is removed",
		},
		"pruning turned on": {
			replace: []string{free, "properties: {known: {type: integer}}}\n"},
			refusal: "spec.extra has its undeclared fields pruned",
		},
		"pruning turned on in a list": {
			replace: []string{"x-kubernetes-preserve-unknown-fields: true, type: array", "type: array"},
			refusal: "spec.rows has its undeclared fields pruned",
		},
		"pruning turned on a level down": {
			replace: []string{free, "additionalProperties: true}\n"},
			refusal: "spec.extra has its undeclared fields pruned",
		},
		"pruning turned on with no type": {
			replace: []string{"type: object, " + free, "properties: {other: {type: object}}, " + free},
			refusal: "spec.extra has its undeclared fields pruned",
		},
		"null no longer allowed": {
			replace: []string{", nullable: true", ""}, refusal: "spec.note can no longer be null",
		},
		"a type changed": {
			replace: []string{"size: {type: integer}", "size: {type: string}"},
			refusal: "spec.size changes type from integer to string",
		},
		"a free field given a type": {
			replace: []string{free, "properties: {known: {type: string}}, " + free},
			refusal: "spec.extra.known changes type",
		},
		"no version served": {
			replace: []string{"served: true", "served: false"}, refusal: "no version would be served",
		},
		"a thinner storage version with no converter": {
			replace: []string{
				"storage: true", "storage: false", free, free + strings.Replace(thinVersion, "false", "true", 1),
			},
			refusal: "in v2, spec.extra is removed",
		},
	})

	harmful := strings.NewReplacer(removeSize...).Replace(crd)
	_, refused := applyCRD(harmful)
	r.expect("v1", "full", "spec.size", "1")
	follow(t, refused)
	must(applyCRD(harmful))
	equal(t, "overrides", 1, r.decisions("crd-update", "overridden"))
	_, refused = applyCRD(strings.Replace(harmful, "served: true", "served: false", 1))
	check(t, refusal(refused, "no version would be served")) // the override was for one update
}

func TestTheGuardOnUpdatesOfAConvertedCRD(t *testing.T) {
	crd, documents := backup("conversion", "protection")
	r := serve(t, crd, documents, "v1")
	r.occupy()
	const versions, v3 = "  versions:\n", "  versions:\n  - {name: v3, served: true, storage: %t, " +
		"schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}\n"
	tryChanges(t, crd, map[string]change{
		"the same CRD": {},
		"a storage version that is reached": {
			replace: []string{"storage: true", "storage: false", "storage: false", "storage: true"},
		},
		"a field with no rule yet": {
			replace: []string{
				"keyName: {type: string}}}", "keyName: {type: string}}}\n              added: {type: string}",
			},
			warning: "spec.added",
		},
		"a version with no step yet": {
			replace: []string{versions, fmt.Sprintf(v3, false)}, warning: "no step reaches version v3",
		},
		"a storage version with no step": {
			replace: []string{"storage: true", "storage: false", versions, fmt.Sprintf(v3, true)},
			refusal: "no step of the Conversion reaches it from v2",
		},
	})
	toNone := toJSON(`{metadata: {annotations: {crdferry.io/release: "true"}}, spec: {conversion: {strategy: None}}}`)
	_, err := client.Resource(crds).Patch(ctx, r.name, "application/merge-patch+json", toNone, metav1.PatchOptions{})
	check(t, refusal(err, "conversion would be None, but v1 and v2 differ in [spec.encryption"))
}

func TestRealUpgradesPassSilently(t *testing.T) {
	const gateway, certManager = "sigs.k8s.io/gateway-api@", "github.com/cert-manager/cert-manager@"
	gatewayReleases := []string{gateway + "v1.4.1", gateway + "v1.5.1", gateway + "v1.6.3"}
	ferry := startFerry(t, protection(`crds: ["*.gateway.networking.k8s.io", "*.cert-manager.io"]`))
	for _, c := range []struct {
		releases   []string
		file, spec string
	}{
		{gatewayReleases, "config/crd/standard/gateway.networking.k8s.io_httproutes.yaml", `{hostnames: [example.com],
  parentRefs: [{name: g}], rules: [
{matches: [{path: {value: /a}, headers: [{name: h, value: v}]}],
  backendRefs: [{name: s, port: 80}], timeouts: {request: 5s},
filters: [{type: RequestHeaderModifier, requestHeaderModifier: {add: [{name: a, value: b}]}}]}]}`},
		{gatewayReleases, "config/crd/standard/gateway.networking.k8s.io_gateways.yaml",
			`{gatewayClassName: c, ` +
				`listeners: [{name: l, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: s}]}}]}`},
		{
			gatewayReleases,
			"config/crd/standard/gateway.networking.k8s.io_grpcroutes.yaml",
			`{rules: [{matches: [{method: {service: s, method: m}}]}]}`,
		},
		{[]string{certManager + "v1.21.0", certManager + "v1.21.3"}, "deploy/crds/cert-manager.io_certificates.yaml",
			`{secretName: s, issuerRef: {name: i}, dnsNames: [example.com], privateKey: {algorithm: ECDSA}}`},
	} {
		r := install(t, read(filepath.Join(moduleDir(c.releases[0]), c.file)))
		r.ferry = ferry
		before := r.create("v1", "a", c.spec)["spec"]
		eventually(t, func() error { return refusal(r.deleteCRD(metav1.DryRunAll), "1 instance") })
		for _, release := range c.releases[1:] {
			generation := at(r.definition(), "metadata.generation")
			calls := r.series(`ferry_requests_total{code="200",route="/validate"}`)
			warned, err := applyCRD(read(filepath.Join(moduleDir(release), c.file)))
			check(t, err)
			equal(t, "the warnings on "+c.file+" of "+release, "", warned)
			changed := generation != at(r.definition(), "metadata.generation")
			judged := calls < r.series(`ferry_requests_total{code="200",route="/validate"}`)
			equal(t, "that the spec changed, and Ferry judged it", []bool{true, true}, []bool{changed, judged})
		}
		equal(t, "the instance", before, r.get("v1", "a")["spec"])
		check(t, r.in("v1").Delete(ctx, "a", metav1.DeleteOptions{}))
	}
}

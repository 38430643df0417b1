package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"github.com/crdferry/ferry/tests/controlplane"
)

var clusterRoles = schema.GroupVersionResource{
	Group: "rbac.authorization.k8s.io", Version: "v1", Resource: "clusterroles",
}

// A way installs a CRD, and returns what deletes it.
type way func(t *testing.T, ferry *controlplane.Ferry, crd string) (r *resource, remove func() error)

func directly(remove func(*resource) error) way {
	return func(t *testing.T, _ *controlplane.Ferry, crd string) (*resource, func() error) {
		r := install(t, crd)
		return r, func() error { return remove(r) }
	}
}

// byItsOwner is how a package manager's CRDs were erased in the field.
func byItsOwner(t *testing.T, ferry *controlplane.Ferry, crd string) (*resource, func() error) {
	r := install(t, crd)
	owner := mustCreate(clusterRoles,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: `+r.name+`}}`)
	r.patchCRD(
		fmt.Sprintf(
			`metadata: {ownerReferences: [{apiVersion: rbac.authorization.k8s.io/v1, `+
				`kind: ClusterRole, name: %s, uid: %s}]}`, r.name, owner.GetUID()))
	return r, func() (refused error) {
		if client.Resource(clusterRoles).Delete(ctx, r.name, metav1.DeleteOptions{}) != nil {
			return nil // the owner is gone already, and the collector retries by itself
		}
		eventually(t, func() error {
			for line := range strings.Lines(ferry.Log()) {
				if strings.Contains(line, r.name) && strings.Contains(line, "generic-garbage-collector") {
					refused = errors.New(line)
					return nil
				}
			}
			return errors.New("the garbage collector hasn't been refused")
		})
		return refused
	}
}

func helmChart(t *testing.T, crd string) (chart, release string) {
	chart, release = t.TempDir(), fmt.Sprint("r", serial.Add(1))
	check(t, os.Mkdir(filepath.Join(chart, "templates"), 0o700))
	check(t, os.WriteFile(filepath.Join(chart, "Chart.yaml"),
		[]byte("{apiVersion: v2, name: operator, version: 1.0.0}"), 0o600))
	// In block style, as Helm would take }} for a template's.
	check(t, os.WriteFile(filepath.Join(chart, "templates", "crd.yaml"), must(yaml.Marshal(parse(crd))), 0o600))
	check(t, helm("install", release, chart))
	return chart, release
}

func byHelmUninstall(t *testing.T, _ *controlplane.Ferry, crd string) (*resource, func() error) {
	_, release := helmChart(t, crd)
	return install(t, crd), func() error { return helm("uninstall", release) }
}

func TestEveryWayToDelete(t *testing.T) {
	group := newGroup()
	ferry := startFerry(t, protection(allOf(group))) // so every type arrives after it, each at its own time
	for name, way := range map[string]way{
		"a DELETE": directly(func(r *resource) error { return r.deleteCRD() }),
		"a collection delete": directly(func(r *resource) error {
			return client.Resource(crds).DeleteCollection(ctx, metav1.DeleteOptions{},
				metav1.ListOptions{FieldSelector: "metadata.name=" + r.name})
		}),
		"a dry run first": directly(func(r *resource) error {
			if err := r.deleteCRD(metav1.DryRunAll); err != nil {
				return err
			}
			return r.deleteCRD()
		}),
		"the garbage collector": byItsOwner,
		"helm uninstall":        byHelmUninstall,
	} {
		for _, scope := range []string{"Namespaced", "Cluster"} {
			for _, ending := range []string{"no instance", "the annotation"} {
				t.Run(name+", "+scope+", "+ending, func(t *testing.T) {
					r, remove := way(t, ferry, simpleCRD(group, fmt.Sprint("t", serial.Add(1), "s"), scope))
					r.occupy()
					before, refusals := r.get("v1", "a"), strings.Count(ferry.Log(), r.name+" still has 1 instance")
					if remove() == nil || strings.Count(ferry.Log(), r.name+" still has 1 instance") == refusals {
						t.Fatal("the deletion wasn't refused")
					}
					equal(t, "the instance", before, r.get("v1", "a"))
					equal(t, "the deletionTimestamp", nil, at(r.definition(), "metadata.deletionTimestamp"))

					if ending == "no instance" {
						check(t, r.in("v1").Delete(ctx, "a", metav1.DeleteOptions{}))
					} else {
						follow(t, r.deleteCRD())
					}
					check(t, remove())
					r.awaitGone()
				})
			}
		}
	}
}

func TestAHelmUpgradeThatDropsTheCRDLeavesItsInstances(t *testing.T) {
	group := newGroup()
	ferry := startFerry(t, protection(allOf(group)))
	crd := simpleCRD(group, "clusters", "Namespaced")
	chart, release := helmChart(t, crd)
	r := install(t, crd)
	r.occupy()
	check(t, os.Remove(filepath.Join(chart, "templates", "crd.yaml")))
	_ = helm("upgrade", release, chart) // whether Helm reports the refusal is its own affair
	check(t, refusal(errors.New(ferry.Log()), `"dryRun":false`, "1 instance (default/a)"))
	equal(t, "instances", 1, r.count())
}

func TestARefusalCountsAndNamesInstances(t *testing.T) {
	crd, documents := backup("conversion", "protection")
	r := serve(t, crd, documents, "v1")
	r.occupy()
	for i := range 11 {
		r.create("v2", fmt.Sprint("b", i), `{}`)
	}
	r.patch("v2", "a", `metadata: {finalizers: [example.com/hold]}`)
	check(t, refusal(r.deleteCRD(), "12 instances (default/a, default/b0, ", "and 7 more"))
	r.patchCRD(`metadata: {annotations: {crdferry.io/allow-delete: "true"}}`)
	check(t, refusal(r.deleteCRD(), "12 instances"))

	check(t, r.in("v2").DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}))
	check(t, refusal(r.deleteCRD(), "1 instance (default/a)")) // it is terminating
	r.patch("v2", "a", `metadata: {finalizers: null}`)
	check(t, r.deleteCRD())
}

func TestNotKnowingIsARefusal(t *testing.T) {
	group, forbidden := newGroup(), newGroup()
	unserved := install(t,
		strings.Replace(simpleCRD(group, "unserveds", "Cluster"), "served: true", "served: false", 1))
	secret := install(t, simpleCRD(forbidden, "secrets", "Cluster"))
	stuck := install(t, simpleCRD(group, "stucks", "Cluster"))
	stuck.create("v1", "a", `{}`)
	dead := slowWebhook(t, nil)
	dead.server.Close()
	const schema = "schema: {openAPIV3Schema: {type: object}}"
	stuck.patchCRD(`spec: {versions: [{name: v1, served: false, storage: true, ` +
		schema + `}, {name: v2, served: true, storage: false, ` + schema + `}],
conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: "` +
		dead.server.URL + `"}}}}`)

	startAllowed(t, protection(`crds: ["*.`+group+`", "*.`+forbidden+`"], timeoutSeconds: 2`), group)
	eventually(t, func() error {
		return refusal(unserved.deleteCRD(metav1.DryRunAll), "can't tell", "no version of it is served")
	})
	check(t, refusal(secret.deleteCRD(), "can't tell", "is forbidden"))
	refused := stuck.deleteCRD()
	check(t, refusal(refused, "can't tell", "conversion webhook"))
	follow(t, refused)
	check(t, stuck.deleteCRD())
}

func TestOnlyChosenCRDsReachFerry(t *testing.T) {
	group := newGroup()
	types := map[string]*resource{}
	for plural, labels := range map[string]string{
		"names": "{}", "globs": "{}", "globexcepteds": "{}", "labels": "{guard: " + group + ", tier: gold}",
		"otherlabels":    "{guard: " + group + ", tier: tin}",
		"labelexcepteds": "{guard: " + group + "}",
		"others":         "{}",
		"optionals":      "{}",
	} {
		types[plural] = install(t, simpleCRD(group, plural, "Cluster"))
		types[plural].patchCRD("metadata: {labels: " + labels + "}")
		types[plural].create("v1", "a", `{}`)
	}
	ferry := startFerry(t,
		protection(fmt.Sprintf(`crds: [names.%[1]s, "glob*.%[1]s"], exclude: ["*excepteds.*"]`, group))+
			protection(fmt.Sprintf(`exclude: [labelexcepteds.%[1]s], selector: {matchLabels: {guard: %[1]s},
matchExpressions: [{key: tier, operator: NotIn, values: [tin]}, {key: absent, operator: DoesNotExist}]}`, group))+
			protection(fmt.Sprintf(`failurePolicy: Ignore, crds: [optionals.%[1]s, names.%[1]s]`, group)))
	eventually(t, func() error { return refusal(types["names"].deleteCRD(metav1.DryRunAll), "1 instance") })

	for _, want := range []string{"1 instance", "failed calling webhook"} {
		for plural, r := range types {
			err := r.deleteCRD(metav1.DryRunAll)
			chosen := slices.Contains([]string{"names", "globs", "labels"}, plural)
			if chosen || plural == "optionals" && want == "1 instance" {
				check(t, refusal(err, want))
			} else {
				check(t, err)
			}
		}
		check(t, ferry.Stop())
	}
}

func TestModesAreCountedLoggedAndAudited(t *testing.T) {
	group := newGroup()
	var documents string
	for _, action := range []string{"Deny", "Warn", "Audit"} {
		documents += protection(fmt.Sprintf(`crds: ["%s*.%s"], action: %s`, strings.ToLower(action), group, action))
	}
	ferry := startFerry(t, documents+protection(`action: Audit, `+allOf(group))) // the strictest wins
	for _, c := range []struct {
		plural, outcome string
		allowed, warned bool
	}{
		{"denys", "refused", false, false},
		{"warns", "warned", true, true},
		{"audits", "audited", true, false},
		{"denyothers", "overridden", true, false},
	} {
		r := install(t, simpleCRD(group, c.plural, "Cluster"))
		r.ferry = ferry
		r.create("v1", "a", `{}`)
		if c.outcome == "overridden" {
			r.patchCRD(`metadata: {annotations: {crdferry.io/allow-delete: ` + r.name + `}}`)
		}
		warned, err := warningsOf(func(c dynamic.Interface) error {
			return c.Resource(crds).Delete(ctx, r.name, metav1.DeleteOptions{})
		})
		equal(t, c.outcome+": allowed, warned and counted", []any{c.allowed, c.warned, 1},
			[]any{err == nil, strings.Contains(warned, "1 instance (a)"), r.decisions("crd-delete", c.outcome)})
		check(t, refusal(errors.New(ferry.Log()),
			fmt.Sprintf(`"outcome":%q,"subject":%q,"user":"admin"`, c.outcome, r.name)))
		eventually(t, func() error {
			for line := range strings.Lines(read(plane.AuditLog)) {
				hasOutcome := strings.Contains(line, `"crds.protection.crdferry.io/outcome":"`+c.outcome)
				if hasOutcome && strings.Contains(line, r.name) {
					return nil
				}
			}
			return errors.New("the audit log doesn't say " + c.outcome)
		})
	}
}

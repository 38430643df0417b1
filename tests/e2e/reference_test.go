package e2e

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"k8s.io/client-go/kubernetes"
)

// withStores returns apps and the stores that they refer to. STORES in the spec is that resource.
func withStores(t *testing.T, spec string) (*apps, *resource) {
	a, stores, policy := installStores(t, spec)
	a.enforce(policy)
	return a, stores
}

func installStores(t *testing.T, spec string) (_ *apps, _ *resource, policy string) {
	a := installApps(t)
	stores := install(t, simpleCRD(a.group, "stores", "Namespaced"))
	return a, stores, a.policy("v2", "",
		strings.ReplaceAll(spec, "STORES", "group: "+a.group+", version: v1, resource: stores"))
}

func TestReferences(t *testing.T) {
	allow(t, "apps")
	a, stores := withStores(t, `validations: [
{path: spec.storeName, reference: {STORES, rule: referent.spec.open, message: is closed,
  then: [{version: v1, resource: secrets, name: 'referent.spec.?secret.orValue("")'}]}},
{path: spec.peerRef, reference: {}},
{path: 'metadata.annotations["example.org/mirrors"]', reference: {STORES, separator: ",",
  rule: 'referents.map(s, int(s.spec.size)).sum() <= 10', message: too large together}},
{path: metadata.name, when: has(object.spec.managedBy), reference: {STORES}},
{path: spec.ports, reference: {STORES, name: 'self.map(p, "for-" + p.name)'}}]`)
	stores.create("v1", "open", `{open: true, size: 6}`)
	stores.create("v1", "closed", `{open: false, size: 6}`)
	stores.create("v1", "keyed", `{open: true, secret: absent}`)
	stores.create("v1", "for-a", `{}`)
	for spec, want := range map[string]string{
		`store: open`:      "",
		`store: closed`:    "is closed",
		`store: absent`:    "default/absent does not exist",
		`store: keyed`:     "secrets default/absent does not exist",
		`store: "../open"`: "does not exist", `store: "open?x"`: "does not exist",
		`peer: {apiVersion: v1, kind: Namespace, name: default}`: "",
		`peer: {apiVersion: apps/v1, kind: Deployment, name: a}`: "deployments.apps default/a does not exist",
		`peer: {apiVersion: v1, kind: Nothing, name: a}`: "could not be looked up: " +
			"the cluster serves no Nothing",
		`owner: me`:                         "default/dry does not exist",
		`listeners: [{name: a}]`:            "",
		`listeners: [{name: a}, {name: b}]`: "default/for-b does not exist",
	} {
		if err := a.tryDry("v1", "{"+spec+"}"); want == "" {
			check(t, err)
		} else {
			check(t, refusal(err, want))
		}
	}
	check(t, refusal(a.within(newNamespace(t, "")).tryDry("v1", `{store: open}`), "/open does not exist"))
	check(t, a.tryCreateWhole("v1",
		`{metadata: {name: open, annotations: {example.org/mirrors: closed}}, spec: {owner: me}}`))
	check(t, refusal(a.tryPatch("v1", "open", `metadata: {annotations: {example.org/mirrors: "open, closed"}}`),
		"too large together"))
}

func TestRestrictNeverWedgesANamespace(t *testing.T) {
	a, stores := withStores(t, `validations: [{path: spec.storeName, reference: {STORES, onDelete: Restrict}}]`)
	namespace := newNamespace(t, "")
	r, s := a.within(namespace), stores.within(namespace)
	stores.create("v1", "s", `{}`)
	s.create("v1", "s", `{}`)
	check(t, r.tryCreateWhole("v1", `{metadata: {name: a, finalizers: [example.org/hold]}, spec: {store: s}}`))
	check(t, refusal(s.tryDelete("v1", "s"), "still referred to by "+a.name+" ("+namespace+"/a)"))
	check(t, stores.tryDelete("v1", "s"))

	check(t, r.deleteNamespace())
	awaitGone(t, s.in("v1"), "s") // while its referrer is still there
	r.patch("v1", "a", `metadata: {finalizers: null}`)
	awaitGone(t, client.Resource(namespaces), namespace)
}

func TestAFailedLookupIsARefusalWithItsCause(t *testing.T) {
	a, stores, policy := installStores(t,
		`validations: [{path: spec.storeName, reference: {STORES, optional: true, onDelete: Restrict}}]`)
	startAllowed(t, a.conversion+policy)
	stores.create("v1", "s", `{}`)
	check(t, refusal(a.tryDry("v1", `{store: s}`), "could not be looked up", "forbidden"))
	check(t, refusal(stores.tryDelete("v1", "s"), "can't tell whether", "forbidden"))
}

func TestMessagesShowNothingThatTheUserMayNotRead(t *testing.T) {
	a, stores := withStores(t, `validations: [{path: spec.storeName, reference: {STORES, onDelete: Restrict,
  rule: '!has(referent.spec.why)', message: is closed, messageExpression: '"closed for " + string(referent.spec.why)',
  then: [{STORES, name: 'referent.spec.?next.orValue("")'}]}}]`)
	stores.create("v1", "closed", `{why: confidential}`)
	stores.create("v1", "chained", `{next: confidential}`)
	stores.create("v1", "used", `{}`)
	a.create("v1", "confidential", `{store: used}`)
	grant(t, a.group, fmt.Sprintf(`{apiGroups: [%s], resources: ["*"], verbs: [create, delete]}`, a.group))
	eventually(t, func() error { return a.as(a.group, "none").tryDry("v1", `{}`) })
	for want, try := range map[string]func(a, stores *resource) error{
		"closed":            func(a, _ *resource) error { return a.tryDry("v1", `{store: closed}`) },
		"does not exist":    func(a, _ *resource) error { return a.tryDry("v1", `{store: chained}`) },
		"still referred to": func(_, stores *resource) error { return stores.tryDelete("v1", "used") },
	} {
		check(t, refusal(try(a.resource, stores), want, "confidential"))
		err := try(a.as(a.group, "none"), stores.as(a.group, "none"))
		if refusal(err, want) != nil || strings.Contains(err.Error(), "confidential") {
			t.Errorf("want %q and no secret, got %v", want, err)
		}
	}
}

// gets counts the API server's answers to reads of one object of r.
func (r *resource) gets() (n int) {
	metrics := must(kubernetes.NewForConfigOrDie(plane.Config).RESTClient().Get().AbsPath("/metrics").DoRaw(ctx))
	for _, match := range regexp.MustCompile(`apiserver_request_total\{.*group="`+r.group+
		`",resource="`+r.plural+`".*verb="GET".* (\d+)`).FindAllSubmatch(metrics, -1) {
		n += must(strconv.Atoi(string(match[1])))
	}
	return n
}

func TestACachedReferenceCostsNoCall(t *testing.T) {
	a, stores := withStores(t,
		`validations: [{path: spec.storeName, reference: {STORES, rule: referent.spec.open, message: is closed}}]`)
	refers := func() error { return a.tryDry("v1", `{store: s}`) }
	stores.create("v1", "s", `{open: true}`)
	eventually(t, func() error {
		before := stores.gets()
		for range 50 {
			check(t, refers())
		}
		if before == 0 || stores.gets() != before {
			return errors.New("50 writes looked their referent up")
		}
		return nil
	})
	// What a write has just made true holds at once, and what it has made false as soon as the watch shows it.
	for range 5 {
		stores.patch("v1", "s", `spec: {open: false}`)
		eventually(t, func() error { return refusal(refers(), "is closed") })
		stores.patch("v1", "s", `spec: {open: true}`)
		check(t, refers())
	}
	check(t, stores.tryDelete("v1", "s"))
	eventually(t, func() error { return refusal(refers(), "does not exist") })
}

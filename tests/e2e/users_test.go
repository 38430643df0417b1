package e2e

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

// What the tests of policies share.

var dryRun = []string{metav1.DryRunAll}

// policy returns a document for a version of r, with the rest of its match and of its spec in flow style.
func (r *resource) policy(version, match, spec string) string {
	return fmt.Sprintf("\n---\n{apiVersion: crdferry.io/v1alpha1, kind: Policy, "+
		"metadata: {name: p%d}, spec: {match: {group: %s, version: %s, resource: %s, %s},\n%s}}\n",
		serial.Add(1), r.group, version, r.plural, match, spec)
}

// grant gives a user the rules of a ClusterRole.
func grant(t testing.TB, user, rules string) {
	name := fmt.Sprint("role-", serial.Add(1))
	create := func(resource schema.GroupVersionResource, kind, rest string) {
		mustCreate(resource,
			fmt.Sprintf("{apiVersion: rbac.authorization.k8s.io/v1, kind: %s, metadata: {name: %s}, %s}",
				kind, name, rest))
		t.Cleanup(func() { _ = client.Resource(resource).Delete(ctx, name, metav1.DeleteOptions{}) })
	}
	marker := "{apiGroups: [" + name + "], resources: [markers], verbs: [get]}" // a right that only this role gives
	create(clusterRoles, "ClusterRole", "rules: ["+marker+", "+rules+"]")
	create(clusterRoles.GroupVersion().WithResource("clusterrolebindings"), "ClusterRoleBinding",
		fmt.Sprintf("roleRef: {kind: ClusterRole, name: %s}, subjects: [{kind: User, name: %q}]", name, user))

	reviews := schema.GroupVersionResource{
		Group: "authorization.k8s.io", Version: "v1", Resource: "subjectaccessreviews",
	}
	review := fmt.Sprintf(`{apiVersion: authorization.k8s.io/v1, kind: SubjectAccessReview,
spec: {user: %q, resourceAttributes: {group: %s, resource: markers, verb: get}}}`, user, name)
	eventually(t, func() error {
		return differs("whether the user has the role", true, at(mustCreate(reviews, review).Object, "status.allowed"))
	})
}

// as returns r as a user sees it. With no groups, that is an administrator of that name.
func (r *resource) as(user string, groups ...string) *resource {
	config, own := rest.CopyConfig(plane.Config), *r
	config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: groups}
	if groups == nil {
		config.Impersonate.Groups = []string{"system:masters"}
	}
	own.client = dynamic.NewForConfigOrDie(config)
	return &own
}

// warnings returns those of the calls.
func (r *resource) warnings(calls func(r *resource) error) string {
	r.t.Helper()
	text, err := warningsOf(func(c dynamic.Interface) error {
		own := *r
		own.client = c
		return calls(&own)
	})
	check(r.t, err)
	return text
}

func (r *resource) tryDry(version, spec string) error {
	_, err := r.in(version).Create(ctx, r.object(version, "dry", spec), metav1.CreateOptions{DryRun: dryRun})
	return err
}

// tryCreateWhole takes the YAML of all but the apiVersion and the kind.
func (r *resource) tryCreateWhole(version, text string) error {
	o := parseObject(text)
	o.SetGroupVersionKind(schema.GroupVersionKind{Group: r.group, Version: version, Kind: r.kind})
	_, err := r.in(version).Create(ctx, o, metav1.CreateOptions{FieldValidation: "Strict"})
	return err
}

func (r *resource) tryDelete(version, name string, dryRun ...string) error {
	return r.in(version).Delete(ctx, name, metav1.DeleteOptions{DryRun: dryRun})
}

// tryReplace writes an object back after an edit.
func (r *resource) tryReplace(version, name string, edit func(*unstructured.Unstructured)) error {
	o := &unstructured.Unstructured{Object: r.get(version, name)}
	edit(o)
	_, err := r.in(version).Update(ctx, o, metav1.UpdateOptions{})
	return err
}

func builtIn(t testing.TB, kind, plural, namespace string) *resource {
	return &resource{t: t, name: plural, kind: kind, plural: plural, namespace: namespace}
}

func newNamespace(t testing.TB, labels string) string {
	name := fmt.Sprint("n", serial.Add(1))
	check(t, builtIn(t, "Namespace", "namespaces", "").tryCreateWhole("v1",
		"metadata: {name: "+name+", labels: {"+labels+"}}"))
	return name
}

func (r *resource) within(namespace string) *resource {
	own := *r
	own.namespace = namespace
	return &own
}

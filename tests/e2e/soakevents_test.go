package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// What happens to the CRD and its rules during TestSoak, and the writers whose values a corrected rule could change.

var jobVersions = []string{"v1", "v2", "v3"}

// serving holds the versions that clients may use.
type serving struct {
	mutex    sync.RWMutex
	versions []string
}

func (s *serving) during(requests func(versions []string) error) error {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	return requests(s.versions)
}

func (s *serving) set(versions []string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.versions = versions
}

// without moves the clients off a version, and then replaces the CRD by a source that doesn't serve it.
func (s *serving) without(r *resource, crd, version string) {
	s.set(slices.DeleteFunc(slices.Clone(jobVersions), func(v string) bool { return v == version }))
	r.replaceCRD(strings.Replace(crd, version+"\n    served: true", version+"\n    served: false", 1))
	r.awaitServed(version, false)
}

func (s *serving) all(r *resource, crd string) {
	r.replaceCRD(crd)
	for _, version := range jobVersions {
		r.awaitServed(version, true)
	}
	s.set(jobVersions)
}

// replaceCRD tries again only where Ferry has written the CRD between kubectl's read and its write.
func (r *resource) replaceCRD(source string) {
	r.t.Helper()
	path := writeTemp(r.t, source)
	err := command(plane.Kubectl, "replace", "-f", path)
	for refusal(err, "the object has been modified") == nil {
		err = command(plane.Kubectl, "replace", "-f", path)
	}
	check(r.t, err)
}

// correctDelay changes the unit of the hooks' delays, and returns once the API server converts by that.
func correctDelay(r *resource, conversion, unit string) {
	r.t.Helper()
	const rule = `delaySeconds", duration: `
	check(r.t, applyDocuments(strings.Replace(conversion, rule+"seconds", rule+unit, 1)))
	eventually(r.t, func() error {
		got, err := r.in("v1").Get(ctx, "labelled-0-0", metav1.GetOptions{})
		if err != nil {
			return err
		}
		want := []any{object{"name": "h", "delay": ninety[unit]}}
		return differs("the hooks in v1", any(want), at(got.Object, "spec.hooks"))
	})
}

// labeller patches only labels, through every version. Its objects have a manager in each.
type labeller struct {
	*resource
	prefix string
	steps  int
}

// labelled is coprime with the numbers of versions, so that each object meets each.
const labelled = 7

func newLabeller(r *resource, prefix string) *labeller {
	for i := range labelled {
		name := fmt.Sprint(prefix, "-", i)
		r.apply("through-v2", "v2", name, `{hooks: {h: {delaySeconds: 90}}}`)
		r.apply("through-v1", "v1", name, `{legacyFlags: {a: b}}`)
		r.apply("through-v3", "v3", name, `{tuning: {quiet: true}}`)
	}
	return &labeller{resource: r, prefix: prefix}
}

func (l *labeller) step(versions []string) error {
	l.steps++
	name, through := fmt.Sprint(l.prefix, "-", l.steps%labelled), versions[l.steps%len(versions)]
	failures := l.tryPatch(through, name, fmt.Sprintf(`metadata: {labels: {step: "%d"}}`, l.steps))
	for _, version := range versions {
		got, err := l.in(version).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		applied := 0
		for _, entry := range got.GetManagedFields() {
			if entry.Operation == metav1.ManagedFieldsOperationApply {
				applied++
			}
		}
		want := map[string]view{
			"v1": {"spec.legacyFlags", `{a: b}`},
			"v2": {"spec.hooks", `{h: {delaySeconds: 90}}`},
			"v3": {"spec.tuning", `{quiet: true}`},
		}[version]
		what := fmt.Sprintf("%s in %s, after a label through %s", name, version, through)
		failures = errors.Join(failures, differs(what, any(parse(want.format)), at(got.Object, want.path)),
			differs("the managers of "+what, len(jobVersions), applied))
	}
	return failures
}

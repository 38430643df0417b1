package e2e

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/crdferry/ferry/tests/controlplane"
)

var fullRollouts = flag.Bool("rollouts.full", false,
	"run TestNoRequestFails... at its full length, with the chart's own shutdown delay")

// servedByTwo returns the Backups, under a Conversion and a Policy, and two replicas.
func servedByTwo(t *testing.T, args ...string) (r *resource, documents string, pods []*controlplane.Ferry) {
	crd, documents := backup("conversion", "policy")
	r = install(t, crd)
	useShared(t, documents)
	r.ferry = startPod(t, shared, args...)
	awaitDocuments(t)
	r.awaitConversion("v1")
	return r, documents, []*controlplane.Ferry{r.ferry, startPod(t, shared, args...)}
}

// Field reports: openchoreo 3723, kubernetes 127335 and 136919, cluster-api 10522.
func TestNoRequestFailsInRolloutsRotationsAndChangesOfRules(t *testing.T) {
	restarts, certificates, cas, changes, args := 2, 1, 1, 4, []string{"--cert-overlap=10s", gently}
	if *fullRollouts {
		restarts, certificates, cas, changes, args = 20, 5, 3, 20, args[:1]
	}
	r, documents, pods := servedByTwo(t, args...)
	l := startLoad(r)
	for range restarts {
		for i, old := range pods {
			pods[i] = startPod(t, shared, args...)
			check(t, old.Stop())
		}
	}
	for range certificates {
		rotate(t, "certificate", pods)
	}
	for range cas {
		rotate(t, "ca", pods)
		eventually(t, func() error { return r.trustsOneCA() })
	}
	for i := range changes {
		changed := strings.Replace(documents, "a year at most", fmt.Sprint("a year, says rule ", i), 1)
		if i%2 == 0 { // so that the plan and the webhooks change too
			changed = strings.NewReplacer("keep: false", "keep: true",
				"  mutations:", "  timeoutSeconds: 20\n  mutations:").Replace(changed)
		}
		check(t, applyDocuments(changed))
		awaitDocuments(t)
		eventually(t, func() error {
			return refusal(r.tryDry("v1", `{retentionDays: 999}`), fmt.Sprint("says rule ", i))
		})
	}
	l.expectNoFailure()
}

func TestEverythingRecoversFromCrashes(t *testing.T) {
	r, documents, pods := servedByTwo(t, quickly)
	l := startLoad(r)
	for i, pod := range pods { // one of them leads
		pod.Kill()
		l.awaitSteady()
		check(t, applyDocuments(strings.Replace(documents, "<= 365", fmt.Sprint("<= ", 300+i), 1)))
		awaitDocuments(t)
		check(t, pod.Start())
	}
	check(t, plane.RestartAPIServer())
	l.awaitSteady()
	eventually(t, func() error { return applyDocuments(strings.Replace(documents, "<= 365", "<= 100", 1)) })
	awaitDocuments(t)
	eventually(t, func() error { return refusal(r.tryDry("v1", `{retentionDays: 101}`), "a year at most") })
	l.expectNothingLost()
}

// Field report: controller-runtime 1685.
func TestAReplicaGetsReadyWhileItsTypeCantBeRead(t *testing.T) {
	crd, documents := backup("conversion", "protection")
	r := install(t, crd)
	r.ferry = startFerry(t,
		documents+r.policy("v1", "",
			`validations: [{path: spec.image, reference: {group: `+r.group+`, version: v1, resource: backups}}]`))
	r.create("v1", "a", `{}`)
	check(t, r.ferry.Stop())
	check(t, refusal(r.tryDry("v1", `{}`)))
	check(t, r.ferry.Start())
	eventually(t, func() error { return r.tryDry("v1", `{image: a}`) })
}

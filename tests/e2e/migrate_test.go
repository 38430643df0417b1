package e2e

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdferry/ferry/internal/command/cli"
	"github.com/crdferry/ferry/tests/controlplane"
)

var objectsToMigrate = flag.Int("migrate.objects", 1000, "the number of objects to migrate")

// inCluster runs a command against the control plane, and returns its exit code and its output as an error.
func inCluster(args ...string) error {
	var out bytes.Buffer
	code := cli.Run(ctx, append(args, "--kubeconfig", plane.Kubeconfig), nil, &out, &out)
	return fmt.Errorf("exit %d: %s", code, &out)
}

// storingV1 serves Backups, and returns the text of the CRD that stores v2.
func storingV1(t *testing.T, documents ...string) (*resource, string) {
	crd, text := backup(append(documents, "conversion")...)
	swapStorage := strings.NewReplacer("storage: true", "storage: false", "storage: false", "storage: true")
	return serve(t, swapStorage.Replace(crd), text, "v2"), crd
}

func (r *resource) removeV1() error {
	return command(plane.Kubectl, "patch", "crd", r.name, "--type=json",
		"-p", `[{"op": "remove", "path": "/spec/versions/0"}]`)
}

func (r *resource) storedAsV1() (n int) {
	for _, value := range must(plane.Stored(r.group + "/" + r.plural)) {
		if bytes.HasPrefix(value, []byte(`{"apiVersion":"`+r.group+`/v1"`)) {
			n++
		}
	}
	return n
}

// peakUntil watches the memory of a command.
func peakUntil(command *controlplane.Ferry, done func() bool) (kib int) {
	for ; command.Running() && !done(); time.Sleep(50 * time.Millisecond) {
		kib = max(kib, command.PeakMemory())
	}
	return kib
}

// Field reports: kubewarden adm-controller 899, kubernetes 111937.
func TestAMigrationBesideAWriterIsKilledAndFinishes(t *testing.T) {
	r, next := storingV1(t)
	n, name := *objectsToMigrate, func(i int) string { return fmt.Sprintf("b%05d", i) }
	inParallel(t, n, 8, func(i int) error {
		return r.tryApply("gitops", r.object("v1", name(i),
			`{image: x, timeout: 90s, hooks: [{name: a, command: c}], legacyFlags: [`+strings.Repeat("f", 2000)+`]}`))
	})
	install(t, next)
	check(t, refusal(inCluster("migrate", r.name, "--dry-run"), "exit 0",
		fmt.Sprint(n, " objects would be stored as v2"), "gitops", "spec.legacyFlags"))
	equal(t, "the objects in v1 after a dry run", n, r.storedAsV1())

	written, stop := map[string]int64{}, make(chan struct{})
	var writer sync.WaitGroup
	writer.Go(func() {
		for i := 1; ; i++ {
			select {
			case <-stop:
				return
			case <-time.After(5 * time.Millisecond):
			}
			target := name(i * 7919 % n)
			if r.tryPatch("v2", target, fmt.Sprint("spec: {retentionDays: ", i, "}")) == nil {
				written[target] = int64(i)
			}
		}
	})
	args := []string{"migrate", r.name, "--rate=0", "--settle=2s", "--page-size=50"}
	first := must(plane.Launch(args...))
	early := peakUntil(first, func() bool {
		var done int
		_, rest, _ := strings.Cut(fmt.Sprint(at(r.definition(), "metadata.annotations")), `"done":`)
		_, _ = fmt.Sscanf(rest, "%d", &done) // there is none at first
		return done >= max(300, n/10)
	})
	first.Kill()
	equal(t, "storedVersions after the kill", any([]any{"v1", "v2"}), at(r.definition(), "status.storedVersions"))
	equal(t, "whether it was killed midway", true, r.storedAsV1() > 0)

	second := must(plane.Launch(args...))
	late := peakUntil(second, func() bool { return false })
	close(stop)
	writer.Wait()
	check(t, errors.Join(second.Wait(), refusal(errors.New(second.Log()), "going on after",
		fmt.Sprint(n, " objects stored as v2"), "v1 can be removed", "spec.legacyFlags")))
	t.Logf("peak memory: %d KiB for the first %d objects, and %d KiB for the rest of %d; %d were written meanwhile",
		early, max(300, n/10), late, n, len(written))
	equal(t, "whether memory has grown by half", false, 2*late > 3*early)
	equal(t, "the objects in etcd, and those in v1", []int{n, 0},
		[]int{len(must(plane.Stored(r.group + "/" + r.plural))), r.storedAsV1()})
	for _, o := range must(r.in("v1").List(ctx, metav1.ListOptions{})).Items {
		days, _ := at(o.Object, "spec.retentionDays").(int64)
		equal(t, o.GetName(), []any{written[o.GetName()], "90s", true},
			[]any{days, at(o.Object, "spec.timeout"), at(o.Object, "spec.legacyFlags") != nil})
	}

	check(t, r.removeV1())
	eventually(t, func() error { _, err := r.in("v1").Get(ctx, name(0), metav1.GetOptions{}); return refusal(err) })
	check(t, refusal(r.tryApply("other", r.object("v2", name(1), `{runner: {image: z}}`)), "conflict", "gitops"))
	r.apply("gitops", "v2", name(1), `{runner: {image: z}}`)
	r.patch("v2", name(1), "spec: {retentionDays: null}")
	r.expect("v2", name(1), "spec", `{runner: {image: z}}`)
	r.expect("v2", name(1), "metadata.annotations", `null`)
}

func TestAnObjectThatFailsLeavesStoredVersions(t *testing.T) {
	r, next := storingV1(t)
	r.create("v1", "free", `{}`)
	r.create("v1", "locked", `{}`)
	r.patch("v1", "locked", `metadata: {labels: {locked: "yes"}}`)
	install(t, next)
	mustCreate(validatingConfigurations,
		`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration,
metadata: {name: lock}, webhooks: [{name: lock.example.org, sideEffects: None,
  admissionReviewVersions: [v1], objectSelector: {matchLabels: {locked: "yes"}},
clientConfig: {url: "`+r.ferry.URL+`"},
rules: [{apiGroups: [`+r.group+`], apiVersions: ["*"], resources: [backups], operations: [UPDATE]}]}]}`)
	eventually(t, func() error { return refusal(r.tryPatch("v2", "locked", `{}`), "lock.example.org") })
	check(t, refusal(inCluster("migrate", r.name, "--settle=1s"),
		"exit 1", "default/locked", "lock.example.org", "still [v1 v2]"))
	check(t, refusal(r.removeV1(), "storedVersions"))
	unregister(t, "lock")
	eventually(t, func() error { return refusal(inCluster("migrate", r.name, "--settle=1s"), "exit 0") })
}

func TestManagedFieldsOfARemovedVersionAreFoundAndRepaired(t *testing.T) {
	crd, documents := backup("conversion")
	r := serve(t, crd, documents, "v1")
	r.apply("gitops", "v1", "a", `{image: x, retentionDays: 3, legacyFlags: [f]}`)
	check(t, r.removeV1())
	eventually(t, func() error {
		// A real apply that came before the API server had seen the removal would replace the entry of v1.
		dry := metav1.ApplyOptions{FieldManager: "gitops", DryRun: []string{metav1.DryRunAll}}
		_, err := r.in("v2").Apply(ctx, "a", r.object("v2", "a", `{retentionDays: 3}`), dry)
		return refusal(err, "v1")
	})
	check(t, refusal(inCluster("doctor", r.name), "exit 1",
		"name v1, which is removed, for gitops", "webhook migrate", "that version is removed"))
	check(t, refusal(inCluster("migrate", r.name), "exit 0"))
	r.apply("gitops", "v2", "a", `{runner: {image: x}}`)
	r.expect("v2", "a", "spec", `{runner: {image: x}}`)
}

func TestAMigrationWithNoConverterIsRefused(t *testing.T) {
	crd, _ := backup()
	r := install(t,
		strings.NewReplacer("storage: true", "storage: false", "storage: false", "storage: true").Replace(crd))
	r.create("v1", "a", `{image: x}`)
	install(t, crd)
	check(t, refusal(inCluster("migrate", r.name), "exit 2", "would lose data"))
	check(t, refusal(inCluster("doctor", r.name), "exit 1", "the strategy is None",
		"storedVersions still has v1", "nothing guards its deletion"))
	check(t, refusal(inCluster("diff", "-f", writeTemp(t, strings.Replace(crd, "Namespaced", "Cluster", 1))),
		"exit 1", "the scope changes"))
}

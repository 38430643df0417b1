package e2e

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func output(t testing.TB, program string, args ...string) string {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Env = []string{"KUBECONFIG=" + plane.Kubeconfig, "HOME=" + plane.Dir}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

func TestDocumentsInTheCluster(t *testing.T) {
	crd, documents := backup("conversion", "policy")
	startAllowed(t, documents)
	name := at(parse(crd), "metadata.name").(string)
	awaitCondition(t, "Conversion", name, "Ready", "False NoCRD")
	r := install(t, crd)
	awaitCondition(t, "Conversion", name, "Ready", "True InEffect")
	awaitCondition(t, "Policy", "backups", "Ready", "True InEffect")
	check(t, refusal(errors.New(output(t, plane.Kubectl, "get", "ferry", "--cache-dir", t.TempDir())),
		"READY", "DEGRADED", "InEffect", "policy.crdferry.io/backups"))
	check(t, refusal(errors.New(output(t, plane.Kubectl, "explain", "conversions.spec.steps.rules")),
		"keyBy", "list of objects"))

	kubectlApply := func(text string) error {
		return command(plane.Kubectl, "apply", "--server-side", "--field-manager=author", "-f", writeTemp(t, text))
	}
	for want, change := range map[string][2]string{
		"did you mean keyBy?":     {"keyBy:", "keyedBy:"},
		"Syntax error":            {"<= 365", "<="},
		"is not a unit":           {"duration: seconds", "duration: fortnights"},
		"no longer lead from v1 ": {"  - from: v1\n", "  - from: v0\n"},
	} {
		check(t, refusal(kubectlApply(strings.Replace(documents, change[0], change[1], 1)), want))
	}

	refused := documentsOf("Conversion").Delete(ctx, name, metav1.DeleteOptions{})
	check(t, refusal(refused, name+" can't be read without this Conversion"))
	check(t, refusal(client.Resource(crds).Delete(ctx, "conversions.crdferry.io", metav1.DeleteOptions{DryRun: dryRun}),
		"can't be read without"))
	follow(t, refused)
	check(t, documentsOf("Conversion").Delete(ctx, name, metav1.DeleteOptions{}))
	r.create("v1", "still", `{image: converted}`)
	r.expect("v2", "still", "spec.runner.image", "converted")
}

func TestAMissingPermissionShowsInReady(t *testing.T) {
	group := newGroup()
	install(t, simpleCRD(group, "disks", "Cluster"))
	document := protection(allOf(group))
	startAllowed(t, document)
	name := at(parse(document), "metadata.name").(string)
	awaitCondition(t, "Protection", name, "Ready", "False MissingPermission", "list disks."+group)
	allow(t, group)
	awaitCondition(t, "Protection", name, "Ready", "True")
}

func TestAnOutageLeavesTheSystemWritable(t *testing.T) {
	r := install(t, simpleCRD(newGroup(), "disks", "Namespaced"))
	maps := builtIn(t, "ConfigMap", "configmaps", "default")
	const never = `validations: [{path: metadata.name, rule: self != "dry", message: never}]`
	ferry := startFerry(t, r.policy("v1", "", never)+maps.policy("v1", "", never))
	tryMap := func(namespace string) error {
		return command(plane.Kubectl, "create", "configmap", "dry", "--dry-run=server", "-n", namespace)
	}
	check(t, refusal(r.within("kube-system").tryDry("v1", `{}`), "never"))
	check(t, ferry.Stop())
	check(t, errors.Join(refusal(r.tryDry("v1", `{}`), "failed calling"), refusal(tryMap("default"), "failed calling")))
	check(t, errors.Join(r.within("kube-system").tryDry("v1", `{}`), tryMap("kube-system"), tryMap(home)))
	check(t, command(plane.Kubectl, "create", "configmap", "dry",
		"--dry-run=server", "--as=system:apiserver", "--as-group=system:masters"))
	check(t, helm("upgrade", ferryName, chart, "-n", home, "--reuse-values"))
}

func TestACRDAndItsRulesChangeInEitherOrder(t *testing.T) {
	for _, crdFirst := range []bool{true, false} {
		t.Run(fmt.Sprint("the CRD first: ", crdFirst), func(t *testing.T) {
			r, documents, _ := servedByTwo(t, quickly)
			crd := strings.ReplaceAll(read("../../examples/backup/crd.yaml"), "example.com", r.group)
			l := startLoad(r)
			change := func(between func()) {
				steps := []func(){func() { install(t, crd) }, func() { check(t, applyDocuments(documents)) }}
				if !crdFirst {
					steps[0], steps[1] = steps[1], steps[0]
				}
				steps[0]()
				if crdFirst {
					between()
				}
				awaitCondition(t, "Conversion", r.name, "Degraded", "True Drift")
				steps[1]()
				if !crdFirst {
					between()
				}
				awaitCondition(t, "Conversion", r.name, "Degraded", "False")
			}

			crd = strings.Replace(crd, "              mode: {",
				"              owner: {type: string}\n              mode: {", 1)
			documents = strings.Replace(documents, "    - to: spec.encryption\n",
				"    - to: spec.encryption\n    - from: spec.owner\n", 1)
			change(func() { // at the first moment that the API server takes the field
				eventually(t, func() error { _, err := r.tryCreate("v1", "owned", `{owner: me}`); return err })
			})
			r.expect("v1", "owned", "spec.owner", "me")

			_, v2, _ := strings.Cut(crd, "  - name: v2\n")
			crd += "  - name: v3\n" +
				strings.NewReplacer("storage: true", "storage: false", "retentionDays", "days").Replace(v2)
			documents = strings.Replace(documents, "  steps:\n",
				"  steps:\n  - {from: v2, to: v3, rules: [{from: spec.retentionDays, to: spec.days}]}\n", 1)
			change(func() { r.patch("v1", "owned", `spec: {image: x}`) })
			eventually(t, func() error { return r.tryPatch("v3", "owned", `spec: {days: 3}`) })
			r.expect("v1", "owned", "spec", `{owner: me, image: x, retentionDays: 3}`)
			l.expectNoFailure()
		})
	}
}

func TestAChangeOfACRDThatItsRulesLackIsWarnedOf(t *testing.T) {
	crd, documents := backup("conversion")
	serve(t, crd, documents, "v1")
	changed := writeTemp(t,
		strings.Replace(crd, "dir: {type: string}", "dir: {type: string}, owner: {type: string}", 1))
	check(t, refusal(errors.New(output(t, plane.Kubectl, "apply", "--server-side", "--force-conflicts", "-f", changed)),
		"Warning", "spec.targets[*].owner"))
}

func TestTakingOverFromAnotherWebhook(t *testing.T) {
	crd, documents := backup("conversion")
	r := install(t, crd)
	other, _ := startByHand(t, documents)
	r.ferry = other
	r.awaitConversion("v1")
	check(t, other.Stop())
	other.Args = append(other.Args, "--register=false") // from here on it is anybody's webhook
	check(t, other.Start())
	l := startLoad(r)

	startFerry(t, documents)
	awaitCondition(t, "Conversion", r.name, "Ready", "False AnotherWebhook", other.URL, "takeOver")
	equal(t, "the converter", any(other.URL+"/convert"), at(r.definition(), "spec.conversion.webhook.clientConfig.url"))

	changes := must(client.Resource(crds).Watch(ctx,
		metav1.ListOptions{
			FieldSelector:   "metadata.name=" + r.name,
			ResourceVersion: at(r.definition(), "metadata.resourceVersion").(string),
		}))
	defer changes.Stop()
	takeOver := strings.Replace(documents, "  steps:", "  takeOver: true\n  steps:", 1)
	for reason, typo := range map[string][2]string{
		"NoRoute": {"  - from: v1\n", "  - from: v1beta\n"}, "Drift": {"spec.image", "spec.imag"},
	} {
		check(t, applyDocuments(strings.Replace(takeOver, typo[0], typo[1], 1)))
		awaitCondition(t, "Conversion", r.name, "Ready", "False "+reason)
	}
	check(t, applyDocuments(takeOver))
	first := at((<-changes.ResultChan()).Object.(interface{ UnstructuredContent() object }).UnstructuredContent(),
		"spec.conversion.webhook.clientConfig").(object)
	equal(t, "the address after the first write", any(other.URL+"/convert"), first["url"])
	awaitCondition(t, "Conversion", r.name, "Ready", "True")
	equal(t, "the converter", any(ferryName), at(r.definition(), "spec.conversion.webhook.clientConfig.service.name"))
	check(t, r.trustsOneCA())
	l.expectNoFailure()
}

func TestACABundleThatAnInjectorWritesIsLeftAlone(t *testing.T) {
	crd, documents := backup("conversion")
	r := install(t, crd)
	r.patchCRD(`metadata: {annotations: {cert-manager.io/inject-ca-from: theirs/serving}}`)
	startFerry(t, documents)
	awaitCondition(t, "Conversion", r.name, "Ready", "False Untrusted", "inject-ca-from")
	equal(t, "the conversion block", any(object{"strategy": "None"}), at(r.definition(), "spec.conversion"))
}

func TestAMistakeThatShowsOnlyWithANewVersionStopsNoRead(t *testing.T) {
	crd, documents := backup("conversion")
	r := serve(t, crd, documents, "v1")
	r.create("v1", "a", `{image: x, retentionDays: 3}`)
	check(t,
		applyDocuments(strings.Replace(documents, "  steps:\n",
			"  steps:\n  - {from: v2, to: v3, "+
				"rules: [{from: spec.retentionDays, to: spec.days, cel: {up: self +, down: self}}]}\n", 1)))
	awaitCondition(t, "Conversion", r.name, "Degraded", "True")
	_, v2, _ := strings.Cut(crd, "  - name: v2\n")
	install(t,
		crd+"  - name: v3\n"+
			strings.NewReplacer("storage: true", "storage: false", "retentionDays", "days").Replace(v2))
	awaitCondition(t, "Conversion", r.name, "Ready", "False Invalid", "Syntax error")
	for range 2 {
		eventually(t, func() error { return r.tryPatch("v3", "a", `spec: {runner: {image: z}}`) })
		r.expect("v1", "a", "spec", `{image: z, retentionDays: 3}`)
		check(t, errors.Join(r.ferry.Stop(), r.ferry.Start()))
	}
}

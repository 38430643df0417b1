package cli

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const (
	backupHead = "apiVersion: example.com/v1\nkind: Backup\nmetadata: {name: a}\n"
	crdHead    = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n" +
		"metadata: {name: backups.example.com}\n"
)

// folder holds some files. A text that starts with -> makes a link.
func folder(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		file := filepath.Join(dir, name)
		must(0, os.MkdirAll(filepath.Dir(file), 0o700))
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			must(0, os.Symlink(target, file))
		} else {
			must(0, os.WriteFile(file, []byte(text), 0o600))
		}
	}
	return dir
}

func commit(dir string) {
	for _, args := range []string{"init -q", "add .", "-c user.name=t -c user.email=t@example.com commit -qm first"} {
		must(exec.Command("git", append([]string{"-C", dir}, strings.Fields(args)...)...).Output())
	}
}

func TestEachCommandTakesARepositoryAsItIs(t *testing.T) {
	files := map[string]string{
		"config/bases/crd.yaml": read(crd), "config/rules.yaml": read(rules), "deploy/nightly.yaml": read(sample),
		"tests/cases.yaml": read(example + "tests/cases.yaml"), "config/policy.yaml": read(example + "policy.yaml"),
		"config/kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n" +
			"patches: [{path: patches/rules.yaml}]\npatchesStrategicMerge: [../deploy/patch.yaml]",
		"chart/Chart.yaml": "apiVersion: v2\nname: chart",
	}
	// Each is refused if it is named, by -f or as a FILE.
	notDocuments := map[string]string{
		"config/patches/webhook.yaml": crdHead + "spec: {conversion: {strategy: Webhook}}",
		"config/patches/served.yaml":  crdHead + "spec: {versions: [{name: v1, served: false}]}",
		"config/patches/rules.yaml": "apiVersion: crdferry.io/v1alpha1\nkind: Conversion\n" +
			"metadata: {name: backups.example.com}\nspec: {takeOver: true}",
		"config/scheduler.json": `{"apiVersion": "v1", "kind": "Policy"}`,
	}
	notObjects := map[string]string{
		"deploy/patch.yaml":      backupHead + "spec: {image: null, $patch: replace}",
		"deploy/json-patch.yaml": "- {op: remove, path: /spec/image}",
		"deploy/other-kind.yaml": "apiVersion: example.com/v1\nkind: BackupSet\nmetadata: {name: a}",
		"chart/values.yaml":      "kind: DaemonSet\nreplicas: 1",
		"chart/templates/a.yaml": "{{- if .Values.on }}\n" + backupHead + "{{- end }}",
	}
	maps.Copy(files, notDocuments)
	maps.Copy(files, notObjects)
	dir := folder(t, files)
	commit(dir)
	expect(t, run("", "validate", "-f", dir, dir), 0, "1 allowed, 0 refused", "BackupSet a is passed over",
		"passed over 3 files that kustomize or Helm must render")
	expect(t, run("", "check", "-f", dir, "--count=0", dir), 0, "1 object round-tripped")
	expect(t, run("", "convert", "-f", dir, "--to", "v2", dir), 0, "example.com/v2")
	expect(t, run("", "test", "-f", dir, dir), 0, "3 cases, 0 failed")
	expect(t, run("", "diff", "-f", dir, "--git", "HEAD"), 0, "No changes")
	expect(t, run("", "scaffold", "-f", dir), 0)
	for name := range notDocuments {
		expect(t, run("", "validate", "-f", dir, "-f", filepath.Join(dir, name), sample), 2, filepath.Base(name))
	}
	for name := range notObjects {
		expect(t, run("", "validate", "-f", dir, dir, filepath.Join(dir, name)), 1, filepath.Base(name))
	}
}

func TestAMistakeInAFolderIsStillOne(t *testing.T) {
	for cause, text := range map[string]string{
		"not valid YAML":          backupHead + "spec: {image: '{{ a }}'",
		"not a Kubernetes object": strings.Replace(backupHead, "apiVersion", "apiversion", 1),
		"Bakup a is refused":      strings.Replace(backupHead, "Backup", "Bakup", 1),
	} {
		expect(t, run("", "validate", "-f", example, folder(t, map[string]string{"a.yaml": text})), 1, cause)
	}
	chart := folder(t, map[string]string{"Chart.yaml": "", "templates/a.yaml": "{{- if .Values.on }}\n" + read(rules)})
	expect(t, run("", "check", "-f", crd, "-f", chart), 1, "helm template")
	cases := folder(t, map[string]string{"a.yaml": "case: [{name: a, expect: {}}]"})
	expect(t, run("", "test", "-f", example, cases), 2, "did you mean cases?")
}

func TestLinkedFoldersAreReadOnce(t *testing.T) {
	dir := folder(t, map[string]string{
		"shared/crd.yaml": read(crd), "shared/back": "-> ../config", "shared/a.yaml": read(sample),
		"config/rules.yaml": read(rules), "config/one": "-> ../shared", "config/two": "-> ../shared",
		"config/self": "-> .", "config/up": "-> ..", "config/knot": "-> knot", "config/gone": "-> nowhere",
		"config/b.yaml": "-> ../shared/a.yaml", "outside.yaml": "apiVersion: [", "linked.yaml": "-> shared/crd.yaml",
	})
	config := filepath.Join(dir, "config")
	expect(t, run("", "validate", "-f", config, config), 0, "1 object validated")
	commit(dir)
	must(0, os.WriteFile(dir+"/shared/crd.yaml", []byte(strings.Replace(read(crd), "full, incr", "full", 1)), 0o600))
	for _, path := range []string{config, dir + "/linked.yaml"} {
		expect(t, run("", "diff", "-f", path, "--git", "HEAD"), 1, `no longer allows "incr"`)
	}
}

func TestAMappingMayHaveTwoMergeKeys(t *testing.T) {
	file := write(t, "a.yaml", backupHead+"spec:\n  <<: {image: restic}\n  <<: {schedule: '0 3 * * *'}\n")
	expect(t, run("", "validate", "-f", crd, "--mutated", file), 0, "image: restic", "schedule: 0 3")
	expect(t, run("", "convert", "-f", example, "--to", "v2", "--write", file), 0, "1 object converted")
	expect(t, run("", "validate", "-f", crd, "--mutated", file), 0, "runner:\n    image: restic", `hour: "3"`)
}

func TestConvertWriteKeepsNothingInAnAnnotationUnasked(t *testing.T) {
	for moved, spec := range map[string]string{
		"spec.legacyFlags": "{legacyFlags: [a]}", "spec.typo": "{typo: a}", "spec.timeout": "{timeout: 1m30s}",
		"the order of a list": "{hooks: [{name: b, command: x}, {name: a, command: x}]}",
	} {
		text := backupHead + "spec: " + spec
		dir := folder(t, map[string]string{"a.yaml": text, "b.yaml": backupHead})
		args := []string{"convert", "-f", example, "--to", "v2", "--write", dir}
		expect(t, run("", args...), 1, "would have "+moved, "--allow-kept", "1 object converted")
		if read(dir+"/a.yaml") != text {
			t.Errorf("the file is now %q", read(dir+"/a.yaml"))
		}
		expect(t, run("", append(args, "--allow-kept")...), 0, "1 object converted")
		expect(t, run("", args...), 0, "0 objects converted")
		args[4] = "v1" // which takes the values out of the annotations
		expect(t, run("", args...), 0, "2 objects converted")
	}
}

func TestAReadOnlyFileIsLeftAlone(t *testing.T) {
	cases := strings.Replace(read(example+"tests/cases.yaml"), "timeoutSeconds: 90", "timeoutSeconds: 9", 1)
	dir := folder(t, map[string]string{"a.yaml": backupHead, "b.yaml": backupHead})
	file := write(t, "cases.yaml", cases)
	must(0, os.Chmod(dir+"/a.yaml", 0o444))
	must(0, os.Chmod(file, 0o444))
	expect(t, run("", "convert", "-f", example, "--to", "v2", "--write", dir), 1, "read-only", "1 object converted")
	expect(t, run("", "test", "-f", example, "--update", file), 2, "read-only; no file has changed")
	if read(dir+"/a.yaml") != backupHead || read(file) != cases {
		t.Error("a file has changed")
	}
}

package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/config/manifest"
	"github.com/crdferry/ferry/internal/schema/generate"
	"github.com/crdferry/ferry/internal/testing/schematest"
	"github.com/crdferry/ferry/schemas"
)

func expect(t *testing.T, got result, code int, parts ...string) {
	t.Helper()
	for _, part := range append(parts, "") {
		if got.Code != code || !strings.Contains(got.Stdout+got.Stderr, part) {
			t.Fatalf("want exit %d with %q, got %+v", code, part, got)
		}
	}
}

func TestAScaffoldLoadsOnlyOnceItIsSettled(t *testing.T) {
	text := run("", "scaffold", "-f", crd).Stdout
	expect(t, run("", "check", "-f", crd, "-f", write(t, "rules.yaml", text)), 1, "undecided", "8 errors")
	expect(t, run(text, "scaffold", "-f", crd, "-f", "-"), 0, text, "added 0 rules")
}

func TestScaffoldAddsToADocumentAndKeepsTheRest(t *testing.T) {
	mine := "# mine\n" +
		strings.Replace(read(rules), "    - from: spec.image\n      to: spec.runner.image\n", "    # first\n", 1)
	_, v2, _ := strings.Cut(read(crd), "  - name: v2\n")
	three := write(t, "crd.yaml",
		read(crd)+"  - name: v3\n"+
			strings.NewReplacer("storage: true", "storage: false", "runner:", "runnerSpec:").Replace(v2))
	file := write(t, "rules.yaml", mine+"---\n# other\nkind:   ConfigMap\n")
	expect(t, run("", "scaffold", "-f", three, "-f", file, "--write"), 0, "added 2 rules")
	if diff := cmp.Diff(mine+`    # the names match; both are of type string
    - from: spec.image
      to: spec.runner.image
  - from: v2
    to: v3
    rules:
    # the names match; both are of type object
    - from: spec.runner
      to: spec.runnerSpec
---
# other
kind:   ConfigMap
`, read(file)); diff != "" {
		t.Error(diff)
	}
}

func TestDiffAgainstAGitRevision(t *testing.T) {
	file := write(t, "my crd.yaml", read(crd))
	for _, args := range []string{"init -q", "add .", "-c user.name=t -c user.email=t@example.com commit -qm first"} {
		must(exec.Command("git", append([]string{"-C", filepath.Dir(file)}, strings.Fields(args)...)...).Output())
	}
	expect(t, run("", "diff", "-f", file, "--git", "HEAD"), 0, "No changes")
	must(0, os.WriteFile(file, []byte(strings.Replace(read(crd), "[full, incr]", `[full, "a|<b>@c"]`, 1)), 0o600))
	expect(t, run("", "diff", "-f", filepath.Dir(file), "--git", "HEAD"), 1,
		`breaking:   spec.mode: no longer allows "incr"`)
	expect(t, run("", "diff", crd, file, "-o", "markdown"), 1, "a\\|\\<b\\>@\u200bc")
	expect(t, run("", "diff", "-f", file, "--git", "--help"), 2, "--git --help")
}

func TestCasesFailWithADiffAndCanBeUpdated(t *testing.T) {
	right := "# mine\n" + read(example+"tests/cases.yaml")
	file := write(t, "cases.yaml",
		strings.NewReplacer("timeoutSeconds: 90", "timeoutSeconds: 9", "allowed: false", "allowed: true",
			"retentionDays: 7}", "retentionDays: 8}", ", spec.timeout]", "]").Replace(right))
	expect(t, run("", "test", "-f", example, file), 1, "-  timeoutSeconds: 9\n", "+  timeoutSeconds: 90\n",
		"cases.yaml:3", "the write is refused", "kept are", "3 cases, 3 failed")
	expect(t, run("", "test", "-f", example, file, "-o", "junit"), 1, `failures="3"`)
	expect(t, run("", "test", "-f", example, file, "--update"), 0, "updated")
	if diff := cmp.Diff(right, read(file)); diff != "" {
		t.Error(diff)
	}
	expect(t, run("cases: [{name: a, object: {}}]", "test", "-f", example, "-"), 2, "expects nothing")
}

func TestConvertWrite(t *testing.T) {
	dir := t.TempDir()
	must(0, os.CopyFS(dir, os.DirFS("testdata/repository")))
	file := filepath.Join(dir, "backups.yaml")
	marked := write(t, "marked.yaml", "\ufeff"+strings.ReplaceAll(read(file), "\n", "\r\n"))
	expect(t, run("", "convert", "-f", example, "--to", "v2", "--write", "--allow-kept", dir, file, marked), 1,
		"needs kept values in v2, for spec.legacyFlags", "helm template", "4 objects converted, in 2 files")
	golden(t, "repository.yaml", read(file))
	if read(marked) != "\ufeff"+strings.ReplaceAll(read(file), "\n", "\r\n") ||
		read(dir+"/values.yaml") != read("testdata/repository/values.yaml") {
		t.Errorf("another file has changed, or the one from Windows is %q", read(marked))
	}
	expect(t, run("", "convert", "-f", example, "--to", "v2", "--write", file), 0, "0 objects converted")
	for cause, spec := range map[string]string{
		"placeholder": `{timeout: "{{ .Values.t }}"}`, "given twice": "{image: a, image: b}",
	} {
		expect(t,
			run("", "convert", "-f", example, "--to", "v2", "--write",
				write(t, "b.yaml", "apiVersion: example.com/v1\nkind: Backup\nspec: "+spec)), 2, cause)
	}
}

func TestConvertWriteGivesWhatConvertPrintsAndLosesNoComment(t *testing.T) {
	const config = "../../../convert/testdata" // whose other CRD has no objects here
	definition, g := schematest.Parse(read(config+"/crd.yaml")), generate.New(1)
	rules := schematest.Decode[*v1alpha1.Conversion](read(config + "/conversion.yaml"))
	converter, _ := convert.Compile(definition, rules)
	for _, from := range definition.Versions {
		var text strings.Builder
		for i := range 200 {
			object := manifest.YAML(g.Object(definition, from))
			if slices.ContainsFunc(definition.Versions, func(to *schemas.Version) bool {
				_, report, _ := converter.Convert(must(yaml.YAMLToJSON([]byte(object))), to.Name)
				return report.LeftOut > 0 // which --write leaves to a person
			}) {
				continue
			}
			text.WriteString("---\n")
			for j, line := range strings.Split(object, "\n") {
				if regexp.MustCompile(`^[ -]*\w+:( [\w/.-]+)?$`).MatchString(line) {
					line += fmt.Sprintf(" # c%d.%d.", i, j)
				}
				text.WriteString(line + "\n")
			}
		}
		for _, to := range definition.VersionNames() {
			file := write(t, "objects.yaml", text.String())
			want := run("", "convert", "-f", config, "--to", to, file, "-o", "json")
			expect(t, run("", "convert", "-f", config, "--to", to, file, "--write", "--allow-kept"), 0)
			var a, b any
			must(0, json.Unmarshal([]byte(want.Stdout), &a))
			must(0, json.Unmarshal([]byte(run("", "convert", "-f", config, "--to", to, file, "-o", "json").Stdout), &b))
			if diff := cmp.Diff(a, b); diff != "" {
				t.Fatal(diff)
			}
			written := read(file)
			for _, comment := range regexp.MustCompile(`# c[\d.]+`).FindAllString(text.String(), -1) {
				if n := strings.Count(written, comment); n != 1 {
					t.Fatalf("%s to %s has %s %d times", from.Name, to, comment, n)
				}
			}
		}
	}
}

func TestColourIsOnlyForATerminalAndTextCannotSteerOne(t *testing.T) {
	const text = "error: a\x1b[2J\n    fix: b\n"
	plain, coloured := paint(text, false), paint(text, true)
	if plain != "error: a\\x1b[2J\n    fix: b\n" || !strings.HasPrefix(coloured, "\x1b[31merror:\x1b[0m a\\x1b") {
		t.Errorf("%q, %q", plain, coloured)
	}
}

func TestCompletionVersionAndSchema(t *testing.T) {
	expect(t, run("", "completion", "bash"), 0, "__start_webhook")
	expect(t, run("", "__complete", "diff", "-o", ""), 0, "markdown")
	expect(t, run("", "version"), 0, "Ferry ", "go1.")
	expect(t, run("", "schema", "conversion"), 0, `"keyBy"`)
}

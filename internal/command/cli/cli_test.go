package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const (
	example = "../../../examples/backup/"
	crd     = example + "crd.yaml"
	rules   = example + "conversion.yaml"
	sample  = example + "samples/nightly.yaml"
	refused = example + "samples/refused.yaml"
)

type result struct {
	Code           int
	Stdout, Stderr string
}

func run(stdin string, args ...string) result {
	var stdout, stderr bytes.Buffer
	code := Run(context.Background(), args, strings.NewReader(stdin), &stdout, &stderr)
	return result{code, stdout.String(), stderr.String()}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func read(path string) string { return string(must(os.ReadFile(path))) }

func write(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	return must(path, os.WriteFile(path, []byte(text), 0o600))
}

func TestGoldenOutput(t *testing.T) {
	for name, c := range map[string]struct {
		args []string
		code int
	}{
		"check-mistakes.txt":  {[]string{"check", "-f", crd, "-f", "testdata/mistakes.yaml"}, 1},
		"check-mistakes.json": {[]string{"check", "-f", crd, "-f", "testdata/mistakes.yaml", "-o", "json"}, 1},
		"check-objects.txt":   {[]string{"check", "-f", example, "testdata/objects.yaml"}, 0},
		"check-all.txt":       {[]string{"check", "-f", example, "testdata/objects.yaml", "--all"}, 0},
		"diff.txt":            {[]string{"diff", "-f", example}, 1},
		"diff.json":           {[]string{"diff", "-f", example, "-o", "json"}, 1},
		"diff.md":             {[]string{"diff", "-f", crd, "-o", "markdown"}, 1},
		"scaffold.yaml":       {[]string{"scaffold", "-f", crd}, 0},
		"test.txt":            {[]string{"test", "-f", example, example}, 0},
		"convert.yaml":        {[]string{"convert", "-f", example, "--to", "v2", "testdata/objects.yaml"}, 0},
		"validate.txt":        {[]string{"validate", "-f", example, "testdata/writes.yaml"}, 1},
		"validate.json": {
			[]string{"validate", "-f", example, "testdata/writes.yaml", "-o", "json", "--mutated"}, 1,
		},
		"validate.xml":  {[]string{"validate", "-f", example, "testdata/writes.yaml", "-o", "junit"}, 1},
		"validate.yaml": {[]string{"validate", "-f", example, sample, "--mutated"}, 0},
	} {
		got := run("", c.args...)
		golden(t, name, got.Stdout)
		if got.Code != c.code {
			t.Errorf("%s: exit %d, want %d; stderr %q", name, got.Code, c.code, got.Stderr)
		}
	}
}

func golden(t *testing.T, name, got string) {
	file := filepath.Join("testdata", "golden", name)
	if *update {
		must(0, os.WriteFile(file, []byte(got), 0o644))
	}
	if diff := cmp.Diff(read(file), got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", name, diff)
	}
}

func TestConvertThereAndBackThroughStdin(t *testing.T) {
	const object = `{"apiVersion":"example.com/v1","kind":"Backup","metadata":{"name":"b"},` +
		`"spec":{"image":"\ud83d\ude00 \u007f yes","legacyFlags":["on","010"],` +
		`"sizeMiB":9007199254740993,"timeout":"1m30s"}}`
	want := run(object, "convert", "-f", example, "--to", "v1", "-")
	for _, format := range []string{"yaml", "json"} {
		there := run(object, "convert", "-f", example, "--to", "example.com/v2", "-o", format, "-")
		back := run(there.Stdout, "convert", "-f", example, "--to", "v1", "-")
		if back != want || !strings.Contains(back.Stdout, "9007199254740993") {
			t.Errorf("through %s: got %+v, want %+v", format, back, want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	asJSON := func(text string) string { return string(must(yaml.YAMLToJSON([]byte(text)))) }
	places := regexp.MustCompile(`\S*all\.yaml:\d+`)
	outputs := func(save func(docs ...string) string) (all []result) {
		documents := write(t, "all.yaml",
			save(read(rules), "apiVersion: v1\nkind: ConfigMap\n", read(crd), read(example+"policy.yaml")))
		alone := write(t, "crd.yaml", save(read(crd)))
		for _, args := range [][]string{
			{"convert", "-f", documents, "--to", "v2", "-"}, {"validate", "-f", documents, "-", "--mutated"},
			{"check", "-f", documents, "--count=20", "-"},
			{"diff", "-f", documents}, {"diff", crd, alone}, {"scaffold", "-f", alone}, {"manifests", "-f", documents},
			{"test", "-f", documents, write(t, "cases.yaml", save(read(example+"tests/cases.yaml")))},
		} {
			got := run(save(read(sample)), args...)
			got.Stdout = places.ReplaceAllString(got.Stdout, "")
			if got.Code == 2 {
				t.Fatalf("%v: %s", args, got.Stderr)
			}
			all = append(all, got)
		}
		return all
	}
	want := outputs(func(docs ...string) string { return strings.Join(docs, "---\n") })
	for name, save := range map[string]func(docs ...string) string{
		"CRLF": func(docs ...string) string { return strings.ReplaceAll(strings.Join(docs, "---\n"), "\n", "\r\n") },
		"BOM":  func(docs ...string) string { return "\ufeff" + strings.Join(docs, "---\n") },
		"UTF-16": func(docs ...string) string {
			var text []byte
			for _, unit := range utf16.Encode([]rune("\ufeff" + strings.Join(docs, "---\n"))) {
				text = append(text, byte(unit), byte(unit>>8))
			}
			return string(text)
		},
		"empty documents and comments": func(docs ...string) string {
			return "%YAML 1.1\n---\n# none\n---\n" + strings.Join(docs, "...\n--- # next\n\n---\n") + "---\n"
		},
		"JSON values": func(docs ...string) (text string) {
			for _, doc := range docs {
				var indented bytes.Buffer
				must(0, json.Indent(&indented, []byte(asJSON(doc)), "", "\t"))
				text += indented.String() + "\n"
			}
			return text
		},
		"kubectl get -o yaml": func(docs ...string) (text string) {
			for _, doc := range docs {
				if strings.Contains(doc, "\nspec:") && !strings.Contains(doc, "kind: Backup\nmetadata") {
					doc = strings.Replace(doc, "\nmetadata:\n",
						"\nstatus: {conditions: []}\nmetadata:\n  uid: u\n  resourceVersion: '1'\n"+
							"  creationTimestamp: 2026-01-02T03:04:05Z\n"+
							"  managedFields: [{manager: m, fieldsType: FieldsV1, fieldsV1: {'f:spec': {}}}]\n", 1)
				}
				text += "---\n" + string(must(yaml.JSONToYAML([]byte(asJSON(doc)))))
			}
			return text
		},
		"a List": func(docs ...string) string {
			text := "apiVersion: v1\nkind: List\nitems:\n"
			for _, doc := range docs {
				text += "- " + asJSON(doc) + "\n"
			}
			return text
		},
	} {
		if diff := cmp.Diff(want, outputs(save)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestEachCommandNamesATemplateAndAnOldCRD(t *testing.T) {
	for cause, text := range map[string]string{
		"helm template": strings.Replace(read(crd), "  name: backups.example.com\n",
			"  name: backups.example.com\n  labels: {{ include \"labels\" . | nindent 4 }}\n", 1),
		"removed in 1.22": strings.Replace(read(crd), "k8s.io/v1", "k8s.io/v1beta1", 1),
	} {
		for _, args := range [][]string{
			{"check"}, {"diff"}, {"scaffold"}, {"test", example}, {"convert", "--to=v2", sample}, {"validate", sample},
			{"manifests"}, {"serve"}, {"migrate", "backups.example.com"},
		} {
			got := run("", append(args, "-f", write(t, "crd.yaml", text), "-f", rules)...)
			if got.Code == 0 || !strings.Contains(got.Stdout+got.Stderr, cause) {
				t.Errorf("%s doesn't say %q: %+v", args[0], cause, got)
			}
		}
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	file := func(text string) string { return write(t, "file.yaml", text) }
	broken := file(strings.Replace(read(rules), "spec.image", "spec.imag", 1))
	aliases := "a: &a [x, x, x, x, x, x, x, x, x]\n"
	for _, name := range "bcdefghi" {
		aliases += strings.NewReplacer("N", string(name), "P", string(name-1)).Replace(
			"N: &N [*P, *P, *P, *P, *P, *P, *P, *P, *P]\n")
	}
	for name, c := range map[string]struct {
		args []string
		code int
		want string
	}{
		"no -f":           {[]string{"check"}, 2, "with -f"},
		"a missing file":  {[]string{"check", "-f", "missing.yaml"}, 2, "missing.yaml: no such file"},
		"an empty folder": {[]string{"check", "-f", t.TempDir()}, 2, "holds no .yaml"},
		"no documents":    {[]string{"check", "-f", crd}, 2, "no Conversion, Policy or Protection"},
		"no CRD": {
			[]string{"check", "-f", rules}, 1,
			"conversion.yaml:4: metadata.name: there is no CRD named backups.example.com",
		},
		"bad YAML": {[]string{"check", "-f", file("a: 1\n---\nb: 1\n\tc: 2\n")}, 1, "file.yaml:4: not valid YAML"},
		"a Helm template": {
			[]string{"check", "-f", file("{{- if .Values.on }}\na: 1\n{{- end }}\n")}, 1, "helm template",
		},
		"[*] in flow style":     {[]string{"check", "-f", file("- {from: spec.a[*].b}\n")}, 1, "put quotes around"},
		"aliases that multiply": {[]string{"check", "-f", file(aliases)}, 1, "excessive aliasing"},
		"an old CRD": {
			[]string{"check", "-f", file(strings.Replace(read(crd), "k8s.io/v1", "k8s.io/v1beta1", 1))}, 1,
			"write it as apiextensions.k8s.io/v1",
		},
		"a misspelt kind": {
			[]string{"check", "-f", file(strings.Replace(read(rules), "Conversion", "Converter", 1))}, 1,
			`no kind "Converter"`,
		},
		"a misspelt group": {
			[]string{"check", "-f", crd, "-f", file(strings.Replace(read(rules), "crdferry", "crdfery", 1))}, 1,
			"write it as crdferry.io/v1alpha1",
		},
		"a Protection of nothing": {
			[]string{
				"check", "-f", crd, "-f", file(strings.Replace(read(example+"protection.yaml"), "*", "backup", 1)),
			}, 0, "covers none",
		},
		"an object's kind": {
			[]string{"check", "-f", example, sample, file(strings.Replace(read(sample), "Backup", "Bakup", 1))}, 0,
			"Bakup nightly is passed over",
		},
		"strict that fails open": {
			[]string{
				"check", "-f", file(read(example+"protection.yaml") + "  strict: true\n  failurePolicy: Ignore\n"),
			}, 1, "strict can't hold",
		},
		"two of one name": {[]string{"check", "-f", example, "-f", broken}, 1, "another Conversion is named"},
		"an object's version": {
			[]string{"check", "-f", example, file(strings.Replace(read(sample), "/v1", "/v7", 1))}, 1,
			`no version "v7"`,
		},
		"an unknown format": {[]string{"check", "-f", example, "-o", "xml"}, 2, "use text or json"},
		"convert with bad rules": {
			[]string{"convert", "-f", crd, "-f", broken, "--to", "v2", sample}, 2, "did you mean spec.image?",
		},
		"convert to no version": {[]string{"convert", "-f", example, "--to", "v9", sample}, 2, "it has v1, v2"},
		"convert with no --to":  {[]string{"convert", "-f", example, sample}, 2, "--to"},
		"convert nothing":       {[]string{"convert", "-f", example, "--to", "v2", crd}, 2, "nothing to convert"},
		"convert what isn't one": {
			[]string{"convert", "-f", example, "--to", "v2", file("just text")}, 2, "not a Kubernetes object",
		},
		"validate nothing": {[]string{"validate", "-f", example, rules}, 2, "nothing to validate"},
		"validate with bad rules": {
			[]string{"validate", "-f", crd, "-f", broken, sample}, 2, "did you mean spec.image?",
		},
		"validate bad YAML":  {[]string{"validate", "-f", example, file("a: [")}, 1, "file.yaml:1: not valid YAML"},
		"an old violation":   {[]string{"validate", "-f", example, refused, "--old", refused}, 0, "1 allowed"},
		"an unrelated --old": {[]string{"validate", "-f", example, refused, "--old", sample}, 1, "all are creates"},
		"a status with no --old": {
			[]string{"validate", "-f", example, sample, "--subresource", "status"}, 2, "needs --old",
		},
		"serve with bad rules": {
			[]string{"serve", "-f", crd, "-f", broken}, 2, "file.yaml:10: spec.steps[0].rules[0].from",
		},
		"serve at a plain URL": {
			[]string{"serve", "-f", example, "--advertise-url", "http://127.0.0.1"}, 2, "https://HOST:PORT",
		},
		"serve with no such file": {[]string{"serve", "-f", example, "--kubeconfig", "missing"}, 2, "--kubeconfig"},
		"an unknown command":      {[]string{"chekc"}, 2, "check"},
	} {
		got := run("", c.args...)
		if got.Code != c.code || !strings.Contains(got.Stdout+got.Stderr, c.want) || c.code == 2 && got.Stdout != "" {
			t.Errorf("%s: want exit %d with %q, got %+v", name, c.code, c.want, got)
		}
	}
}

func TestAFolderIsReadOnceAsAConfigMapMountsIt(t *testing.T) {
	dir := t.TempDir()
	must(0, os.CopyFS(filepath.Join(dir, "..data"), os.DirFS(example)))
	must(0, os.WriteFile(filepath.Join(dir, "..data", "stale.yaml"), []byte("\t"), 0o600))
	for _, name := range []string{"crd.yaml", "conversion.yaml"} {
		must(0, os.Symlink(filepath.Join("..data", name), filepath.Join(dir, name)))
	}
	if got := run("", "check", "-f", dir); got.Code != 0 || !strings.Contains(got.Stdout, "1 document checked") {
		t.Errorf("got %+v", got)
	}
}

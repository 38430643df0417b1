package config

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crdferry/ferry/internal/config/manifest"
	"github.com/crdferry/ferry/internal/schema/generate"
)

func example(t testing.TB, files ...string) (text string) {
	for _, file := range files {
		content, err := os.ReadFile(filepath.Join("..", "..", file))
		if err != nil {
			t.Fatal(err)
		}
		text += "\n---\n" + string(content)
	}
	return text
}

func parse(text string) *Documents { return New(manifest.Parse("all.yaml", []byte(text))) }

func TestAChangeRecompilesOnlyItsDocument(t *testing.T) {
	one := example(t, "examples/backup/crd.yaml", "examples/backup/conversion.yaml", "examples/backup/policy.yaml")
	two := strings.NewReplacer("example.com", "example.org", "name: backups\n", "name: others\n").Replace(one)
	before := parse(one+two).Recompile(nil, nil)
	for name, c := range map[string]struct {
		old, new          string
		converter, policy bool
	}{
		"the rules": {"keep: false", "keep: true", true, false}, "the policy": {"<= 365", "<= 30", false, true},
		"the CRD": {"[full, incr]", "[incr, full]", true, true},
	} {
		after := parse(strings.Replace(one, c.old, c.new, 1)+two).Recompile(nil, before)
		for crd, r := range after.Resources {
			changed, was := crd == "backups.example.com", before.Resources[crd]
			if len(after.Errors) > 0 || (r.Converter != was.Converter) != (changed && c.converter) ||
				(r.Policies[0].Validator != was.Policies[0].Validator) != (changed && c.policy) {
				t.Errorf("a change of %s recompiles too much or too little of %s: %v", name, crd, after.Errors)
			}
		}
	}
}

// FuzzDocuments checks that any text loads or has its mistakes placed, and that rules which load convert.
func FuzzDocuments(f *testing.F) {
	crds := example(f, "examples/backup/crd.yaml")
	more := strings.SplitN(example(f, "convert/testdata/more.yaml"), "\n---\n", 3)
	known, _ := manifest.Parse("crds.yaml", []byte(crds+"\n---\n"+more[1]))
	for _, file := range []string{"conversion", "policy", "protection"} {
		f.Add(example(f, "examples/backup/"+file+".yaml"))
	}
	f.Add(more[2])
	f.Fuzz(func(t *testing.T, text string) {
		docs, findings := manifest.Parse("fuzz.yaml", []byte(text))
		snapshot := New(append(docs, known...), findings).Compile()
		for _, finding := range snapshot.Errors {
			if finding.Line < 1 || finding.Message == "" {
				t.Fatalf("%+v has no place or no cause", finding)
			}
		}
		for _, c := range snapshot.Converters() {
			g := generate.New(1)
			for _, from := range c.CRD().Versions {
				for _, to := range c.CRD().Versions {
					in, _ := json.Marshal(g.Object(c.CRD(), from))
					out, _, err := c.Convert(in, to.Name)
					if c.Reaches(from.Name, to.Name) &&
						(err != nil || !json.Valid(out)) {
						t.Fatalf("%s gives %s: %v", in, out, err)
					}
					c.Explain(from.Name, to.Name)
				}
			}
		}
	})
}

package oracles

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/config/manifest"
	"github.com/crdferry/ferry/schemas"
)

// longRun is the number of objects from which every excuse must be needed.
const longRun = 10000

var (
	objects = flag.Int("objects", 0, "the number of generated objects to compare, for each kind and each way "+
		"(default 150, or 30 with -short)")
	seed  = flag.Uint64("seed", 1, "the seed of the generated objects")
	only  = flag.String("only", "", "compare only this project or kind, such as tekton or TaskRun")
	rules = flag.String("rules", "../../examples", "the folder that holds PROJECT/conversion.yaml")

	showInputs = flag.Bool("inputs", false, "print the whole input of each failure's example")
)

func objectCount() int {
	switch {
	case *objects > 0:
		return *objects
	case testing.Short():
		return 30
	}
	return 150
}

// subject is a project, with what the test knows of it.
type subject struct {
	*Project
	hints   []hint
	excuses []*excuse
}

var subjects = []subject{
	{ClusterAPI, clusterAPIHints, clusterAPIExcuses},
	{Tekton, tektonHints, tektonExcuses},
	{OpenTelemetry, openTelemetryHints, openTelemetryExcuses},
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s subject) chosenKinds() []string {
	return slices.DeleteFunc(slices.Clone(s.Kinds), func(kind string) bool {
		return *only != "" && !strings.EqualFold(*only, s.Name) && !strings.EqualFold(*only, kind)
	})
}

func TestFerryGivesWhatUpstreamDoes(t *testing.T) {
	chosen := slices.DeleteFunc(slices.Clone(subjects), func(s subject) bool { return len(s.chosenKinds()) == 0 })
	if len(chosen) == 0 {
		t.Fatalf("%s is no project and no kind", *only)
	}
	for _, s := range chosen {
		t.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			s.compareKinds(t)
		})
	}
}

func (s subject) compareKinds(t *testing.T) {
	files := slices.Concat(must(s.CRDFiles(t.Context())), must(s.ProviderFiles()),
		[]string{filepath.Join(*rules, s.Name, "conversion.yaml")})
	documents, err := config.Load(files, nil)
	if err != nil {
		t.Fatal(err)
	}
	snapshot := documents.Compile()
	if len(snapshot.Errors) > 0 {
		t.Error(snapshot.Errors) // the kinds whose rules load are still compared
	}
	crds := catalog(must(documents.Definitions()))
	oracle, examples := s.Start(t), must(s.Examples(t.Context()))

	var kindsDone, examplesCompared atomic.Int64
	t.Cleanup(func() {
		if int(kindsDone.Load()) == len(s.Kinds) {
			s.checkCoverage(t, examplesCompared.Load())
		}
	})
	for _, kind := range s.chosenKinds() {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			resource := snapshot.Converting(crds.of(kind).Group, kind)
			if resource == nil {
				t.Fatal("no Conversion for this kind has loaded")
			}
			upward := newComparison(s, oracle, resource.Converter, up)
			downward := newComparison(s, oracle, resource.Converter, down)
			examplesCompared.Add(int64(compareExamples(t, examples, upward, downward)))
			examplesCompared.Add(int64(compareExamples(t, examples, downward, upward)))
			for _, c := range []*comparison{upward, downward} {
				c.compareGenerated(t, newMaker(crds, s.hints, kind, c.from.Name))
				c.findings.report(t)
			}
			kindsDone.Add(1)
		})
	}
}

func (s subject) checkCoverage(t *testing.T, examples int64) {
	const fewestExamples = 10
	if examples < fewestExamples {
		t.Errorf("only %d of the project's examples were compared", examples)
	}
	for _, e := range s.excuses {
		if objectCount() >= longRun && !e.used.Load() {
			t.Errorf("no object needs the excuse for %q: %s", e.at+e.refusal, e.reason)
		}
	}
}

// compareExamples also takes each example the other way, since a project has few or none in its old version.
func compareExamples(t *testing.T, examples []*manifest.Document, there, back *comparison) (compared int) {
	var inputs, returning []input
	for _, example := range examples {
		if example.Kind != there.crd.Kind || example.APIVersion != there.apiVersion(there.from) {
			continue
		}
		if in, valid := there.admit(example.File(), example.JSON); valid {
			inputs = append(inputs, in)
		}
	}
	outputs := there.compare(inputs)
	for _, output := range outputs {
		written := back.visible(output.object)
		removeUnsetEnums(written, back.from.Root)
		if in, valid := back.admit(output.origin+", converted", encode(written)); valid {
			returning = append(returning, in)
		}
	}
	t.Logf("%s: %d of %d valid examples compared, and %d of them the other way",
		there, len(outputs), len(inputs), len(back.compare(returning)))
	return len(outputs)
}

// removeUnsetEnums takes out the empty strings that Go writes for them, which the API server would refuse.
func removeUnsetEnums(value any, node *schemas.Node) {
	fields, _ := value.(object)
	for name, field := range node.Fields {
		if fields[name] == "" && field.Enum() != nil {
			delete(fields, name)
		} else if fields[name] != nil {
			removeUnsetEnums(fields[name], field)
		}
	}
}

func TestEachExcuseIsInItsREADME(t *testing.T) {
	for _, s := range subjects {
		file := filepath.Join(*rules, s.Name, "README.md")
		text, err := os.ReadFile(file)
		if err != nil {
			t.Error(err)
			continue
		}
		unwrapped := strings.Join(strings.Fields(string(text)), " ")
		for _, e := range s.excuses {
			if !strings.Contains(unwrapped, e.reason) {
				t.Errorf("%s doesn't say: %s", file, e.reason)
			}
		}
	}
}

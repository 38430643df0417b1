// Package oracles runs other projects' own conversion webhooks, to hold Ferry's rules for those projects to them.
// Each is a program in a module of its own, in a subfolder. CRDs and examples are read from the projects' modules.
package oracles

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/crdferry/ferry/tests/internal/gotool"
)

// Project is one whose conversion an oracle runs.
type Project struct {
	// Name is that of the project's folder in examples.
	Name string
	// Old and New are the two versions.
	Old, New string
	Kinds    []string
	// Annotations start the names of those in which the project's webhook keeps what a version lacks.
	Annotations []string

	// program is the folder of the oracle, which requires module.
	program, module string
	// crdFile is a path in the module, with %s for each of crds.
	crdFile string
	crds    []string
	// examples are folders of the module.
	examples []string
	// templated says that the examples have variables, such as ${CLUSTER_NAME}.
	templated bool
	// providers is a file of further CRDs, which the conversion reads.
	providers string
}

// The projects.
var (
	ClusterAPI = &Project{
		Name: "cluster-api", Old: "v1beta1", New: "v1beta2",
		Kinds: []string{
			"Cluster", "ClusterClass", "Machine", "MachineSet", "MachineDeployment", "MachinePool",
			"MachineHealthCheck",
		},
		Annotations: []string{"cluster.x-k8s.io/conversion-data"},
		program:     "clusterapi", module: "sigs.k8s.io/cluster-api",
		crds: []string{
			"clusters", "clusterclasses", "machines", "machinesets", "machinedeployments", "machinepools",
			"machinehealthchecks",
		},
		crdFile:  "config/crd/bases/cluster.x-k8s.io_%s.yaml",
		examples: []string{"cmd", "docs", "internal"}, templated: true,
		providers: "testdata/providers.yaml",
	}
	Tekton = &Project{
		Name: "tekton", Old: "v1beta1", New: "v1",
		Kinds:       []string{"Task", "Pipeline", "TaskRun", "PipelineRun"},
		Annotations: []string{"tekton.dev/v1beta1"},
		program:     "tekton", module: "github.com/tektoncd/pipeline",
		crds:     []string{"task", "pipeline", "taskrun", "pipelinerun"},
		crdFile:  "config/300-crds/300-%s.yaml",
		examples: []string{"examples", "docs", "test"},
	}
	OpenTelemetry = &Project{
		Name: "opentelemetry", Old: "v1alpha1", New: "v1beta1",
		Kinds:   []string{"OpenTelemetryCollector"},
		program: "opentelemetry", module: "github.com/open-telemetry/opentelemetry-operator",
		crds:     []string{"opentelemetrycollectors"},
		crdFile:  "config/crd/bases/opentelemetry.io_%s.yaml",
		examples: []string{"config/samples", "tests", "docs", "cmd"},
	}
)

// CRDFiles returns the project's CRD for each of its Kinds, in their order.
func (p *Project) CRDFiles(ctx context.Context) (files []string, err error) {
	module, err := p.moduleDir(ctx)
	for _, crd := range p.crds {
		files = append(files, filepath.Join(module, fmt.Sprintf(p.crdFile, crd)))
	}
	return files, err
}

// ProviderFiles returns the made-up CRDs whose labels the project's conversion reads.
func (p *Project) ProviderFiles() ([]string, error) {
	if p.providers == "" {
		return nil, nil
	}
	dir, err := ownDir()
	return []string{filepath.Join(dir, p.providers)}, err
}

var ownDir = sync.OnceValues(func() (string, error) {
	root, err := gotool.Output(context.Background(), "", "list", "-m", "-f", "{{.Dir}}", "github.com/crdferry/ferry")
	return filepath.Join(root, "tests", "oracles"), err
})

func (p *Project) moduleDir(ctx context.Context) (string, error) {
	dir, err := ownDir()
	if err != nil {
		return "", err
	}
	dir = filepath.Join(dir, p.program)
	// A built oracle may outlive the module cache.
	if _, err := gotool.Output(ctx, dir, "mod", "download", p.module); err != nil {
		return "", err
	}
	return gotool.Output(ctx, dir, "list", "-m", "-f", "{{.Dir}}", p.module)
}

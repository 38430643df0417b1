package peers

import (
	"bytes"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crdferry/ferry/internal/command/cli"
	"github.com/crdferry/ferry/internal/command/probe"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/internal/schema/generate"
)

// learning runs webhook learn against upstream, and returns the rules and the report.
func learning(t *testing.T, crd string) (rules, report string) {
	server, ca := httptest.NewTLSServer(Upstream()), filepath.Join(t.TempDir(), "ca.crt")
	defer server.Close()
	certificate := &pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}
	must(0, os.WriteFile(ca, pem.EncodeToMemory(certificate), 0o600))
	var out, errs bytes.Buffer
	start := time.Now()
	status := cli.Run(t.Context(), []string{"learn", "-f", crd, "--url", server.URL, "--ca", ca}, nil, &out, &errs)
	t.Logf("in %s:\n%s%s", time.Since(start).Round(time.Second), &out, &errs)
	if status != 0 {
		t.Fatal("the exit status is", status)
	}
	return out.String(), errs.String()
}

func TestLearningFromUpstream(t *testing.T) {
	list := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/kueue")
	kueue := strings.TrimSpace(string(must(list.Output())))
	crdOf := func(plural string) string {
		return filepath.Join(kueue, "config/components/crd/bases/kueue.x-k8s.io_"+plural+".yaml")
	}
	for name, c := range map[string]struct {
		crd string
		// lost are some of the fields that upstream must be found to lose. Of those, dropped are in both versions.
		lost, dropped []string
	}{
		"ClusterQueue": {crd: crdOf("clusterqueues"), lost: []string{"spec.admissionChecks", `"Borrow"`}},
		"LocalQueue":   {crd: crdOf("localqueues")},
		"AlertmanagerConfig": {
			filepath.Join(os.Getenv("FERRY_CORPUS"), "alertmanagerconfig.yaml"),
			[]string{"updateAlerts"}, []string{"ttl"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := os.Stat(c.crd); err != nil {
				t.Skip("FERRY_CORPUS is not set")
			}
			if testing.Short() && name != "ClusterQueue" {
				t.SkipNow()
			}
			t.Parallel()
			rules, report := learning(t, c.crd)
			for _, field := range slices.Concat(c.lost, c.dropped) {
				if !strings.Contains(report, field) {
					t.Errorf("the report doesn't name %s", field)
				}
			}
			file := filepath.Join(t.TempDir(), "conversion.yaml")
			must(0, os.WriteFile(file, []byte(rules), 0o600))
			snapshot := must(config.Load([]string{c.crd, file}, nil)).Compile()
			if len(snapshot.Errors) > 0 {
				t.Fatal(snapshot.Errors)
			}
			for _, contradiction := range contradictions(snapshot.SortedResources()[0], c.dropped) {
				t.Error(contradiction)
			}
		})
	}
}

// contradictions compares rules with upstream on objects that learn hasn't made, and returns one for each field.
func contradictions(r *config.Resource, dropped []string) map[string]string {
	scheme, upstream, found := Scheme(), NewCaller(Upstream(), "/convert"), map[string]string{}
	for i, from := range r.CRD.Versions {
		to, g := r.CRD.Versions[1-i], generate.New(1)
		g.Hints = routeHints(r.CRD, from)
		for compared := 0; compared < *objects; {
			in, theirs := drawConverted(scheme, upstream, g, r.CRD, from, to)
			if theirs == nil {
				continue
			}
			ours, _, err := r.Converter.Convert(in, to.Name)
			for _, d := range jsondiff.Differences(stored(theirs, to), stored(must(ours, err), to)) {
				isDropped := d.Before == nil && slices.Contains(dropped, d.Path[len(d.Path)-1])
				if !isDropped && !probe.Same(d.Before, d.After) {
					found[classify(to, d)] = fmt.Sprintf("%s: %.300s", to.Name, must(json.Marshal(d)))
				}
			}
			compared++
		}
	}
	return found
}

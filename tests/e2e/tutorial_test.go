package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// TestTheTutorial runs each sh block. The text block after it has lines of its output.
func TestTheTutorial(t *testing.T) {
	bin, dir := t.TempDir(), t.TempDir()
	must(exec.Command("go", "build", "-buildvcs=false", "-o", bin, "../../cmd/webhook").Output())
	startAllowed(t, "")
	t.Cleanup(func() { _ = client.Resource(crds).Delete(ctx, "sites.example.net", metav1.DeleteOptions{}) })
	var output []byte
	blocks := regexp.MustCompile("(?s)```(sh|text)\n(.*?)```").FindAllStringSubmatch(read("../../docs/tutorial.md"), -1)
	for _, block := range blocks {
		if block[1] == "text" {
			for line := range strings.Lines(block[2]) {
				if !strings.Contains(string(output), strings.TrimSuffix(line, "\n")) {
					t.Fatalf("the output lacks %q:\n%s", line, output)
				}
			}
			continue
		}
		shell := exec.Command("bash", "-eo", "pipefail",
			"-c", strings.ReplaceAll(block[2], "  # exits 1", " && exit 9 || test $? = 1"))
		shell.Dir = dir
		shell.Env = []string{
			"KUBECONFIG=" + plane.Kubeconfig,
			"HOME=" + bin,
			"PATH=" + bin + ":" + filepath.Dir(plane.Kubectl) + ":" + os.Getenv("PATH"),
		}
		var err error
		output, err = shell.CombinedOutput()
		if err != nil {
			t.Fatalf("%s%v:\n%s", block[2], err, output)
		}
	}
	equal(t, "whether the page has its blocks", true, len(blocks) > 15)
}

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

func TestTheTutorial(t *testing.T) {
	startAllowed(t, "")
	t.Cleanup(func() { _ = client.Resource(crds).Delete(ctx, "sites.example.net", metav1.DeleteOptions{}) })
	equal(t, "whether the page has its blocks", true, runBlocks(t, read("../../docs/tutorial.md")) > 15)
}

// runBlocks runs each sh block, and returns the number of blocks. The text block after one has lines of its output.
func runBlocks(t *testing.T, markdown string) int {
	bin, dir := t.TempDir(), t.TempDir()
	must(exec.Command("go", "build", "-buildvcs=false", "-o", bin, "../../cmd/webhook").Output())
	var output []byte
	blocks := regexp.MustCompile("(?s)```(sh|text)\n(.*?)```").FindAllStringSubmatch(markdown, -1)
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
	return len(blocks)
}

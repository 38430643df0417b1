package cli

import (
	"context"
	"encoding/json"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/crdferry/ferry/internal/testing/schematest"
)

// inspector loads the page in a frame, and writes down what the browser has made of it.
const inspector = `<!DOCTYPE html><pre id="seen"></pre><iframe src="/page" width="1200" height="900"></iframe><script>
onload = async () => {
  const frame = document.querySelector("iframe").contentWindow, page = frame.document;
  const cells = [...page.querySelectorAll(".cell")], lines = [...page.querySelectorAll("path")];
  const touches = (line, length, path, side) => {
    const cell = cells.find((c) => c.dataset.path === path && !!c.previousElementSibling === side)
      .getBoundingClientRect();
    const origin = line.ownerSVGElement.getBoundingClientRect(), point = line.getPointAtLength(length);
    return Math.abs(origin.left + point.x - (side ? cell.left : cell.right)) < 2 &&
      Math.abs(origin.top + point.y - (cell.top + cell.bottom) / 2) < 2;
  };
  const seen = {
    cells: cells.length, lines: lines.length, title: page.title,
    requests: frame.performance.getEntriesByType("resource").length,
    joined: lines.filter((l) =>
      touches(l, 0, l.dataset.from, false) && touches(l, l.getTotalLength(), l.dataset.to, true)).length,
    foreign: page.querySelectorAll("img, a, u, script:not(body > script)").length,
    texts: cells.map((c) => c.title).filter((t) => t.includes("<img")),
  };
  page.querySelector("summary").click();
  await new Promise((done) => setTimeout(done, 200));
  seen.flat = lines.filter((l) => l.getBBox().height < 1).length;
  document.getElementById("seen").textContent = JSON.stringify(seen);
};
</script>`

type seenInBrowser struct {
	Cells, Lines, Joined, Flat, Foreign, Requests int
	Title                                         string
	Texts                                         []string
}

func inspect(t *testing.T, args ...string) (seen seenInBrowser) {
	browser, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH")
	}
	page := run("", append([]string{"diff", "-o", "html"}, args...)...)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		_, _ = io.WriteString(w, map[string]string{"/": inspector, "/page": page.Stdout}[r.URL.Path])
	}))
	defer server.Close()
	profile := must(os.MkdirTemp("", "chromium"))
	defer os.RemoveAll(profile) // its helpers may still be writing there
	flags := strings.Fields("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking " +
		"--disable-component-update --disable-sync --virtual-time-budget=5000 --dump-dom")
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, browser, append(flags, "--user-data-dir="+profile, server.URL)...).Output()
	match := regexp.MustCompile(`<pre id="seen">(.+?)</pre>`).FindSubmatch(dom)
	if err != nil || match == nil {
		t.Fatalf("the browser gave %v for %s:\n%s", err, page.Stderr, dom)
	}
	err = json.Unmarshal([]byte(html.UnescapeString(string(match[1]))), &seen)
	return must(seen, err)
}

func TestThePageDrawsALineForEachRuleAndShowsMarkupAsText(t *testing.T) {
	const markup = `"></span><img src=x onerror="document.title='run'"><script>document.title='run'</script><u>`
	marked := write(t, "crd.yaml", strings.Replace(read(crd), "image: {type: string}",
		"image: {type: string, description: "+string(must(json.Marshal(markup)))+`}`+
			"\n              \"<u>\": {type: string}", 1))
	seen := inspect(t, "-f", marked, "-f", rules)
	if seen.Lines != 8 || seen.Joined != 8 || seen.Flat != 8 || seen.Foreign+seen.Requests != 0 ||
		seen.Title == "run" || len(seen.Texts) != 1 || seen.Texts[0] != markup {
		t.Errorf("%+v", seen)
	}
}

func TestThePageOfTheLargestCRD(t *testing.T) {
	largest := schematest.Corpus(t, "alertmanagerconfig.yaml")
	guessed := regexp.MustCompile(`(?m)^ *todo: .*\n`).ReplaceAllString(run("", "scaffold", "-f", largest).Stdout, "")
	seen := inspect(t, "-f", largest, "-f", write(t, "rules.yaml", guessed))
	if seen.Cells < 3000 || seen.Lines != 2 || seen.Joined != 2 || seen.Requests != 0 {
		t.Errorf("%+v", seen)
	}
}

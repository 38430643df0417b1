package cli

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"time"

	"golang.org/x/term"
)

func isTerminal(w io.Writer) bool {
	file, is := w.(*os.File)
	return is && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

const red, green, yellow, cyan = "31", "32", "33", "36"

var (
	colours = map[string]string{
		"error:": red, "FAIL": red, "loses-data:": red, "warning:": yellow, "breaking:": yellow, "safe:": green,
		"ok": green, "note:": cyan, "fix:": cyan, "risk:": cyan,
	}
	label = regexp.MustCompile(`(?m)^ *([\w-]+:|ok\b|FAIL\b)`)
	// Text from a file or a cluster must not steer the terminal.
	control = regexp.MustCompile(`[\x00-\x08\x0b-\x1f\x7f-\x9f]`)
)

// writeText writes a report, in colour on a terminal unless NO_COLOR is set.
func writeText(w io.Writer, text string) error {
	_, err := io.WriteString(w, paint(text, isTerminal(w) && os.Getenv("NO_COLOR") == ""))
	return err
}

func paint(text string, coloured bool) string {
	text = control.ReplaceAllStringFunc(text, func(c string) string { return strings.Trim(fmt.Sprintf("%+q", c), `"`) })
	return label.ReplaceAllStringFunc(text, func(start string) string {
		if colour := colours[strings.TrimSpace(start)]; coloured && colour != "" {
			return "\x1b[" + colour + "m" + start + "\x1b[0m"
		}
		return start
	})
}

// progressBar redraws one line on a terminal, and elsewhere prints one now and then.
type progressBar struct {
	out   io.Writer
	shown time.Time
	last  string
}

func (p *progressBar) show(done, total int, last bool) {
	const width = 30
	period, line, end := 5*time.Second, fmt.Sprintf("%d of %d objects", done, max(done, total)), "\n"
	if isTerminal(p.out) {
		filled := width * done / max(1, done, total)
		period = 100 * time.Millisecond
		line = "\r[" + strings.Repeat("#", filled) + strings.Repeat(" ", width-filled) + "] " + line
		if !last {
			end = ""
		}
	}
	if (last || time.Since(p.shown) >= period) && line+end != p.last {
		p.shown, p.last = time.Now(), line+end
		fmt.Fprint(p.out, p.last)
	}
}

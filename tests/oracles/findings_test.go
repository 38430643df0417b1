package oracles

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// check is one of the things that are asked of the rules.
type check int

const (
	oneWay check = iota
	roundTrip
	takeOver
	rollback
	validity
	refusals
)

var failures = map[check]string{
	oneWay:    "Ferry's output isn't upstream's",
	roundTrip: "Ferry's round trip changes the input",
	takeOver:  "Ferry restores less from upstream's output than upstream does",
	rollback:  "upstream restores less from Ferry's output than from its own",
	validity:  "Ferry's output is invalid, and upstream's is valid",
	refusals:  "upstream refuses the input, for a reason that isn't listed",
}

// findings are failures by their heading, and then by their path.
type findings map[string]map[string]*finding

type finding struct {
	count int
	// The example is from the smallest input.
	example string
	input   input
}

// note records the differences that have no excuse.
func (c *comparison) note(failed check, in input, found []difference) {
	for _, d := range found {
		d.input = in.object
		path := d.path()
		if c.excused(func(e *excuse) bool { return e.check == failed && e.covers(path.String(), d) }) {
			continue
		}
		c.record(failed, path[:d.depth].String(), in,
			fmt.Sprintf("%s is %.200s, and not %.200s", strings.Join(d.place, "."), shown(d.got), shown(d.want)))
	}
}

func shown(value any) string {
	if value == nil {
		return "absent"
	}
	return string(encode(value))
}

var quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\d+`)

func (c *comparison) noteRefusal(in input, message string) {
	if !c.excused(func(e *excuse) bool { return e.refusal != "" && matches(e.refusal, message) }) {
		c.record(refusals, fmt.Sprintf("%.100s", quoted.ReplaceAllString(message, "_")), in, message)
	}
}

func (c *comparison) excused(applies func(*excuse) bool) bool {
	for _, e := range c.excuses {
		if (e.direction == bothWays || e.direction == c.direction) && applies(e) {
			e.used.Store(true)
			return true
		}
	}
	return false
}

func (c *comparison) record(failed check, path string, in input, example string) {
	heading := fmt.Sprintf("%s: %s", c, failures[failed])
	if c.findings[heading] == nil {
		c.findings[heading] = map[string]*finding{}
	}
	f := c.findings[heading][path]
	if f == nil {
		f = &finding{}
		c.findings[heading][path] = f
	}
	if f.count == 0 || len(in.json) < len(f.input.json) {
		f.example, f.input = example, in
	}
	f.count++
}

func (all findings) report(t *testing.T) {
	for _, heading := range slices.Sorted(maps.Keys(all)) {
		var text strings.Builder
		for _, path := range slices.Sorted(maps.Keys(all[heading])) {
			f := all[heading][path]
			fmt.Fprintf(&text, "\n%s (%d)\n    %s, in %s", path, f.count, f.example, f.input.origin)
			if *showInputs {
				fmt.Fprintf(&text, "\n    %s", f.input.json)
			}
		}
		t.Error(heading + text.String())
	}
}

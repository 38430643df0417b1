package oracles

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/convert"
	commandcheck "github.com/crdferry/ferry/internal/command/check"
	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/schemas"
)

// direction is that of the first conversion, in a check that makes two.
type direction int

const (
	bothWays direction = iota
	up
	down
)

// comparison holds Ferry to upstream for one kind, in one direction.
type comparison struct {
	subject
	oracle    *Oracle
	converter *convert.Converter
	crd       *schemas.CRD
	direction direction
	from, to  *schemas.Version
	findings  findings
	switched  int
	// isOpen is set for learned rules, and holds where they have a todo. Only their one-way output is then compared.
	isOpen func(difference) bool
}

// mostSwitched bounds the objects that go back through the other webhook too, which takes three more calls each.
const mostSwitched = 1500

func newComparison(s subject, oracle *Oracle, converter *convert.Converter, way direction) *comparison {
	crd := converter.CRD()
	c := &comparison{s, oracle, converter, crd, way, crd.Version(s.Old), crd.Version(s.New), findings{}, 0, nil}
	if way == down {
		c.from, c.to = c.to, c.from
	}
	return c
}

func (c *comparison) String() string { return c.from.Name + " to " + c.to.Name }

func (c *comparison) apiVersion(v *schemas.Version) string { return c.crd.Group + "/" + v.Name }

func (c *comparison) byFerry(text []byte, to *schemas.Version) object {
	converted, _, err := c.converter.Convert(text, to.Name)
	return pruned(must(converted, err), to)
}

// ownAnnotations names those of an object that upstream's webhook keeps values in.
func (c *comparison) ownAnnotations(o object) (names []string) {
	for name := range (&unstructured.Unstructured{Object: o}).GetAnnotations() {
		if slices.ContainsFunc(c.Annotations, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			names = append(names, name)
		}
	}
	return names
}

// visible returns an object without Ferry's annotations and upstream's.
func (c *comparison) visible(o object) object { return commandcheck.Visible(o, c.ownAnnotations(o)...) }

// trial is an input that both have converted.
type trial struct {
	input
	ours, theirs object
}

// compare makes every check, and returns upstream's output for each input that upstream takes.
func (c *comparison) compare(inputs []input) (outputs []input) {
	var texts [][]byte
	for _, in := range inputs {
		texts = append(texts, in.json)
	}
	var trials []trial
	for i, answer := range must(c.oracle.Convert(c.apiVersion(c.to), texts...)) {
		in := inputs[i]
		ours := c.byFerry(in.json, c.to)
		if c.isOpen != nil && answer.JSON != nil {
			found := c.differences(c.to, pruned(answer.JSON, c.to), ours)
			c.note(oneWay, in, slices.DeleteFunc(found, c.isOpen))
			outputs = append(outputs, in)
		}
		if c.isOpen != nil {
			continue
		}
		c.note(roundTrip, in, c.differences(c.from, in.object, c.byFerry(encode(ours), c.from)))
		if answer.JSON == nil {
			c.noteRefusal(in, answer.Refusal)
			continue
		}
		t := trial{in, ours, pruned(answer.JSON, c.to)}
		c.note(oneWay, in, c.differences(c.to, t.theirs, t.ours))
		c.checkValidity(t)
		trials, outputs = append(trials, t), append(outputs, input{origin: in.origin, object: t.theirs})
	}
	if c.switched < mostSwitched {
		c.switched += len(trials)
		c.checkSwitching(trials)
	}
	return outputs
}

var listPosition = regexp.MustCompile(`\[\d+\]`)

func (c *comparison) checkValidity(t trial) {
	violations := func(o object) field.ErrorList {
		return c.to.Violations(context.Background(), c.to.WithDefaults(o), nil)
	}
	if jsondiff.Equal(c.visible(t.ours), c.visible(t.theirs)) {
		return
	}
	ours := violations(t.ours)
	if len(ours) == 0 || len(violations(t.theirs)) > 0 {
		return
	}
	for _, violation := range ours {
		c.record(validity, listPosition.ReplaceAllString(violation.Field, "[*]"), t.input, violation.ErrorBody())
	}
}

package convert

import (
	"cmp"
	"fmt"
	"slices"

	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/schemas"
)

// Limit says that a rule meets one of the limits that Kubernetes sets on any conversion.
type Limit struct {
	// Field is the rule, such as spec.steps[0].rules[2].
	Field   *validation.Path
	Message string
}

// Limits returns the rules that the limits of conversion touch.
func (c *Converter) Limits() []Limit { return c.limits }

func (l *linker) limits(rules []*rule) (limits []Limit) {
	for _, r := range rules {
		if r.broken || r.inLoop {
			continue
		}
		note := func(format string, f *field) {
			if limit := (Limit{r.at, fmt.Sprintf(format, cmp.Or(r.pattern, f.String()))}); !slices.Contains(limits, limit) {
				limits = append(limits, limit)
			}
		}
		for _, f := range []*field{l.from.find(r.fromPath), l.to.find(r.toPath)} {
			if f == nil || r.pattern != "" && f.rule != r {
				continue
			}
			keeps := f.keep && (f.role == hidden || f.codec != nil || f.split != nil || f.group != nil)
			if packs(r, f) {
				note("dropping a part of %s from an apply has no effect while the other version has a manager", f)
			}
			if (f.codec != nil || f.group != nil) && f.keep && f.node.Structural.Default.Object != nil {
				note("where a value was left out of %s, setting it to its default looks like no edit", f)
			}
			if inStatus := f.fullPath()[0].Name == "status"; keeps && inStatus {
				note("%s can go stale or revive, as /status writes don't change annotations; keep: false lets it go", f)
			} else if keeps && f.role == hidden && !r.Alias {
				note("where %s is stored in an annotation, changing or removing it doesn't raise metadata.generation", f)
			}
		}
	}
	return limits
}

// packs reports whether f has several units of server-side apply that are one in the other version.
func packs(r *rule, f *field) bool {
	granular := !f.node.Atomic() && !f.is(schemas.Any)
	invents := r.Absent != nil || r.CEL != nil && (r.CEL.Optional || r.Fields != nil)
	return f.joins != nil && r.Split != nil || invents || granular && f.peer != nil && (f.role == leaf && (f.codec != nil || f.group != nil) || f.peer.node.Atomic())
}

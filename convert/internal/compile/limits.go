package compile

import (
	"fmt"
	"slices"

	"github.com/crdferry/ferry/convert/internal/codec"
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/schemas"
)

// limits returns the rules that the limits in docs/laws.md touch.
func (l *linker) limits(rules []*rule) (limits schemas.Problems) {
	for _, r := range rules {
		if r.broken || r.inLoop {
			continue
		}
		from, to := l.fieldsOf(r)
		for _, f := range []*plan.Field{from, to} {
			if f == nil || r.pattern != "" && f.Rule != r.Rule {
				continue
			}
			subject := f.String()
			if r.pattern != "" {
				subject = "a field that matches " + r.pattern
			}
			for _, format := range limitsAt(r, f) {
				limit := schemas.Problem{Field: r.At, Message: fmt.Sprintf(format, subject)}
				if !slices.Contains(limits, limit) {
					limits = append(limits, limit)
				}
			}
		}
	}
	return limits
}

// limitsAt returns messages with a place for the field.
func limitsAt(r *rule, f *plan.Field) (formats []string) {
	recoded := f.Recode != nil || f.Group != nil || f.Inner != nil
	keeps := f.Keep && (f.Role == plan.Hidden || recoded || f.Parts != nil)
	if codec.Packs(&r.Rule.Rule, f) {
		formats = append(formats,
			"dropping a part of %s from an apply has no effect while the other version has a manager")
	}
	if recoded && f.Keep && f.HasDefault() {
		formats = append(formats, "where a value was left out of %s, setting it to its default looks like no edit")
	}
	if keeps && f.FullPath()[0].Name == "status" {
		formats = append(formats,
			"%s can go stale or revive, as /status writes don't change annotations; keep: false lets it go")
	} else if keeps && f.Role == plan.Hidden && !r.Alias {
		formats = append(formats,
			"where %s is stored in an annotation, changing or removing it doesn't raise metadata.generation")
	}
	return formats
}

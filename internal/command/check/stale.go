package check

import (
	"fmt"
	"slices"

	"github.com/crdferry/ferry/schemas"
)

// staleAcceptances reports those that no warning meets. The user's objects may be too few to tell, so it first looks
// among objects that depend on neither count nor seed: some that have the accepted fields, and those of a default run.
func (r *run) staleAcceptances() (findings []Finding) {
	r.focusedOn(r.fieldsOf(r.acceptances.unneeded())).searchForAccepted()
	r.focusedOn(r.ruled).searchForAccepted()
	for _, a := range r.acceptances.unneeded() {
		message := fmt.Sprintf("the acceptance no longer applies: there is no warning %s", a.name)
		if a.path != "" {
			message += " at " + a.path
		}
		findings = append(findings, Finding{
			Name: staleAcceptance, Problem: schemas.Problem{Field: a.at, Message: message, Fix: "remove it"},
		})
	}
	return findings
}

// searchForAccepted tests ever more objects, until each acceptance has met a warning.
func (r *run) searchForAccepted() {
	for done := 0; done < DefaultCount && len(r.acceptances.unneeded()) > 0; {
		more := min(max(done, enough), DefaultCount-done)
		r.test(DefaultSeed+uint64(done), more)
		done += more
		for _, route := range r.singleSteps() {
			for _, o := range r.judge(route) {
				r.acceptances.reasonFor(o.name, o.subject)
			}
		}
	}
}

// fieldsOf returns the fields that some acceptances cover, or whose counterparts they do. It adds their parents, as
// a warning may be about absence.
func (r *run) fieldsOf(some []*acceptance) map[*schemas.Version][]schemas.Path {
	isCovered := func(path schemas.Path) bool {
		return slices.ContainsFunc(some, func(a *acceptance) bool { return a.covers(path.String()) })
	}
	fields := map[*schemas.Version][]schemas.Path{}
	for _, route := range r.singleSteps() {
		for _, m := range route.mappings {
			if isCovered(m.Field) || slices.ContainsFunc(m.To, isCovered) {
				fields[route.from] = append(fields[route.from], m.Field, m.Field[:len(m.Field)-1])
			}
		}
	}
	return fields
}

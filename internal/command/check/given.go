package check

import (
	"fmt"
	"strings"

	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// Given takes an object of the named version through every other and back. The findings include the accepted ones.
func (c *Checker) Given(text []byte, version string) (findings []Finding) {
	fail := func(format string, args ...any) []Finding {
		return append(findings, Finding{Broken: true, Problem: schemas.Problem{Message: fmt.Sprintf(format, args...)}})
	}
	home := c.CRD.Version(version)
	if home == nil {
		return fail("%s has no version %q: it has %s", c.CRD.Name, version, strings.Join(c.CRD.VersionNames(), ", "))
	}
	in, err := rawjson.DecodeResource(text)
	if err != nil {
		return fail("%s", err)
	}
	if unknown := home.Prune(in); len(unknown) > 0 {
		findings = append(findings, Finding{Problem: schemas.Problem{Message: fmt.Sprintf(
			"the API server would prune fields that %s doesn't have: %s", home.Name, strings.Join(unknown, ", "))}})
	}
	for _, r := range c.routes[home] {
		seen := r.try(in, nil, true)
		for _, s := range seen.sorted() {
			warn := func(name Name, format string, args ...any) {
				findings = append(findings, Finding{
					Problem: schemas.Problem{Message: fmt.Sprintf(format, args...)}, Name: name,
					Cases: []Case{{s.subject, seen[s], 1}}, Reason: c.acceptances.reasonFor(name, s.subject),
				})
			}
			switch s.kind {
			case broken:
				findings = fail("through %s, %s", r.to.Name, seen[s])
			case misconverted, missing, refused:
				warn(invalidities[s.kind], "it is not valid in %s: %s", r.to.Name, seen[s])
			case notInLegacy:
				warn(legacyLoses, "through %s, a legacy annotation alone doesn't bring back %s", r.to.Name, s.subject)
			case leftOut:
				warn(valueLeftOut, "%s can't express its %s, which is left out there", r.to.Name, s.subject)
			case letGo:
				warn(erases, "through %s, keep: false lets go of %s", r.to.Name, s.subject)
			}
		}
	}
	return findings
}

// Package check tests a Conversion on objects, as a cluster would use it, and looks for rules that load and yet are
// wrong.
package check

import (
	"fmt"
	"strings"

	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// Checker tests the rules of one CRD.
type Checker struct {
	*config.Resource
	routes map[*schemas.Version][]*route
}

// New returns a Checker for a resource that has a converter.
func New(r *config.Resource) *Checker {
	c := &Checker{Resource: r, routes: map[*schemas.Version][]*route{}}
	for _, from := range r.CRD.Versions {
		for _, to := range r.CRD.Versions {
			if from != to && r.Converter.Reaches(from.Name, to.Name) {
				c.routes[from] = append(c.routes[from], newRoute(r, from, to))
			}
		}
	}
	return c
}

// All returns a Checker for each resource that has a converter, in the order of their names.
func All(snapshot *config.Snapshot) (checkers []*Checker) {
	for _, r := range snapshot.SortedResources() {
		if r.Converter != nil {
			checkers = append(checkers, New(r))
		}
	}
	return checkers
}

// Given takes an object of the named version through every other and back.
func (c *Checker) Given(text []byte, version string) (failures, warnings []string) {
	home := c.CRD.Version(version)
	if home == nil {
		return []string{
			fmt.Sprintf("%s has no version %q: it has %s",
				c.CRD.Name, version, strings.Join(c.CRD.VersionNames(), ", ")),
		}, nil
	}
	in, err := rawjson.DecodeResource(text)
	if err != nil {
		return []string{err.Error()}, nil
	}
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	if unknown := home.Prune(in); len(unknown) > 0 {
		warn("the API server would prune fields that %s doesn't have: %s", home.Name, strings.Join(unknown, ", "))
	}
	for _, r := range c.routes[home] {
		seen := r.try(in, nil, true)
		for _, s := range seen.sorted() {
			switch s.kind {
			case broken:
				failures = append(failures, fmt.Sprintf("through %s, %s", r.to.Name, seen[s]))
			case invalid:
				warn("it is not valid in %s: %s", r.to.Name, seen[s])
			case leftOut:
				warn("%s can't express its %s, which is left out there", r.to.Name, s.subject)
			case letGo:
				warn("through %s, keep: false lets go of %s", r.to.Name, s.subject)
			}
		}
	}
	return failures, warnings
}

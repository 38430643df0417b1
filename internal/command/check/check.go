// Package check tests a Conversion on objects, as a cluster would use it, and looks for rules that load and yet are
// wrong.
package check

import (
	"slices"

	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/schemas"
)

// Checker tests the rules of one CRD.
type Checker struct {
	*config.Resource
	routes      map[*schemas.Version][]*route
	acceptances acceptances
	// lenders are the resources whose schemas a rule may name in as.
	lenders map[string]*config.Resource
}

// New returns a Checker for a resource that has a converter.
func New(r *config.Resource) *Checker {
	c := &Checker{Resource: r, routes: map[*schemas.Version][]*route{}, acceptances: readAcceptances(r.Conversion)}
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
			c := New(r)
			c.lenders, checkers = snapshot.Resources, append(checkers, c)
		}
	}
	return checkers
}

// wayBack returns the opposite of a route.
func (c *Checker) wayBack(there *route) *route {
	back := c.routes[there.to]
	return back[slices.IndexFunc(back, func(r *route) bool { return r.to == there.from })]
}

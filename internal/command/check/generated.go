package check

import (
	"maps"
	"runtime"
	"slices"
	"sync"

	"github.com/crdferry/ferry/internal/schema/generate"
	"github.com/crdferry/ferry/schemas"
)

// Report is what generated objects have shown.
type Report struct {
	CRD      string     `json:"crd"`
	Objects  int        `json:"objects"`
	Coverage []Coverage `json:"coverage"`
	Kept     []Kept     `json:"kept"`
	// Findings are the errors and then the warnings, worst first, without those that are Accepted.
	Findings []Finding `json:"-"`
	Accepted []Finding `json:"-"`
}

// Coverage is how many of a version's fields some object had.
type Coverage struct {
	Version string   `json:"version"`
	Fields  int      `json:"fields"`
	Missed  []string `json:"missed"`
}

// Kept are the fields of one version that ended up in annotations in another.
type Kept struct {
	From   string   `json:"from"`
	To     string   `json:"to"`
	Fields []string `json:"fields"`
}

// tally is how often a signal was seen, with the first seed that showed it and the detail there.
type tally struct {
	count  int
	seed   uint64
	detail string
}

// run is one use of generated objects. Each object depends on its version and its seed alone.
type run struct {
	*Checker
	versions []*schemas.Version
	hints    hints
	// ruled and leaves are the paths on which objects focus in turn.
	ruled, leaves map[*schemas.Version][]schemas.Path

	mutex   sync.Mutex
	tallies map[*route]map[signal]tally
	covered map[*schemas.Node]bool
}

// The objects that are generated unless the user asks for others.
const (
	DefaultSeed  = 1
	DefaultCount = 500
)

// Generated tests count objects of each version, whose seeds start at seed. It comes after any call of Given, as it
// reports the acceptances that nothing has needed. With a count of 0, it reports only those that are malformed.
func (c *Checker) Generated(seed uint64, count int) Report {
	report := Report{CRD: c.CRD.Name, Coverage: []Coverage{}, Kept: []Kept{}, Findings: c.acceptances.mistakes()}
	if count == 0 {
		return report
	}
	r := c.newRun()
	r.test(seed, count)
	report.Objects = count * len(r.versions)
	var observed []observation
	for _, v := range r.versions {
		report.Coverage = append(report.Coverage, r.coverage(v))
		for _, route := range c.routes[v] {
			report.Findings = append(report.Findings, r.brokenLaws(route)...)
			observed = slices.Concat(observed, r.judge(route), route.unusedPairs(), route.secondOpinion())
			if fields := r.subjects(route, keeps); fields != nil && route.step >= 0 {
				report.Kept = append(report.Kept, Kept{v.Name, route.to.Name, fields})
			}
		}
	}
	warnings, accepted := r.findings(observed)
	report.Findings, report.Accepted = slices.Concat(report.Findings, warnings, r.staleAcceptances()), accepted
	return report
}

func (c *Checker) newRun() *run {
	r := &run{
		Checker: c, ruled: map[*schemas.Version][]schemas.Path{}, leaves: map[*schemas.Version][]schemas.Path{},
		versions: slices.DeleteFunc(c.CRD.OldestFirst(), func(v *schemas.Version) bool { return c.routes[v] == nil }),
	}
	for _, v := range r.versions {
		for path, node := range v.Fields() {
			if len(node.Fields) == 0 && node.Items == nil {
				r.leaves[v] = append(r.leaves[v], path)
			}
		}
	}
	for _, route := range r.singleSteps() {
		for _, m := range route.ruled {
			r.ruled[route.from] = append(r.ruled[route.from], m.Field)
		}
	}
	r.hints = r.findHints()
	return r.focusedOn(r.ruled)
}

// focusedOn returns a run that has seen nothing yet, and whose objects have the given fields in turn.
func (r *run) focusedOn(paths map[*schemas.Version][]schemas.Path) *run {
	return &run{
		Checker: r.Checker, versions: r.versions, hints: r.hints, ruled: paths, leaves: r.leaves,
		tallies: map[*route]map[signal]tally{}, covered: map[*schemas.Node]bool{},
	}
}

// singleSteps returns the routes between neighbours, which are the ones whose rules are judged.
func (r *run) singleSteps() (routes []*route) {
	for _, v := range r.versions {
		routes = append(routes, r.routes[v]...)
	}
	return slices.DeleteFunc(routes, func(route *route) bool { return route.step < 0 })
}

// test adds count objects of each version to the tallies.
func (r *run) test(seed uint64, count int) {
	var group sync.WaitGroup
	workers := runtime.GOMAXPROCS(0)
	for worker := range workers {
		group.Go(func() {
			g, covered := generate.New(0), map[*schemas.Node]bool{}
			for _, v := range r.versions {
				for i := worker; i < count; i += workers {
					in := r.object(g, v, seed+uint64(i))
					cover(v.Root, in, covered)
					for _, route := range r.routes[v] {
						r.count(route, seed+uint64(i), r.try(g, route, in, seed+uint64(i)))
					}
				}
			}
			r.mutex.Lock()
			defer r.mutex.Unlock()
			maps.Copy(r.covered, covered)
		})
	}
	group.Wait()
}

func isPartial(seed uint64) bool { return seed%5 == 0 }

func (r *run) object(g *generate.Generator, v *schemas.Version, seed uint64) object {
	g.Reseed(seed)
	g.Hints, g.Partial = r.hints, isPartial(seed)
	var focus []schemas.Path
	for _, paths := range [][]schemas.Path{r.ruled[v], r.leaves[v]} {
		if len(paths) > 0 && seed%4 != 0 { // absence counts too
			focus = append(focus, paths[(seed-seed/4)%uint64(len(paths))])
		}
	}
	made := g.Object(r.CRD, v, focus...)
	if seed%2 == 0 && !g.Partial {
		v.Default(made)
	}
	return made
}

func (r *run) try(g *generate.Generator, route *route, in object, seed uint64) signals {
	g.Reseed(seed)
	return route.try(in, g, !isPartial(seed))
}

func (r *run) count(route *route, seed uint64, seen signals) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.tallies[route] == nil {
		r.tallies[route] = map[signal]tally{}
	}
	for s, detail := range seen {
		t := r.tallies[route][s]
		t.count++
		if t.count == 1 || seed < t.seed {
			t.seed, t.detail = seed, detail
		}
		r.tallies[route][s] = t
	}
}

func (r *run) subjects(route *route, of kind) (subjects []string) {
	for s := range r.tallies[route] {
		if s.kind == of {
			subjects = append(subjects, s.subject)
		}
	}
	slices.Sort(subjects)
	return subjects
}

func cover(node *schemas.Node, value any, covered map[*schemas.Node]bool) {
	if node == nil {
		return
	}
	covered[node] = true
	switch v := value.(type) {
	case object:
		for name, member := range v {
			cover(node.Find(schemas.Path{{Name: name}}), member, covered)
		}
	case []any:
		for _, item := range v {
			cover(node.Items, item, covered)
		}
	}
}

func (r *run) coverage(v *schemas.Version) Coverage {
	c := Coverage{Version: v.Name, Fields: len(r.leaves[v]), Missed: []string{}}
	for _, path := range r.leaves[v] {
		if !r.covered[v.Root.Find(path)] {
			c.Missed = append(c.Missed, path.String())
		}
	}
	return c
}

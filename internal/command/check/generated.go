package check

import (
	"maps"
	"runtime"
	"slices"
	"sync"

	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/schema/generate"
	"github.com/crdferry/ferry/schemas"
)

// Report is what generated objects have shown.
type Report struct {
	CRD      string     `json:"crd"`
	Objects  int        `json:"objects"`
	Coverage []Coverage `json:"coverage"`
	Kept     []Kept     `json:"kept"`
	Findings []Finding  `json:"-"`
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

// tally is how often a signal was seen, and the first seed that showed it.
type tally struct {
	count int
	seed  uint64
}

// run is one use of generated objects. Each object depends on its version and its seed alone.
type run struct {
	*Checker
	hints map[*schemas.Node][]any
	// ruled and leaves are the paths on which objects focus in turn.
	ruled, leaves map[*schemas.Version][]schemas.Path

	mutex   sync.Mutex
	tallies map[*route]map[signal]tally
	covered map[*schemas.Node]bool
}

// Generated tests count objects of each version, whose seeds start at seed.
func (c *Checker) Generated(seed uint64, count int) Report {
	r := &run{
		Checker: c, ruled: map[*schemas.Version][]schemas.Path{}, leaves: map[*schemas.Version][]schemas.Path{},
		tallies: map[*route]map[signal]tally{}, covered: map[*schemas.Node]bool{},
	}
	versions := slices.DeleteFunc(c.CRD.OldestFirst(), func(v *schemas.Version) bool { return c.routes[v] == nil })
	r.prepare(versions)
	var group sync.WaitGroup
	workers := runtime.GOMAXPROCS(0)
	for worker := range workers {
		group.Go(func() {
			g, covered := generate.New(0), map[*schemas.Node]bool{}
			for _, v := range versions {
				for i := worker; i < count; i += workers {
					in := r.object(g, v, seed+uint64(i))
					cover(v.Root, in, covered)
					for _, route := range c.routes[v] {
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
	report := Report{CRD: c.CRD.Name, Objects: count * len(versions), Coverage: []Coverage{}, Kept: []Kept{}}
	for _, v := range versions {
		report.Coverage = append(report.Coverage, r.coverage(v))
		for _, route := range c.routes[v] {
			report.Findings = append(report.Findings, r.judge(route)...)
			if fields := r.subjects(route, keeps); fields != nil && route.step >= 0 {
				report.Kept = append(report.Kept, Kept{v.Name, route.to.Name, fields})
			}
		}
	}
	return report
}

// prepare finds the values that the rules can read: those that they name, the defaults, and what they write on the way
// back.
func (r *run) prepare(versions []*schemas.Version) {
	hints, g := map[*schemas.Node][]any{}, generate.New(0)
	hint := func(node *schemas.Node, value any) {
		isValue := func(known any) bool { return jsondiff.Equal(known, value) }
		if value != nil && len(hints[node]) < 32 && !slices.ContainsFunc(hints[node], isValue) {
			hints[node] = append(hints[node], value)
		}
	}
	for _, v := range versions {
		for path, node := range v.Fields() {
			if len(node.Fields) == 0 && node.Items == nil {
				r.leaves[v] = append(r.leaves[v], path)
			}
		}
		for _, route := range r.routes[v] {
			r.tallies[route] = map[signal]tally{}
			if route.step < 0 {
				continue
			}
			for _, m := range route.ruled {
				r.ruled[v] = append(r.ruled[v], m.Field)
				if len(m.To) != 1 {
					continue
				}
				source, target := v.Root.Find(m.Field), route.to.Root.Find(m.To[0])
				hint(source, source.Structural.Default.Object)
				if m.Rule.Recur != "" {
					holder := m.Field[:len(m.Field)-1]
					if like, _ := schemas.ParsePath(m.Rule.Recur); like.Covers(m.Field) {
						holder = like
					}
					g.Hints = hints // so that some go deeper
					for range 20 {
						hint(source.Items, first(holder, g.Object(r.CRD, v, m.Field)))
					}
				}
				for _, pair := range m.Rule.Values {
					text := pair.From.Raw
					if r.Conversion.Spec.Steps[route.step].To == v.Name {
						text = pair.To.Raw
					}
					value, _ := rawjson.Decode(string(text)) // the rule has compiled
					hint(source, value)
				}
				if target.Type != schemas.String || target.Enum() != nil || m.Codec == "" && source.Enum() == nil {
					continue
				}
				for try := range 20 {
					// A rule may make a value from absence.
					focus := m.Field[:len(m.Field)-try%2]
					there, _ := hop(r.Converter, g.Object(r.CRD, v, focus), route.to) // the run reports a failure
					hint(target, first(m.To[0], there))
				}
			}
		}
	}
	r.hints = hints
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
	for s := range seen {
		t := r.tallies[route][s]
		t.count++
		if t.count == 1 || seed < t.seed {
			t.seed = seed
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

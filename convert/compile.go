package convert

import (
	"fmt"
	"slices"

	validation "k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

// hop is one direction of a step.
type hop struct {
	id       int
	from, to side
	header   string  // how the annotations that it writes begin
	legacy   *legacy // nil for none
}

// Compile checks a document against its CRD and returns all the problems with it.
// The Converter is nil if any of them is more than drift. With drift, fields that
// have no rule are kept, and rules for what the CRD lacks are left aside.
func Compile(crd *schemas.CRD, doc *v1alpha1.Conversion, funcs ...Func) (*Converter, schemas.Problems) {
	c := &Converter{crd: crd, funcs: funcs, routes: map[[2]string][]*hop{}, apiVersions: map[string]*rawjson.Value{}}
	var problems schemas.Problems
	steps := validation.NewPath("spec", "steps")
	for _, v := range crd.Versions {
		c.routes[[2]string{v.Name, v.Name}] = nil
		c.apiVersions[v.Name] = constant(crd.Group + "/" + v.Name)
	}
	for i, step := range doc.Spec.Steps {
		c.compileStep(step, steps.Index(i), &problems)
	}
	c.reportUnreached(steps, &problems)
	if problems.Fatal() {
		return nil, problems
	}
	learned := map[*hop]bool{}
	for _, h := range c.hops {
		c.learnDefaults(h, learned)
		h.to.root.walk(func(f *field) {
			c.embeds = c.embeds || f.node.Structural.XEmbeddedResource
		})
	}
	for _, h := range c.hops {
		c.learnFills(h)
		c.findDependents(h)
	}
	return c, problems
}

func (c *Converter) compileStep(step v1alpha1.Step, at *validation.Path, problems *schemas.Problems) {
	from, to := c.crd.ResolveVersion(step.From, at.Child("from"), problems), c.crd.ResolveVersion(step.To, at.Child("to"), problems)
	if from == nil || to == nil {
		checkRuleForms(step, at, problems)
		return
	}
	if from == to {
		problems.Add(at.Child("to"), fmt.Sprintf("the step goes from %s to itself, which is a cycle", from.Name), "name two versions")
		return
	}
	if c.Reaches(from.Name, to.Name) {
		problems.Add(at, fmt.Sprintf("the steps form a cycle: earlier ones already lead from %s to %s", from.Name, to.Name),
			"remove a step, so that there is one route between any two versions")
		return
	}
	l := &linker{at: at.Child("rules"), problems: problems, funcs: c.funcs}
	rules := l.readRules(step.Rules, from, to)
	l.link(rules)
	l.closeLoops(rules)
	for _, root := range []*field{l.from.root, l.to.root} {
		findShortcuts(root)
		findUnproven(root)
		root.walk((*field).indexChildren)
	}
	c.limits = append(c.limits, l.limits(rules)...)

	up, down := c.newHop(l.from, l.to), c.newHop(l.to, l.from)
	if step.Legacy != nil {
		compileLegacy(*step.Legacy, up, down, at.Child("legacy"), problems)
		c.limits = append(c.limits, Limit{at.Child("legacy"), "until an object is written through " + step.Legacy.Version + ", its hidden values are one unit to apply, and admission doesn't check them"})
	}
	c.editsMetadata = c.editsMetadata || step.Legacy != nil || slices.ContainsFunc(rules, func(r *rule) bool { return isKeyPath(r.fromPath) || isKeyPath(r.toPath) })
	near, far := c.reachedFrom(from.Name), c.reachedFrom(to.Name)
	for _, a := range near {
		for _, b := range far {
			c.routes[[2]string{a, b}] = slices.Concat(c.routes[[2]string{a, from.Name}], []*hop{up}, c.routes[[2]string{to.Name, b}])
			c.routes[[2]string{b, a}] = slices.Concat(c.routes[[2]string{b, to.Name}], []*hop{down}, c.routes[[2]string{from.Name, a}])
		}
	}
}

func (c *Converter) newHop(from, to side) *hop {
	quote := func(s string) []byte { return rawjson.AppendQuote(nil, s) }
	h := &hop{id: len(c.hops), from: from, to: to, header: fmt.Sprintf(`{"format":%s,"group":%s,"kind":%s,"from":%s,"to":%s,`,
		formatVersion, quote(c.crd.Group), quote(c.crd.Kind), quote(from.version.Name), quote(to.version.Name))}
	c.hops = append(c.hops, h)
	return h
}

// Reaches reports whether the steps lead from one version to another.
func (c *Converter) Reaches(from, to string) bool {
	_, found := c.routes[[2]string{from, to}]
	return found
}

func (c *Converter) reachedFrom(version string) []string {
	return slices.DeleteFunc(c.crd.VersionNames(), func(other string) bool { return !c.Reaches(version, other) })
}

// reportUnreached names the versions in use that lie outside the largest group of connected ones.
func (c *Converter) reportUnreached(at *validation.Path, problems *schemas.Problems) {
	var main []string
	for _, v := range c.crd.Versions {
		if group := c.reachedFrom(v.Name); len(group) > len(main) || len(group) == len(main) && v.Storage {
			main = group
		}
	}
	for _, v := range c.crd.Versions {
		if (v.Served || v.Storage) && !slices.Contains(main, v.Name) {
			problems.AddDrift(at, fmt.Sprintf("no step reaches version %s, which is served or stored, from %s", v.Name, main[0]),
				fmt.Sprintf("add a step between %s and %s", v.Name, main[len(main)-1]))
		}
	}
}

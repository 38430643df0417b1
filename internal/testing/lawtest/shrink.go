package lawtest

import (
	"slices"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/schema/generate"
	"github.com/crdferry/ferry/schemas"
)

// Check returns nil if a case breaks no law.
func (c Case) Check() (*Violation, error) {
	loaded, err := c.Load()
	if err != nil {
		return nil, err
	}
	return loaded.Try(c.Trial), nil
}

// Shrink returns a case that breaks a law in the same way, and from which no version, rule, field or value can be
// taken.
func Shrink(c Case, violation *Violation) (Case, *Violation) {
	fails := func(l *Loaded, trial Trial) bool {
		found := l.Try(trial)
		if found == nil || found.check != violation.check {
			return false
		}
		violation = found
		return true
	}
	c = recode[Case](c)
	for before := ""; before != c.String(); {
		before = c.String()
		loaded := must(c.Load())
		c.Trial = shrinkTrial(c.Trial, func(trial Trial) bool { return fails(loaded, trial) })
		for i := 0; ; i++ {
			candidate, exists := nthSimpler(c, i)
			if !exists {
				break
			}
			if loaded, err := candidate.Load(); err == nil && fails(loaded, candidate.Trial) {
				c, i = candidate, i-1
			}
		}
	}
	return c, violation
}

func shrinkTrial(trial Trial, fails func(Trial) bool) Trial {
	trial = recode[Trial](trial)
	trial.Route = shrinkList(trial.Route, func(route []string) bool {
		trial.Route = route
		return fails(trial)
	})
	trial.History = shrinkList(trial.History, func(history []Apply) bool {
		trial.History = history
		return fails(trial)
	})
	for _, o := range trial.objects() {
		*o = generate.Shrink(*o, func(smaller object) bool {
			*o = smaller
			return fails(trial)
		})
	}
	if trial.Edit != nil && trial.Edit.Value != nil {
		trial.Edit.Value = generate.Shrink(object{"value": trial.Edit.Value}, func(smaller object) bool {
			trial.Edit.Value = smaller["value"]
			return smaller["value"] != nil && fails(trial)
		})["value"]
	}
	return trial
}

func (t *Trial) objects() []*object {
	all := []*object{&t.Object, &t.Other}
	for i := range t.History {
		all = append(all, &t.History[i].Object)
	}
	return slices.DeleteFunc(all, func(o *object) bool { return *o == nil })
}

func shrinkList[T any](list []T, fails func([]T) bool) []T {
	for i := len(list) - 1; i >= 0; i-- {
		if shorter := slices.Delete(slices.Clone(list), i, i+1); fails(shorter) {
			list = shorter
		}
	}
	return list
}

// nthSimpler returns a copy of a case with one of its simplifications made.
func nthSimpler(c Case, n int) (Case, bool) {
	c = recode[Case](c)
	all := c.simplifications()
	if n >= len(all) {
		return c, false
	}
	all[n]()
	c.tidy()
	return c, true
}

// simplifications returns changes to a case, the largest first. Each makes it smaller.
func (c *Case) simplifications() (all []func()) {
	offer := func(applies bool, simplify func()) {
		if applies {
			all = append(all, simplify)
		}
	}
	for _, version := range c.VersionNames() {
		offer(len(c.Versions) > 2, func() { c.dropVersion(version) })
	}
	for _, version := range c.VersionNames() {
		for _, p := range c.Versions[version].places() {
			offer(!p.isItem(), func() { c.dropEverywhere(version, p) })
			offer(!p.isItem(), func() { c.dropField(version, p) })
			offer(p.Default != nil, func() { p.Default = nil })
			offer(p.Nullable, func() { p.Nullable = false })
			offer(p.Required != nil && !p.isItem(), func() { p.Required = nil })
			offer(p.KeepsUnknown && len(p.Properties) > 0, func() { p.KeepsUnknown = false })
			offer(p.ListType != "", func() { p.ListType, p.ListKeys, p.Items.Required = "", nil, nil })
			offer(p.MapType != "", func() { p.MapType = "" })
		}
	}
	for i := range c.Steps {
		step := &c.Steps[i]
		offer(step.Legacy != nil || step.Legacies != nil, func() { step.Legacy, step.Legacies = nil, nil })
		offer(step.OmitEmpty != "", func() { step.OmitEmpty = "" })
		for k := range step.Rules {
			rule := &step.Rules[k]
			offer(true, func() { step.Rules = slices.Delete(step.Rules, k, k+1) })
			offer(rule.Absent != nil, func() { rule.Absent = nil })
			offer(rule.OmitEmpty != "" || rule.MarkParts, func() { rule.OmitEmpty, rule.MarkParts = "", false })
			offer(rule.Keep != nil, func() { rule.Keep = nil })
		}
	}
	return all
}

func (c *Case) dropVersion(version string) {
	delete(c.Versions, version)
	c.Steps = slices.DeleteFunc(c.Steps, func(step v1alpha1.Step) bool {
		return step.From == version || step.To == version
	})
	if c.Stored == version {
		c.Stored = c.VersionNames()[0]
	}
}

// dropEverywhere removes a field with all that rules tie to it.
func (c *Case) dropEverywhere(version string, p *place) {
	loaded, err := c.Load()
	if err != nil {
		return
	}
	t := loaded.throughout()
	doomed := t.of(p.Schema)
	for _, other := range c.VersionNames() {
		for _, q := range c.Versions[other].places() {
			if t.of(q.Schema) == doomed && !q.isItem() && (other != version || q.Schema != p.Schema) {
				c.dropField(other, q)
			}
		}
	}
	c.dropField(version, p)
}

// dropField removes a field from one version, with the rules for it and for what is below it.
func (c *Case) dropField(version string, p *place) {
	delete(p.parent.Properties, p.name())
	for i, step := range c.Steps {
		c.Steps[i].Rules = slices.DeleteFunc(step.Rules, func(rule v1alpha1.Rule) bool {
			path, err := schemas.ParsePath(map[string]string{step.From: rule.From, step.To: rule.To}[version])
			return err == nil && p.path.Covers(path)
		})
	}
}

// tidy takes from the objects, the defaults and the edit what the schemas no longer have.
func (c *Case) tidy() {
	for _, root := range c.Versions {
		for _, p := range root.places() {
			p.prune(p.Default)
		}
		root.mend()
	}
	for _, o := range c.objects() {
		if root := c.Versions[versionOf(*o)]; root != nil {
			kept := content(*o)
			for name := range kept {
				if root.Properties[name] == nil {
					delete(*o, name)
				}
			}
			root.prune(kept)
		}
	}
	if c.Edit != nil && len(c.Route) > 0 {
		s := c.Versions[c.Route[0]]
		for _, name := range c.Edit.Path {
			s = s.member(name)
		}
		s.prune(c.Edit.Value)
	}
}

func (s *Schema) prune(value any) {
	members, _ := value.(object)
	items, _ := value.([]any)
	if s == nil || s.Type == "" {
		return
	}
	for name, member := range members {
		if s.member(name) == nil && !s.KeepsUnknown {
			delete(members, name)
		}
		s.member(name).prune(member)
	}
	for _, item := range items {
		s.Items.prune(item)
	}
}

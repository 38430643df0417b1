package probe

import (
	"math/rand/v2"
	"slices"

	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/internal/schema/generate"
	"github.com/crdferry/ferry/internal/schema/structural"
	"github.com/crdferry/ferry/schemas"
)

// Survey is what a webhook does from one version to another. It tries each field by itself, as a webhook refuses a
// whole object for one value, and one field may hide another.
type Survey struct {
	*Box
	CRD      *schemas.CRD
	From, To *schemas.Version
	Root     *Field
	// Back is the other direction.
	Back *Survey
	// Trials are all that were made for a field, and converted. Real are those of the samples.
	Trials, Real []*Trial
	// Ignored are the annotations of From in which the webhook keeps what that version lacks. A name may end with *.
	Ignored []string
	// LacksSource tells which mismatches are Partial. It may be nil.
	LacksSource func(Mismatch) bool

	fields    int
	generator *generate.Generator
	random    *rand.Rand
	// alike are objects from the samples, by the names that their schema has.
	alike map[string][]any
	// metadata has a value for each label and annotation of the samples, by its kind and its name.
	metadata map[[2]string]string
}

// Explore surveys both directions between two versions. The samples are real objects of the CRD, in any version.
func Explore(box *Box, crd *schemas.CRD, from, to *schemas.Version, samples []object, seed uint64) *Survey {
	up, down := newSurvey(box, crd, from, to, seed), newSurvey(box, crd, to, from, seed)
	up.Back, down.Back = down, up
	// A field has room for few samples, so those that the webhook takes come first.
	trials := [][]*Trial{up.takeSamples(samples), down.takeSamples(samples)}
	for i, s := range []*Survey{up, down} {
		for _, t := range trials[i] {
			s.Root.addSample(t.In)
			s.Back.Root.addSample(t.Out)
		}
	}
	for _, s := range []*Survey{up, down} {
		s.explore(s.Root)
	}
	return up
}

func newSurvey(box *Box, crd *schemas.CRD, from, to *schemas.Version, seed uint64) *Survey {
	s := &Survey{
		Box: box, CRD: crd, From: from, To: to, alike: map[string][]any{}, metadata: map[[2]string]string{},
		generator: generate.New(seed), random: rand.New(rand.NewPCG(seed, 1)),
	}
	s.Root = s.newField(from.Root, nil, nil)
	return s
}

// Ask has the webhook convert the trials, and returns those that it has.
func (s *Survey) Ask(trials ...*Trial) []*Trial {
	s.ask(trials, s.CRD, s.To)
	return slices.DeleteFunc(slices.Clone(trials), func(t *Trial) bool { return t.Out == nil })
}

// Try is Ask for trials of leaves, which it adds to their fields.
func (s *Survey) Try(trials []*Trial) {
	for _, t := range s.Ask(trials...) {
		t.Field.Trials, s.Trials = append(t.Field.Trials, t), append(s.Trials, t)
	}
	for _, t := range trials {
		if t.Field.Trials == nil {
			t.Field.Refusal = t.Refusal
		} else {
			t.Field.Refusal = ""
		}
	}
}

// Further returns trials of the values that a leaf hasn't had, in the surroundings in which it has had an effect.
func (f *Field) Further(values ...any) (trials []*Trial) {
	with := bare
	if len(f.Trials) > 0 && f.Trials[len(f.Trials)-1].Filled {
		with = filled
	}
	return f.untried(values, with)
}

// FeedBack tries, in the other direction, the strings that the webhook has made of other values.
func (s *Survey) FeedBack() {
	var trials []*Trial
	for _, f := range s.Root.All() {
		for _, e := range f.Effects() {
			if e.Strength == Varying && e.Target.Is(schemas.String) {
				trials = append(trials, e.Target.Further(e.Target.In(f.Trials[0].Out))...)
			}
		}
	}
	s.Back.Try(trials)
}

func (f *Field) untried(values []any, with surroundings) (trials []*Trial) {
	for _, value := range values {
		has := func(t *Trial) bool { return t.Filled == (with != bare) && jsondiff.Equal(t.Value, value) }
		if value != nil && !slices.ContainsFunc(f.Trials, has) && !slices.ContainsFunc(trials, has) {
			trials = append(trials, f.holding(value, with))
		}
	}
	return trials
}

func (s *Survey) explore(outer *Field) {
	s.exploreContainers([]*Field{outer})
	leaves := slices.DeleteFunc(outer.All(), func(f *Field) bool { return !f.IsLeaf() || f.Refusal != "" })
	s.exploreLeaves(leaves)
	for _, f := range outer.All() {
		if f.refusesItsFields() && s.findNeeds(f) {
			s.exploreLeaves(slices.DeleteFunc(f.All(), func(g *Field) bool { return !g.IsLeaf() || g.Trials != nil }))
		}
	}
	// A part may need the other parts, and the field of an item may need the item's key.
	var trials []*Trial
	for _, f := range leaves {
		if f.isIdle() {
			trials = append(trials, f.untried(f.taken(), filled)...)
		}
	}
	s.Try(trials)
}

// exploreContainers goes a level at a time, as a refused container tells nothing of what is in it.
func (s *Survey) exploreContainers(level []*Field) {
	level = slices.DeleteFunc(level, (*Field).IsLeaf)
	if len(level) == 0 {
		return
	}
	var trials []*Trial
	for _, f := range level {
		trials = append(trials, f.Holding(f.emptyValue()))
	}
	s.Ask(trials...)
	var next []*Field
	for _, t := range trials {
		if t.Out != nil {
			t.Field.Empty, s.Trials = t, append(s.Trials, t)
		}
		if t.Out != nil || t.Field.Is(schemas.Object) && s.findNeeds(t.Field) || t.Field.Items != nil {
			next = append(next, t.Field.Members()...)
			continue
		}
		for _, f := range t.Field.All() {
			f.Refusal = t.Refusal
		}
	}
	s.exploreContainers(next)
}

func (s *Survey) exploreLeaves(leaves []*Field) {
	forms := map[*Field][][]any{}
	for _, f := range leaves {
		forms[f] = f.forms()
		forms[f][0] = slices.Concat(forms[f][0], f.samples)
	}
	for n := 0; len(leaves) > 0; n++ {
		var trials []*Trial
		for _, f := range leaves {
			trials = append(trials, f.untried(forms[f][n], bare)...)
		}
		s.Try(trials)
		// A field with no type may take each form in another way.
		leaves = slices.DeleteFunc(slices.Clone(leaves), func(f *Field) bool {
			return len(forms[f]) == n+1 || !f.isIdle() && !f.Is(schemas.Any)
		})
	}
}

// taken are the values that the webhook has converted.
func (f *Field) taken() (values []any) {
	for _, t := range f.Trials {
		values = append(values, t.Value)
	}
	return values
}

// Spell says that a string spells values of a schema, and explores those.
func (f *Field) Spell(format string, node *schemas.Node) {
	s := f.Survey
	for _, t := range f.Trials {
		t.Field = nil
	}
	f.Text, f.Node, f.Guessed, f.Trials, f.Refusal = format, node, true, nil, ""
	f.grow()
	samples := f.samples
	f.samples = nil
	for _, sample := range samples {
		f.addSample(sample)
	}
	s.Back.forgetShown()
	s.explore(f)
}

// AddMetadata makes a field of a label or an annotation, and explores it.
func (s *Survey) AddMetadata(kind, name string) {
	holder := s.Root
	for _, next := range []string{"metadata", kind} {
		if holder.Child(next) == nil {
			holder.addChild(next, NodeOf(schemas.Object)).Empty = s.Root.Empty
		}
		holder = holder.Child(next)
	}
	s.Back.forgetShown()
	f := holder.addChild(name, NodeOf(schemas.String))
	f.addSample(s.metadata[[2]string{kind, name}])
	s.explore(f)
}

// NodeOf returns a schema that has only a type.
func NodeOf(t schemas.Type) *schemas.Node {
	return &schemas.Node{Type: t, Structural: new(structural.OfType(string(t)))}
}

func (s *Survey) forgetShown() {
	for _, t := range s.Trials {
		t.shown = nil
	}
}

package probe

import (
	"fmt"
	"slices"
)

// Loss is a field that doesn't come back from a round trip through the webhook.
type Loss struct {
	Version string `json:"version"`
	Through string `json:"through"`
	Field   string `json:"field"`
	// Value and Back are set if only some values are lost, or change.
	Value any `json:"value,omitempty"`
	Back  any `json:"back,omitempty"`
}

func (l Loss) String() string {
	switch {
	case l.Value == nil:
		return l.Field
	case l.Back == nil:
		return fmt.Sprintf("%s, if it is %.60s", l.Field, JSON(l.Value))
	}
	return fmt.Sprintf("%s, where %.60s comes back as %.60s", l.Field, JSON(l.Value), JSON(l.Back))
}

// Returning has the webhook convert back the trials of some leaves, and returns those whose value is there again.
func (s *Survey) Returning(trials []*Trial) []*Trial {
	s.goBack(trials)
	return slices.DeleteFunc(slices.Clone(trials), func(t *Trial) bool {
		back := t.Field.In(t.back.Out)
		return back == nil || !t.Field.Holds(back, t.Value)
	})
}

// Losses returns the outermost fields that are lost.
func (s *Survey) Losses() []Loss {
	tried := map[*Field][]*Trial{}
	var all []*Trial
	s.Edges()
	for _, f := range s.Root.All() {
		tried[f] = f.telling()
		if f.Effects() != nil {
			tried[f] = append(tried[f], f.convertedEdges()...)
		}
		all = append(all, tried[f]...)
	}
	s.goBack(all)
	losses, _, _ := s.Root.losses(tried)
	return losses
}

// telling are the trials whose round trips say what becomes of a leaf. One is enough for a value that is copied.
func (f *Field) telling() []*Trial {
	trials := slices.DeleteFunc(slices.Clone(f.Trials), func(t *Trial) bool {
		// A webhook's Go type may lack the made-up field, and have others.
		return IsEmpty(t.Value) || t.Filled != f.Trials[len(f.Trials)-1].Filled || f.IsOpaque() && HasToken(t.Value)
	})
	if effects := f.Effects(); f.Node.Enum() == nil && (effects == nil || effects[0].Strength == Exact) {
		return trials[:min(1, len(trials))]
	}
	return trials
}

// losses also reports whether some value was tried, and whether all of them are gone.
func (f *Field) losses(trials map[*Field][]*Trial) (losses []Loss, tried, gone bool) {
	loss, gone := Loss{Version: f.Survey.From.Name, Through: f.Survey.To.Name, Field: f.String()}, true
	for _, t := range trials[f] {
		if t.back.Out == nil {
			tried, gone = true, false
			continue
		}
		back := f.In(t.back.Out)
		tried, gone = true, gone && f.isZero(back) && !f.sameIn(back, t.Value)
		if losses == nil && !f.sameIn(back, t.Value) && !f.IsOpaque() {
			losses = []Loss{{loss.Version, loss.Through, loss.Field, t.Value, back}}
		}
	}
	for _, member := range f.Members() {
		inner, innerTried, innerGone := member.losses(trials)
		losses, tried, gone = append(losses, inner...), tried || innerTried, gone && (innerGone || !innerTried)
	}
	if tried && gone && f.Parent != nil {
		losses = []Loss{loss}
	}
	return losses, tried, gone
}

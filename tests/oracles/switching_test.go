package oracles

import (
	"slices"

	"github.com/crdferry/ferry/internal/json/jsondiff"
)

// checkSwitching has one webhook convert back what the other has converted, as happens around a switch or a rollback.
// Either way, all must return that returns when upstream converts both ways.
func (c *comparison) checkSwitching(trials []trial) {
	ownWayBack := c.backByUpstream(trials, func(t trial) object { return t.theirs })
	unaidedWayBack := ownWayBack
	if slices.ContainsFunc(trials, func(t trial) bool { return len(c.ownAnnotations(t.theirs)) > 0 }) {
		unaidedWayBack = c.backByUpstream(trials, func(t trial) object { return c.visible(t.theirs) })
	}
	afterRollback := c.backByUpstream(trials, func(t trial) object { return t.ours })

	for i, t := range trials {
		if ownWayBack[i].JSON == nil {
			continue // upstream restores nothing
		}
		own := pruned(ownWayBack[i].JSON, c.from)
		expected := restored{lost: c.differences(c.from, t.object, own)}
		if unaidedWayBack[i].JSON != nil {
			expected.zeros = zerosFromAnnotation(t.object, own, pruned(unaidedWayBack[i].JSON, c.from))
		}
		c.note(takeOver, t.input, c.shortOf(expected, t.input, c.byFerry(encode(t.theirs), c.from)))
		if afterRollback[i].JSON == nil {
			c.record(rollback, "the whole object", t.input, "upstream refuses it: "+afterRollback[i].Refusal)
			continue
		}
		c.note(rollback, t.input, c.shortOf(expected, t.input, pruned(afterRollback[i].JSON, c.from)))
	}
}

func (c *comparison) backByUpstream(trials []trial, output func(trial) object) []Answer {
	var texts [][]byte
	for _, t := range trials {
		texts = append(texts, encode(output(t)))
	}
	return must(c.oracle.Convert(c.apiVersion(c.from), texts...))
}

// restored says how much of an input upstream's own round trip gives back.
type restored struct {
	lost []difference
	// zeros are the places of each false or 0 that only upstream's annotation brings back. To upstream they aren't
	// the same as an absent field.
	zeros [][]string
}

func zerosFromAnnotation(in, withAnnotation, without object) (places [][]string) {
	for _, d := range jsondiff.Differences(without, withAnnotation) {
		if d.Before == nil && (d.After == false || d.After == int64(0)) && valueAt(in, d.Path) == d.After {
			places = append(places, d.Path)
		}
	}
	return places
}

// shortOf returns the places where back differs from the input, although upstream's own round trip doesn't.
func (c *comparison) shortOf(expected restored, in input, back object) []difference {
	missed := slices.DeleteFunc(c.differences(c.from, in.object, back), func(d difference) bool {
		return slices.ContainsFunc(expected.lost, d.isWithin)
	})
	for _, place := range expected.zeros {
		if valueAt(back, place) == nil {
			missed = append(missed, difference{
				place: place, depth: len(place), want: valueAt(in.object, place), version: c.from,
			})
		}
	}
	return missed
}

package learn

import (
	"fmt"
	"slices"

	"github.com/crdferry/ferry/schemas"
)

// fewestReused is the number of rules from which as is worth a line.
const fewestReused = 3

// inside is the rules within a pair of objects, by their text relative to those.
type inside struct {
	*learner
	link
	rules map[string]link
}

func (l *learner) insides(rules []rule) (all []inside) {
	for _, f := range l.sides[0].Root.All()[1:] {
		in := inside{l, link{f, l.partner[f]}, map[string]link{}}
		if !f.Is(schemas.Object) || !in.link[1].Is(schemas.Object) {
			continue
		}
		for _, r := range rules {
			if text, ok := relative(r, in.link); ok {
				in.rules[text] = r.fields
			}
		}
		if len(in.rules) >= fewestReused {
			all = append(all, in)
		}
	}
	return all
}

func relative(r rule, outer link) (text string, ok bool) {
	for side, f := range r.fields {
		if f != nil && !f.Within(outer[side]) || f == outer[0] {
			return "", false
		}
		if text += "|"; f != nil {
			text += fmt.Sprint(f.Path[len(outer[side].Path):])
		}
	}
	return text + keysOf(r), r.isLiteral()
}

// foldReuse replaces the rules in an object by as, where an object of its type has them too. The largest saving goes
// first.
func (l *learner) foldReuse(learners ...*learner) {
	var sources []inside
	for _, source := range learners {
		sources = append(sources, source.insides(source.literal)...)
	}
	for tried := map[[2]link]bool{}; ; {
		var own link
		var like inside
		var shared []link
		for _, in := range l.insides(l.rules) {
			for _, source := range sources {
				common := commonRules(in, source)
				if len(common) > len(shared) && !tried[[2]link{in.link, source.link}] && mayReuse(in, source) {
					own, like, shared = in.link, source, common
				}
			}
		}
		if len(shared) < fewestReused {
			return
		}
		tried[[2]link{own, like.link}] = true
		folded, positions := ruleFor(own), []int(nil)
		for i, r := range l.rules {
			if r.fields == own {
				folded = r
			}
			if r.fields == own || slices.Contains(shared, r.fields) {
				positions = append(positions, i)
			}
		}
		if folded.As == nil {
			folded.As = l.as(like.learner, like.link)
			l.replace(positions, folded)
		}
	}
}

// mayReuse reports whether two objects have most of their fields in common. Within a step, only an earlier object is a
// source, so that none leads back to itself.
func mayReuse(in, source inside) bool {
	own, theirs := in.link[0], source.link[0]
	common := slices.DeleteFunc(slices.Clone(own.Children), func(f *field) bool {
		return theirs.Child(f.Name()) == nil
	})
	return 3*len(common) > len(own.Children)+len(theirs.Children) &&
		(in.learner != source.learner || theirs.String() < own.String() && !own.Within(theirs))
}

func commonRules(in, other inside) (common []link) {
	for text, fields := range in.rules {
		if _, has := other.rules[text]; has {
			common = append(common, fields)
		}
	}
	return common
}

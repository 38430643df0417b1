package learn

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/command/probe"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/language/reuse"
	"github.com/crdferry/ferry/schemas"
)

// fold says once what several rules repeat, or what earlier steps have said. It leaves the conversion as it is.
func (l *learner) fold(earlier []*learner) {
	l.literal = l.rules
	if l.written != nil && l.written.Rules != nil { // a pattern might take a field from the author's rules
		return
	}
	l.foldReuse(slices.DeleteFunc(l.peersOf(l), func(peer *learner) bool {
		return !slices.Contains(earlier, peer) || peer.borrowsFrom(l)
	})...)
	l.foldFirsts()
	l.foldPatterns()
	l.foldReuse(l)
}

func (l *learner) borrowsFrom(source *learner) bool {
	return slices.ContainsFunc(l.rules, func(r rule) bool {
		if r.As == nil || r.As.CRD == "" {
			return false
		}
		peers := l.peersOf(l)
		next := peers[slices.IndexFunc(peers, func(peer *learner) bool { return peer.CRD.Name == r.As.CRD })]
		return next == source || next.borrowsFrom(source)
	})
}

// behaviour is a digest of where a converter takes each field, and of what it makes of some objects.
func (l *learner) behaviour(converter *convert.Converter) [sha256.Size]byte {
	const mostFresh = 40
	digest := sha256.New()
	for side, s := range l.sides {
		for _, m := range converter.Explain(s.From.Name, s.To.Name) {
			if len(m.To) > 0 && !m.Holder {
				fmt.Fprintln(digest, m.Field, m.To)
			}
		}
		if l.witnesses[side] == nil {
			fresh := l.fresh[side][:min(mostFresh, len(l.fresh[side]))]
			l.witnesses[side] = slices.Concat(l.showcase(side), l.examples[side], fresh)
		}
		for _, t := range l.witnesses[side] {
			out, _, _ := converter.Convert([]byte(probe.JSON(t.In)), s.To.Name) // content never fails a conversion
			decoded, _ := rawjson.DecodeResource(out)
			fmt.Fprintln(digest, probe.JSON(decoded))
		}
	}
	return [sha256.Size]byte(digest.Sum(nil))
}

// replace puts one rule in the place of some, unless that changes this CRD's conversion or one that borrows from it.
func (l *learner) replace(positions []int, folded rule) bool {
	affected := []*learner{l}
	for _, peer := range l.peersOf(l) {
		if peer.borrowsFrom(l) {
			affected = append(affected, peer)
		}
	}
	for _, one := range affected {
		if one.digest == nil {
			converter, _ := one.compile(one.rules)
			one.digest = new(one.behaviour(converter))
		}
	}
	before := l.rules
	l.rules = nil
	for i, r := range before {
		if i == positions[0] {
			l.rules = append(l.rules, folded)
		} else if !slices.Contains(positions, i) {
			l.rules = append(l.rules, r)
		}
	}
	for _, one := range affected {
		if converter, problems := one.compile(one.rules); len(problems) > 0 || one.behaviour(converter) != *one.digest {
			l.rules = before
			return false
		}
	}
	return true
}

// keysOf is a rule as text, without its paths.
func keysOf(r rule) string {
	r.From, r.To = "", ""
	return fmt.Sprint(probe.JSON(r.Rule), r.unsaid, r.aside)
}

func (r rule) isLiteral() bool { return r.fields != link{} && r.As == nil && r.Recur == "" }

// foldFirsts is for a schema in which many lists have become single values.
func (l *learner) foldFirsts() {
	var positions []int
	folded := rule{}
	folded.From, folded.To, folded.List = reuse.Anywhere, reuse.Anywhere, "first"
	for i, r := range l.rules {
		if keysOf(r) == keysOf(folded) && r.isLiteral() && r.fields[0].Name() == r.fields[1].Name() {
			positions = append(positions, i)
		}
	}
	if len(positions) > 2 {
		l.replace(positions, folded)
	}
}

// foldPatterns makes one rule of those that do the same below different parents.
func (l *learner) foldPatterns() {
	var keys []string
	groups := map[string][]link{}
	for _, r := range l.rules {
		if tails, ok := l.tailsOf(r); ok {
			key := fmt.Sprint(tails, keysOf(r))
			if groups[key] == nil {
				keys = append(keys, key)
			}
			groups[key] = append(groups[key], r.fields)
		}
	}
	for _, key := range keys {
		if len(groups[key]) > 1 {
			l.foldPattern(groups[key])
		}
	}
}

// tailsOf returns the ends of a rule's paths, below the innermost pair of parents that both lie in.
func (l *learner) tailsOf(r rule) (tails [2]schemas.Path, ok bool) {
	if !r.isLiteral() {
		return tails, false
	}
	if r.fields[0] == nil || r.fields[1] == nil {
		f := cmp.Or(r.fields[0], r.fields[1])
		tails[l.sideOf(f)] = f.Path[len(f.Path)-1:]
		return tails, true
	}
	for _, parent := range outward(r.fields[0])[1:] {
		if image := l.partner[parent]; r.fields[1].Parent.Within(image) {
			tails = [2]schemas.Path{r.fields[0].Path[len(parent.Path):], r.fields[1].Path[len(image.Path):]}
			return tails, !tails[0][0].Each && !tails[1][0].Each
		}
	}
	return tails, false
}

func (l *learner) foldPattern(group []link) {
	var positions []int
	for i, r := range l.rules {
		if slices.Contains(group, r.fields) {
			positions = append(positions, i)
		}
	}
	folded := l.rules[positions[0]]
	tails, _ := l.tailsOf(folded)
	folded.fields = link{}
	// The widest pattern reads best. Failing that, the narrowest may spare a field of the same name elsewhere.
	for _, longestHead := range []int{1, 100} {
		before := folded
		for side, path := range []*string{&folded.From, &folded.To} {
			if tails[side] != nil {
				head := commonHead(group, side, len(tails[side]))
				*path = strings.TrimPrefix(head[:min(len(head), longestHead)].String()+"."+reuse.Anywhere+"."+
					tails[side].String(), ".")
			}
		}
		if folded.From+folded.To != before.From+before.To && l.replace(positions, folded) {
			return
		}
	}
}

func commonHead(group []link, side, tail int) (head schemas.Path) {
	for i, k := range group {
		path := k[side].Path[:len(k[side].Path)-tail]
		if i == 0 {
			head = path
		}
		n := 0
		for n < min(len(head), len(path)) && head[n] == path[n] {
			n++
		}
		head = head[:n]
	}
	return head
}

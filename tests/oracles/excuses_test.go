package oracles

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
)

// excuse allows a difference that comes of upstream's losing a value, or else allows a refusal.
type excuse struct {
	check     check
	direction direction
	// at is a pattern for the paths of the differences, and covers what lies below those too.
	at   string
	when func(difference) bool
	// refusal is a pattern for upstream's message, in place of at and when.
	refusal string
	// reason must be in the example's README, word for word.
	reason string

	used atomic.Bool
}

func (e *excuse) covers(path string, d difference) bool {
	return e.at != "" && matches(e.at+"{,.**,[**}", path) && e.when(d)
}

var (
	patterns      sync.Map
	patternSyntax = strings.NewReplacer(
		"[*]", `\[\*\]`, "**", ".*", "*", `[^.\[]*`, "{", "(?:", ",", "|", "}", ")", ".", `\.`, "[", `\[`)
)

// matches reads a pattern in which ** is any text, * is a part of a name, {a,b} is a choice, and [*] is itself.
func matches(pattern, text string) bool {
	compiled, known := patterns.Load(pattern)
	if !known {
		compiled = regexp.MustCompile("(?s)^" + patternSyntax.Replace(pattern) + "$")
		patterns.Store(pattern, compiled)
	}
	return compiled.(*regexp.Regexp).MatchString(text)
}

func upstreamLacks(d difference) bool { return isEmpty(d.want) }

// dropped holds if upstream lacks a value that the input has under the same name. Its parents may have moved.
func dropped(d difference) bool {
	return upstreamLacks(d) && holds(d.input, d.place[len(d.place)-1], d.got)
}

func holds(value any, name string, wanted any) bool {
	fields, _ := value.(object)
	for own, member := range fields {
		if own == name && len(differences(wanted, member)) == 0 || holds(member, name, wanted) {
			return true
		}
	}
	items, _ := value.([]any)
	return slices.ContainsFunc(items, func(item any) bool { return holds(item, name, wanted) })
}

// sameOnceRead holds if both sides are the same value, and upstream has it in Go's spelling.
func sameOnceRead[T any](read func(string) (T, error), spell func(T) string) func(difference) bool {
	return func(d difference) bool {
		value, err := read(fmt.Sprint(d.got))
		return err == nil && spell(value) == d.want
	}
}

var (
	sameDuration = sameOnceRead(time.ParseDuration, time.Duration.String)
	sameQuantity = sameOnceRead(resource.ParseQuantity, func(q resource.Quantity) string { return q.String() })
	sameSecond   = sameOnceRead(
		func(text string) (time.Time, error) { return time.Parse(time.RFC3339, text) },
		func(t time.Time) string { return t.UTC().Format(time.RFC3339) })
)

// Each project gets excuses of its own from these, so that each must need them.

func respeltDurations(at string) *excuse {
	return &excuse{at: at, when: sameDuration, reason: "Upstream rewrites a duration in Go's spelling."}
}

func respeltQuantities(at string) *excuse {
	return &excuse{at: at, when: sameQuantity, reason: "Upstream rewrites a quantity in its canonical form."}
}

func zeroDivisors() *excuse {
	return &excuse{
		at: "**.resourceFieldRef.divisor", when: func(d difference) bool { return d.want == "0" && d.got == nil },
		reason: "Upstream writes an absent `divisor` as Go's empty quantity, `\"0\"`.",
	}
}

func respeltTimes() *excuse {
	return &excuse{at: "**", when: sameSecond, reason: "Upstream rewrites a time in UTC, and in whole seconds."}
}

// undeclaredFields goes by the names that the generator and the hints give to such fields.
func undeclaredFields() *excuse {
	return &excuse{
		at: "{**.free,**.undeclared,spec.config.a}", when: upstreamLacks,
		reason: "Where the schema allows any field, upstream drops the fields that its Go types lack.",
	}
}

func unreadableValues() *excuse {
	return &excuse{
		refusal: "**{cannot unmarshal,time: ,parsing time,quantities must match,unable to parse quantity}**",
		reason:  "Upstream refuses an object with a value that the schema allows and its Go types can't read.",
	}
}

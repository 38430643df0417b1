package scaffold

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

type words = sets.Set[string]

func wordSet(text string) words { return sets.New(strings.Fields(text)...) }

var (
	// filler says how a thing is given, and not what it is.
	filler = wordSet("name ref reference list config configuration spec setting option")
	// common are names that unrelated fields share.
	common = wordSet("name type kind enabled enable mode value key status state id namespace message reason version " +
		"path port url count size time policy ref")
	// polar words turn a meaning around.
	polar = wordSet(`no not non dont never skip disable disabled enable enabled allow allowed deny denied block blocked
		include included exclude excluded min minimum max maximum lower upper start end first last next previous old new
		read write source destination target primary secondary from to in out ingress egress inbound outbound
		secure insecure required optional suspend suspended paused active inactive success successful succeeded
		failure failed client server request limit current desired local remote internal external before after pre post
		up down soft hard`)
	stop = wordSet("a an and are as at be by for if is it its of on or that the this to will with which when")
	// units are by their spellings.
	units = map[string]string{
		"nanosecond": "nanoseconds", "nano": "nanoseconds", "microsecond": "microseconds", "micro": "microseconds",
		"millisecond": "milliseconds", "milli": "milliseconds", "ms": "milliseconds",
		"second": "seconds", "sec": "seconds", "minute": "minutes",
		"hour": "hours", "day": "days", "week": "weeks", "month": "months", "year": "years",
		"byte": "B", "kb": "kB", "mb": "MB", "gb": "GB", "tb": "TB", "kib": "KiB", "mib": "MiB", "gib": "GiB",
		"tib": "TiB", "ki": "KiB", "mi": "MiB", "gi": "GiB",
		"kilobyte": "kB", "megabyte": "MB", "gigabyte": "GB", "mebibyte": "MiB", "gibibyte": "GiB",
		"percent": "%", "percentage": "%", "pct": "%", "ratio": "ratio", "fraction": "ratio",
		"core": "cores", "millicore": "millicores",
	}
	word = regexp.MustCompile(`[KMGT]iB|[A-Z]{2,}s\b|[A-Z]+[A-Z][a-z]+|[A-Z]+[a-z]*\d*|[a-z]+\d*|\d+`)
	// An acronym ends before the capital that starts the next word.
	acronymThenWord = regexp.MustCompile(`^([A-Z]+)([A-Z][a-z]{2,})$`)
)

// split returns the words of a name or a text, in lower case and singular.
func split(text string) words {
	found := words{}
	for _, w := range word.FindAllString(text, -1) {
		for part := range strings.FieldsSeq(acronymThenWord.ReplaceAllString(w, "$1 $2")) {
			part = present(singular(strings.ToLower(part)))
			if stem, compound := strings.CutSuffix(part, "name"); compound && len(stem) > 3 { // as in hostname
				found.Insert(stem)
				part = "name"
			}
			found.Insert(part)
		}
	}
	return found
}

func singular(w string) string {
	switch {
	case len(w) <= 3 || strings.HasSuffix(w, "ss") || strings.HasSuffix(w, "us"):
		return w
	case strings.HasSuffix(w, "ies"):
		return w[:len(w)-3] + "y"
	case strings.HasSuffix(w, "sses"):
		return w[:len(w)-2]
	}
	return strings.TrimSuffix(w, "s")
}

// present makes one word of enable and enabled, which would pass for opposites.
func present(w string) string {
	for _, ending := range []string{"d", "ed"} {
		if stem, past := strings.CutSuffix(w, ending); past && len(stem) > 3 && polar.Has(stem) {
			return stem
		}
	}
	return w
}

// telling leaves out the words that don't say what a thing is.
func telling(w words) words {
	found := words{}
	for one := range w {
		if !filler.Has(one) && units[one] == "" {
			found.Insert(one)
		}
	}
	return found
}

// prose returns the words of a description, without the field's own name, with which most start, and without a notice
// of deprecation at its end.
func prose(name, description string) words {
	if notice := strings.Index(description, "Deprecated:"); notice > 0 {
		description = description[:notice]
	}
	if first, rest, _ := strings.Cut(description, " "); strings.EqualFold(strings.Trim(first, "`'\":"), name) {
		description = rest
	}
	return split(description).Difference(stop)
}

func unitsIn(w words) words {
	found := words{}
	for spelling := range w {
		if unit := units[spelling]; unit != "" {
			found.Insert(unit)
		}
	}
	return found
}

// likeness is 1 for equal sets, and 0 for those that share nothing.
func likeness(a, b words) float64 {
	return 2 * float64(a.Intersection(b).Len()) / float64(max(1, a.Len()+b.Len()))
}

// overlap is 1 where one set holds the other.
func overlap(a, b words) float64 {
	return float64(a.Intersection(b).Len()) / float64(max(1, min(a.Len(), b.Len())))
}

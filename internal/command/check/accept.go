package check

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/language/reuse"
	"github.com/crdferry/ferry/internal/language/spelling"
	"github.com/crdferry/ferry/schemas"
)

// acceptance is one path of an entry in spec.accept, or an entry that has none.
type acceptance struct {
	name         Name
	path, reason string
	at           *field.Path
	covers       func(path string) bool
	// needed says that some warning has met it.
	needed bool
}

// acceptances are read here and not with the document, as a mistake in one must not stop a server from converting.
type acceptances struct {
	sound    []*acceptance
	problems schemas.Problems
}

func readAcceptances(doc *v1alpha1.Conversion) (all acceptances) {
	for i, entry := range doc.Spec.Accept {
		at, name, before := field.NewPath("spec", "accept").Index(i), Name(entry.Warning), len(all.problems)
		if !slices.Contains(acceptable, name) {
			all.problems.Add(at.Child("warning"), fmt.Sprintf("%q is no warning that can be accepted", name),
				fixOfName(entry.Warning))
		}
		if strings.TrimSpace(entry.Reason) == "" {
			all.problems.Add(at.Child("reason"), "the acceptance has no reason", "say why the warning needs no change")
		}
		for k, path := range entry.Paths {
			schemas.ReadPath(strings.ReplaceAll(path, reuse.Anywhere, "any"), at.Child("paths").Index(k), &all.problems)
		}
		if len(all.problems) > before {
			continue
		}
		for k, path := range entry.Paths {
			all.sound = append(all.sound, &acceptance{
				name: name, path: path, reason: entry.Reason, at: at.Child("paths").Index(k), covers: covering(path),
			})
		}
		if len(entry.Paths) == 0 {
			everywhere := func(string) bool { return true }
			all.sound = append(all.sound, &acceptance{name: name, reason: entry.Reason, at: at, covers: everywhere})
		}
	}
	return all
}

func fixOfName(misspelt string) string {
	var names []string
	for _, name := range acceptable {
		names = append(names, string(name))
	}
	if nearest := spelling.Nearest(misspelt, names); spelling.Alike(misspelt, nearest) {
		return fmt.Sprintf("did you mean %s?", nearest)
	}
	return "use one of " + strings.Join(names, ", ")
}

// covering returns a test for the fields at and below a path.
func covering(pattern string) func(path string) bool {
	const segments = `([.\[].*)?`
	quoted := strings.ReplaceAll(regexp.QuoteMeta("."+pattern), regexp.QuoteMeta("."+reuse.Anywhere), segments)
	matcher := regexp.MustCompile("^" + quoted + segments + "$")
	return func(path string) bool { return matcher.MatchString("." + path) }
}

// reasonFor returns why a warning about a field is accepted, or nothing, and notes each acceptance that it meets.
func (all acceptances) reasonFor(name Name, path string) (reason string) {
	for _, a := range all.sound {
		if a.name == name && a.covers(path) {
			a.needed, reason = true, cmp.Or(reason, a.reason)
		}
	}
	return reason
}

func (all acceptances) unneeded() []*acceptance {
	return slices.DeleteFunc(slices.Clone(all.sound), func(a *acceptance) bool { return a.needed })
}

func (all acceptances) mistakes() (findings []Finding) {
	for _, p := range all.problems {
		findings = append(findings, Finding{Problem: p, Broken: true})
	}
	return findings
}

package schemas

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/internal/language/spelling"
)

// Problem is a mistake in a document.
type Problem struct {
	// Field is where in the document, such as spec.steps[0].rules[2].from.
	Field   *field.Path
	Message string
	Fix     string
	// Drift marks a mismatch between the document and the CRD. Unlike other
	// problems it doesn't stop compilation, because a cluster can't change both at once.
	Drift bool
}

func (p Problem) Error() string { return fmt.Sprintf("%s: %s; %s", p.Field, p.Message, p.Fix) }

// Within reports whether the problem is at a field of its document, or below it.
//
// Deprecated: It is for Ferry's own use.
func (p Problem) Within(at *field.Path) bool {
	rest, found := strings.CutPrefix(p.Field.String(), at.String())
	return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// Problems are all the mistakes in a document.
type Problems []Problem

// Add records a mistake that no change of the CRD would mend.
//
// Deprecated: It is for Ferry's own use.
func (ps *Problems) Add(at *field.Path, message, fix string) {
	*ps = append(*ps, Problem{Field: at, Message: message, Fix: fix})
}

// AddDrift records a mismatch with the CRD.
//
// Deprecated: It is for Ferry's own use.
func (ps *Problems) AddDrift(at *field.Path, message, fix string) {
	*ps = append(*ps, Problem{Field: at, Message: message, Fix: fix, Drift: true})
}

// Fatal reports whether any problem is more than drift.
func (ps Problems) Fatal() bool {
	return slices.ContainsFunc(ps, func(p Problem) bool { return !p.Drift })
}

// Err returns the problems as one error, or nil.
func (ps Problems) Err() error {
	errs := make([]error, len(ps))
	for i, p := range ps {
		errs[i] = p
	}
	return errors.Join(errs...)
}

// ReadPath parses a path that a document gives in its field at. If it can't, it records why and returns nil.
//
// Deprecated: It is for Ferry's own use.
func ReadPath(text string, at *field.Path, problems *Problems) Path {
	path, err := ParsePath(text)
	if err != nil {
		problems.Add(at, err.Error(), `write it like spec.ports[*].name or metadata.labels["example.com/tier"]`)
	}
	return path
}

// Resolve is ReadPath, and finds the field. If there is none, it records why and returns a nil Node.
//
// Deprecated: It is for Ferry's own use.
func (v *Version) Resolve(text string, at *field.Path, problems *Problems) (Path, *Node) {
	path := ReadPath(text, at, problems)
	if path == nil {
		return nil, nil
	}
	node := v.Root.Find(path)
	if node == nil {
		var known []string
		for p := range v.Root.All() {
			known = append(known, p.String())
		}
		problems.AddDrift(at, fmt.Sprintf("%s is not in the schema of %s", path, v.Name),
			fmt.Sprintf("did you mean %s?", spelling.Nearest(path.String(), known)))
	}
	return path, node
}

// Reach is Resolve for a path that may go on into a part of the object that has no schema.
//
// Deprecated: It is for Ferry's own use.
func (v *Version) Reach(text string, at *field.Path, problems *Problems) (Path, *Node) {
	path, err := ParsePath(text)
	if err != nil {
		return v.Resolve(text, at, problems)
	}
	node := v.Root
	for _, s := range path {
		misspelt := node.child(s) == nil && spelling.Alike(s.Name, spelling.Nearest(s.Name, node.FieldNames()))
		node = node.Member(s)
		if node == nil || misspelt && !s.Each {
			return v.Resolve(text, at, problems)
		}
	}
	return path, node
}

// ResolveVersion is Resolve for the name of a version.
//
// Deprecated: It is for Ferry's own use.
func (c *CRD) ResolveVersion(name string, at *field.Path, problems *Problems) *Version {
	version, fix := c.Version(name), "use one of "+strings.Join(c.VersionNames(), ", ")
	if name == "" {
		problems.Add(at, "the version is missing", fix)
	} else if version == nil {
		problems.AddDrift(at, fmt.Sprintf("%s has no version %s", c.Name, name), fix+", or add "+name+" to the CRD")
	}
	return version
}

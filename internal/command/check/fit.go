package check

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/crdferry/ferry/schemas"
)

// fit is how alike two fields are, by three measures.
type fit struct {
	// shape is the share of their values that have the same path and type in both.
	shape float64
	// words counts those that their paths share.
	words int
	// described is 1 if they have the same description.
	described int
}

// beats reports whether a fit is better by some measure, and worse by none.
func (f fit) beats(other fit) bool {
	return f != other && f.shape >= other.shape && f.words >= other.words && f.described >= other.described
}

// fitOf compares a source's field with a target's. A codec makes any two shapes fit.
func (r *route) fitOf(from, to schemas.Path, hasCodec bool) fit {
	source, target := r.from.Root.Find(from), r.to.Root.Find(to)
	f := fit{shape: 1, words: wordsOf(from).Intersection(wordsOf(to)).Len()}
	if source == nil || target == nil { // it lies in a text
		return f
	}
	if a, b := shapeOf(source), shapeOf(target); !hasCodec {
		f.shape = float64(a.Intersection(b).Len()) / float64(a.Union(b).Len())
	}
	if text := source.Structural.Description; text != "" && text == target.Structural.Description {
		f.described = 1
	}
	return f
}

func shapeOf(node *schemas.Node) sets.Set[string] {
	shape := sets.New(string(node.Type))
	for path, below := range node.All() {
		shape.Insert(path.String() + " " + string(below.Type))
	}
	return shape
}

var word = regexp.MustCompile(`[A-Z]*[a-z0-9]+|[A-Z]+`)

func wordsOf(path schemas.Path) sets.Set[string] {
	words := sets.New[string]()
	for _, segment := range path {
		for _, text := range word.FindAllString(segment.Name, -1) {
			words.Insert(strings.ToLower(text))
		}
	}
	return words
}

// traits are all the words and descriptions that the fields of a version have.
type traits struct{ words, descriptions sets.Set[string] }

func traitsOf(v *schemas.Version) traits {
	t := traits{sets.New[string](), sets.New[string]()}
	for path, node := range v.Fields() {
		t.words.Insert(wordsOf(path[len(path)-1:]).UnsortedList()...)
		t.descriptions.Insert(node.Structural.Description)
	}
	t.descriptions.Delete("")
	return t
}

// unbeatable reports whether no field of the target, which has the given traits, can fit a source's better than to.
func (r *route) unbeatable(from, to schemas.Path, target traits) bool {
	f, description := r.fitOf(from, to, false), r.from.Root.Find(from).Structural.Description
	return f.shape == 1 && (f.described == 1 || !target.descriptions.Has(description)) &&
		!target.words.HasAny(wordsOf(from).Difference(wordsOf(to)).UnsortedList()...)
}

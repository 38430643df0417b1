package codec

import "github.com/crdferry/ferry/api/v1alpha1"

// recur is a move, once the compiler has given the items of its list the fields and the rules of their tree.
var recur = Codec{
	Name:   "recur",
	Extent: Items,
	given:  func(r *v1alpha1.Rule) bool { return r.Recur != "" },
	link:   linkMove,
}

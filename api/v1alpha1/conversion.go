package v1alpha1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Conversion says how the versions of a CRD map to each other. It has that CRD's name.
type Conversion struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ConversionSpec `json:"spec"`
	Status Status         `json:"status,omitzero"`
}

// ConversionSpec is the content of a Conversion.
type ConversionSpec struct {
	// Steps form a tree of the versions. Any two versions convert along it.
	Steps []Step `json:"steps"`
	// TakeOver lets Ferry replace another conversion webhook that the CRD points at.
	TakeOver bool `json:"takeOver,omitempty"`
}

// Step converts between two versions: up from From to To, and down again.
type Step struct {
	// From is the name of a version.
	From string `json:"from"`
	// To is the name of another.
	To string `json:"to"`
	// Rules cover the fields whose presence, type or enum differs. Their order means nothing.
	Rules []Rule `json:"rules,omitempty"`
	// Legacy reads and writes the annotation in which an earlier webhook kept what a version lacks.
	Legacy *Legacy `json:"legacy,omitempty"`
}

// Legacy is an annotation on objects of one version of a step, with a JSON copy of the other version's.
type Legacy struct {
	// Annotation is its name.
	Annotation string `json:"annotation"`
	// Version is that of the copy.
	Version string `json:"version"`
	// Path is the part that is copied, such as spec. The default is the whole object, without its metadata.
	Path string `json:"path,omitempty"`
}

// Rule is two paths and at most one codec, or one path for a field with no counterpart.
type Rule struct {
	// From is a path in the step's From version.
	From string `json:"from,omitempty"`
	// To is a path in the step's To version.
	To string `json:"to,omitempty"`

	// Values maps scalars. The first match wins, and others are copied if the target allows them.
	Values []ValuePair `json:"values,omitempty"`
	// Duration converts between text such as "90s" and a number of this unit:
	// nanoseconds, microseconds, milliseconds, seconds, minutes or hours.
	Duration string `json:"duration,omitempty"`
	// Split converts between a string and fields of an object.
	Split *Split `json:"split,omitempty"`
	// KeyBy converts between a list of objects and a map of them by this field.
	KeyBy string `json:"keyBy,omitempty"`
	// Wrap converts between values and objects that hold each in this field.
	Wrap string `json:"wrap,omitempty"`
	// CEL converts with an expression for each direction.
	CEL *CEL `json:"cel,omitempty"`
	// Text converts between a string and the value that it spells: json, yaml, number, or yaml-1.1
	// for kubectl's dialect.
	Text string `json:"text,omitempty"`
	// List, set to first, converts between one value and a list that starts with it.
	List string `json:"list,omitempty"`
	// Func names a Go function that a program with Ferry in it has registered.
	Func string `json:"func,omitempty"`
	// Recur names the object, in From, whose fields and rules the schemaless items of this list or map have too.
	Recur string `json:"recur,omitempty"`

	// Otherwise, with Values, gives the value for all that are in no pair.
	Otherwise *Otherwise `json:"otherwise,omitempty"`
	// Round, with Duration, makes a whole number of the unit, and keeps the exact text: truncate or nearest.
	Round string `json:"round,omitempty"`
	// Spelling, with Duration and set to go, writes 90 seconds as Go does: 1m30s.
	Spelling string `json:"spelling,omitempty"`
	// Fields, with CEL, are several fields of the object at one path that make the one value at the other.
	Fields []string `json:"fields,omitempty"`
	// Absent gives the value in one version that stands for absence in the other.
	Absent *Absent `json:"absent,omitempty"`
	// Identity names the fields, in From, that tell apart the items of a list with no keys.
	Identity []string `json:"identity,omitempty"`
	// Alias makes From a second source for To. It wins going up if it isn't
	// empty, and is never written going down.
	Alias bool `json:"alias,omitempty"`
	// Fallback, with Alias, lets the alias win only if the target's first source is empty.
	Fallback bool `json:"fallback,omitempty"`
	// Keep, if false, lets go of what the other version can't express.
	Keep *bool `json:"keep,omitempty"`
	// Todo is a question that the author has yet to decide. A document that has one doesn't load.
	Todo string `json:"todo,omitempty"`
}

// ValuePair is one scalar in each version.
type ValuePair struct {
	// From is the value in the step's From version.
	From apiextensionsv1.JSON `json:"from"`
	// To is the value in its To version.
	To apiextensionsv1.JSON `json:"to"`
}

// Otherwise has a value for either version, or for both.
type Otherwise struct {
	// From is what the step's From version shows for a value of To that is in no pair.
	From *apiextensionsv1.JSON `json:"from,omitempty"`
	// To is what the step's To version shows for a value of From that is in no pair.
	To *apiextensionsv1.JSON `json:"to,omitempty"`
}

// Absent has a value for either version, or for both.
type Absent struct {
	// From is what the field is in the step's From version where To lacks it.
	From *apiextensionsv1.JSON `json:"from,omitempty"`
	// To is what it is in the step's To version where From lacks it.
	To *apiextensionsv1.JSON `json:"to,omitempty"`
}

// Split describes a string made of parts.
type Split struct {
	// Separator stands between the parts.
	Separator string `json:"separator"`
	// Fields name the object's field for each part, in order.
	Fields []string `json:"fields"`
	// Absent is the part that stands for a missing field.
	Absent *string `json:"absent,omitempty"`
}

// CEL is a pair of expressions. Each sees the value that it converts as self, and the object that holds it as parent.
type CEL struct {
	// Up gives the value in the step's To version.
	Up string `json:"up"`
	// Down gives the value in its From version.
	Down string `json:"down"`
	// Optional runs them for an absent value too, and makes self an optional.
	Optional bool `json:"optional,omitempty"`
}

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
	// Accept lists the warnings of webhook check that are known and meant. It has no effect on conversion.
	Accept []Acceptance `json:"accept,omitempty"`
}

// Acceptance keeps a warning of webhook check from failing --strict.
type Acceptance struct {
	// Warning is its name, which check prints in brackets.
	Warning string `json:"warning"`
	// Paths limit it to these fields and those below them, and may have **. The default is all fields.
	Paths []string `json:"paths,omitempty"`
	// Reason says why the warning needs no change.
	Reason string `json:"reason"`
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
	// Legacies is Legacy for a webhook that had several annotations.
	Legacies []Legacy `json:"legacies,omitempty"`
	// OmitEmpty names the versions in which "", 0, false, {} and [] mean no value, where the other version would
	// refuse them: from, to or both.
	OmitEmpty string `json:"omitEmpty,omitempty"`
	// Tables are constants for the step's CEL.
	Tables []Table `json:"tables,omitempty"`
	// Resolved is Ferry's own record of what the step takes from other CRDs. A document doesn't have it.
	Resolved *apiextensionsv1.JSON `json:"resolved,omitempty"`
}

// Table is a map that CEL reads as tables.NAME.
type Table struct {
	// Name is that of the table.
	Name string `json:"name"`
	// Values are its rows. A row that comes from a CRD's label wins over one of these.
	Values map[string]apiextensionsv1.JSON `json:"values,omitempty"`
	// CRDLabels gives it a row for each CRD that has one of these labels, the first of which counts. The row's key
	// is KIND.GROUP.
	CRDLabels []string `json:"crdLabels,omitempty"`
	// VersionSeparator says that such a label lists API versions with this between them. The row has the newest.
	VersionSeparator string `json:"versionSeparator,omitempty"`
}

// Legacy is an annotation on objects of one version of a step, with a JSON copy of the other version's.
type Legacy struct {
	// Annotation is its name. With CEL, a name that ends with * stands for all the annotations that begin alike.
	Annotation string `json:"annotation"`
	// Version is that of the copy.
	Version string `json:"version"`
	// Path is the part that is copied, such as spec. The default is the whole object, without its metadata.
	Path string `json:"path,omitempty"`
	// CEL, in place of Path, is for an annotation that has a form of its own.
	CEL *LegacyCEL `json:"cel,omitempty"`
}

// LegacyCEL converts between an object and the JSON in a legacy annotation. Each expression sees object and tables.
type LegacyCEL struct {
	// Paths are the parts of the object whose hidden fields the annotation holds.
	Paths []string `json:"paths"`
	// Write gives the annotation's value, or for a name with *, a map from the rest of each name to its text.
	Write string `json:"write"`
	// Read sees that value as self, and gives an object with the hidden fields. Its lists go by position.
	Read string `json:"read"`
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
	// Split converts between a string and fields of an object, or the items of a list.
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

	// As gives the two fields the rules of another path, and its schema if they have none.
	As *As `json:"as,omitempty"`
	// Copy makes one of the fields a second target of the other: up for To, and down for From.
	Copy string `json:"copy,omitempty"`
	// OmitEmpty names the versions in which "", 0, false, {} and [] mean no value, in the field and below it: from,
	// to or both.
	OmitEmpty string `json:"omitEmpty,omitempty"`
	// MarkParts adds an annotation for each field of an object that is one value in the other version, so that
	// dropping a field from a server-side apply removes it.
	MarkParts bool `json:"markParts,omitempty"`
	// IgnoreEnum copies a value although the other version's enum lacks it. The converted object is then invalid.
	IgnoreEnum bool `json:"ignoreEnum,omitempty"`
	// Otherwise gives the value for all that the codec can't convert, or with Values, for all that are in no pair.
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

// As names a path whose rules apply elsewhere too.
type As struct {
	// CRD is the name of another CRD, whose Conversion has a step with the same From and To. The default is this one.
	CRD string `json:"crd,omitempty"`
	// Path is in that step's From version.
	Path string `json:"path"`
	// To is its counterpart. It is needed only where a rule with ** has moved the path.
	To string `json:"to,omitempty"`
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
	// From is what the step's From version shows for such a value of To.
	From *apiextensionsv1.JSON `json:"from,omitempty"`
	// To is what the step's To version shows for such a value of From.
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
	// Fields name the object's field for each part, in order. Without them, the parts are the items of a list.
	Fields []string `json:"fields,omitempty"`
	// Absent is the part that stands for a missing field.
	Absent *string `json:"absent,omitempty"`
}

// CEL is a pair of expressions. Each sees the value that it converts as self, the object that holds it as parent, the
// whole resource as object, and tables. A rule with one path has only the expression that gives its field.
type CEL struct {
	// Up gives the value in the step's To version.
	Up string `json:"up,omitempty"`
	// Down gives the value in its From version.
	Down string `json:"down,omitempty"`
	// Optional runs them for an absent value too, and makes self an optional.
	Optional bool `json:"optional,omitempty"`
}

package plan

import (
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/yaml/yamltext"
)

// Shape says how a field's value is made into its counterpart's. It is all that the engine knows of codecs: each gives
// its fields one of these shapes, or only moves them.
type Shape struct {
	// Recode is for a Leaf. Without it the value is copied.
	Recode Recode
	// Unpack is for a Leaf whose counterpart holds its value in a packed form. It gives all that is in there, and
	// leaves it to the engine to take that to the field, which shows the parts that fit.
	Unpack Recode
	// Inner is for a Leaf with rules below it: the scope that those convert. Enter gives that scope's value from the
	// field's, and Exit is the reverse. Both are nil where the two values are the same.
	Inner       *Field
	Enter, Exit Recode
	// Otherwise is what the counterpart of a Leaf shows for a value that doesn't convert. It may be nil.
	Otherwise *rawjson.Value
	// HoldsOne marks an unpacked list whose first item is its counterpart's value.
	HoldsOne bool
	// Recurs marks a collection whose items are like an outer one's, which they then are.
	Recurs bool
	// Group is on each of its fields.
	Group *Group
	// Parts is on the whole, and Joins on the object that holds the parts.
	Parts *Parts
	Joins []*Parts
	// Keying is on the list and on the map.
	Keying *Keying
	// Aliased is on the sources and on the target.
	Aliased *Aliased
}

// Reshapes reports whether anything but a copy of each member happens at f. Such a field is never copied unread.
func (f *Field) Reshapes() bool {
	shaped := f.Recode != nil || f.Group != nil || f.Parts != nil || f.Joins != nil || f.Keying != nil
	shaped = shaped || f.Inner != nil || f.Otherwise != nil || f.Marked != nil
	return shaped || f.Aliased != nil || f.Recurs || f.Vacates || f.Groups != nil || f.Aliases != nil
}

// Recode converts a value in one direction, and returns nil for one that it can't express.
type Recode func(w *Work, v *rawjson.Value) *rawjson.Value

// Unpacked reports whether f lies in a value that is packed in the other version. f may be nil.
func (f *Field) Unpacked() bool { return f != nil && (f.Unpack != nil || f.Parent.Unpacked()) }

// IsStandIn reports whether an unpacked value stands for one that JSON lacks. No field can express it.
func IsStandIn(v *rawjson.Value) bool { return yamltext.NotFinite(v.Text()) }

// Group is one side of a rule that a field can't follow alone: it runs on absence, reads
// neighbours, has several fields, or reaches into metadata. It runs once the rest of its scope has.
type Group struct {
	Counterpart *Group
	// Fields are converted and kept together. The rule names the first Named, and the rest have no other place to go.
	Fields []*Field
	Named  int
	// Reads are the neighbours that its result depends on, and Inputs those with its fields. Guards are the same, but
	// for a group with no field: what it gives is kept whatever becomes of the fields that it reads.
	Reads, Inputs, Guards []*Field
	// Holder is the object that must be there for it to run, and so must one of Needs, unless that is nil.
	Holder *Field
	Needs  []*Field
	// Bind, unless it is nil, completes a group with no field once its Holder is known, and reports whether it could.
	Bind func() bool
	// ReadsObject says that its result depends on more than its scope.
	ReadsObject bool
	// Compute fills in a value, or leaves nil, for each of the counterpart's named fields. Without it the one field
	// converts by its own shape, but that absence gives FromAbsence, and ToAbsence gives absence.
	Compute                func(w *Work, scope *rawjson.Value, out []*rawjson.Value)
	FromAbsence, ToAbsence *rawjson.Value
	Table                  Table
}

// Adopt makes a field one of the group's.
func (g *Group) Adopt(f *Field) {
	f.Role, f.Group = Leaf, g
	if len(g.Counterpart.Fields) > 0 {
		f.Counterpart = g.Counterpart.Fields[0]
	}
}

// Table holds the results of a group whose inputs are all enums and booleans, worked out when it loads.
type Table struct {
	// Choices are the JSON texts that each of the group's inputs can have.
	Choices [][]string
	Results [][]*rawjson.Value
}

// Parts is one value in one version, and some fields of an object in the other.
type Parts struct {
	Whole, Object *Field
	Fields        []*Field
	// Cut gives an object of just those fields, and Join is its inverse.
	Cut, Join Recode
	// Owned says that nothing else is converted into the object. It then exists
	// just when the whole does, so that {} can stand for a whole with no parts.
	Owned bool
}

// OwnedBy returns the parts that are all there is to convert in an object, or nil.
func (f *Field) OwnedBy() *Parts {
	if len(f.Joins) == 1 && f.Joins[0].Owned {
		return f.Joins[0]
	}
	return nil
}

// Marked is an object whose parts are one unit of server-side apply in the other version. Each gets an entry, which
// apply removes with the part.
type Marked struct {
	Object *Field
	// Only are the fields that are its parts. It is nil if all are.
	Only []*Field
	// Whole is that unit.
	Whole *Field
}

// Keying is a list of objects in one version, and a map of them by one field in the other.
type Keying struct {
	// Key is in the list's items. Echo is the same field in the map's values, if they have it too.
	Key, Echo *Field
}

// KeyOf returns the key of a list's item. k may be nil.
func (k *Keying) KeyOf(item *rawjson.Value) (string, bool) {
	if k == nil {
		return "", false
	}
	v := item.Get(k.Key.Name())
	if v == nil && item.Kind() == rawjson.Object {
		v = k.Key.OwnDefault()
	}
	key, isText := k.Key.AsText(v)
	_, returnsAsInt := k.Key.readInt(key)
	returns := isText && returnsAsInt == (v.Kind() == rawjson.Number)
	return key, returns && (k.Key.Enum == nil || k.Key.Enum[string(v.AppendCanonical(nil))])
}

// Aliased is a target with its second sources.
type Aliased struct {
	Target  *Field
	Aliases []Alias
	// Sources are the aliases' fields, and last the target's counterpart if it has one.
	Sources []*Field
}

// Alias is one second source.
type Alias struct {
	Source *Field
	// From and To are the source and the target again, in a plan that links only those.
	From, To *Field
	// Fallback says that the first source wins over it. Such aliases come last.
	Fallback bool
}

// IsEmpty reports whether an alias with this value gives way to the other sources.
func IsEmpty(v *rawjson.Value) bool {
	return v.Kind() <= rawjson.Null || v.Literal() == `""` || v.Kind() >= rawjson.Object && v.Len() == 0
}

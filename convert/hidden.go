package convert

import (
	"cmp"
	"slices"
	"strings"

	"github.com/crdferry/ferry/convert/internal/engine"
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/kept"
	"github.com/crdferry/ferry/schemas"
)

// Hidden is a value of another version of which an object's own version shows nothing.
//
// Deprecated: It is for Ferry's own admission.
type Hidden engine.Hidden

// Hidden lists the live values that an object has only in its annotations, and those that other versions' defaults
// would put there.
//
// Deprecated: It is for Ferry's own admission.
func (c *Converter) Hidden(object []byte) (values []Hidden, err error) {
	r := engine.Start()
	defer r.End()
	in, err := r.Arena.Parse(object)
	if err != nil {
		return nil, err
	}
	_, own := groupAndVersion(in)
	for _, other := range c.CRD().Versions {
		back := c.plan.Route(other.Name, own)
		if len(back) == 0 {
			continue
		}
		// The entries of a round trip are read, and not the object's, which may be dead or forged.
		there, err := rawjson.DecodeResource(r.Convert(c.plan, c.plan.Route(own, other.Name), in).AppendJSON(nil))
		if err != nil {
			return nil, err
		}
		for _, value := range r.HiddenOn(c.plan, back, plan.Constant(other.WithDefaults(there))) {
			values = append(values, Hidden(value))
		}
	}
	return values, nil
}

// Misplaced reports whether an annotation's kept values are of the side of their step that a version is on.
// No conversion by c leaves such an annotation, so another webhook has passed it along.
//
// Deprecated: It is for Ferry's own admission.
func (c *Converter) Misplaced(annotation, version string) bool {
	a := kept.Parse(annotation)
	route := c.plan.Route(version, a.To) // what is damaged has none
	own := a.Group == c.CRD().Group && a.Kind == c.CRD().Kind
	return own && len(route) > 0 && route[len(route)-1].From.Version.Name == a.From
}

// KeptField is a field of which an object has a value only in its annotations.
//
// Deprecated: It is for Ferry's own commands.
type KeptField struct {
	Version string
	// Field has [*] for the items of lists, and the keys of maps as they are.
	Field schemas.Path
}

// KeptFields reads an object's annotations with no rules at hand, so it can't tell which values are still live,
// nor which were copied from an object of another type.
// It passes over damaged ones, and over what is only an absence, an order or an empty parent.
//
// Deprecated: It is for Ferry's own commands.
func KeptFields(annotations map[string]string) (fields []KeptField) {
	reader := kept.Reader{Budget: kept.MaxExpandedBytes}
	defer reader.Release()
	for name, text := range annotations {
		if !kept.Is(name) {
			continue
		}
		a, before := kept.Parse(text), len(fields)
		sound := reader.Read(a, func(e kept.Entry) bool {
			blank := e.Value.Kind() <= rawjson.Null || e.Value.Kind() == rawjson.Object && e.Value.Len() == 0
			if !e.Order && !blank && !e.IsMark() {
				fields = append(fields, KeptField{strings.Clone(a.From), engine.PathOf(e)})
			}
			return !plan.IsResourceField(e.Path[0].Name)
		})
		if !sound {
			fields = fields[:before]
		}
	}
	compare := func(a, b KeptField) int {
		return cmp.Or(strings.Compare(a.Version, b.Version), strings.Compare(a.Field.String(), b.Field.String()))
	}
	slices.SortFunc(fields, compare)
	return slices.CompactFunc(fields, func(a, b KeptField) bool { return compare(a, b) == 0 })
}

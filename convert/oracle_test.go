package convert_test

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/schemas"
)

// The oracle is a plain, slow converter on decoded JSON. It shares no code and no
// plan with the engine: it looks up the rule of each value by its path.

type oracle struct {
	group    string
	from, to *schemas.Version
	back     *oracle
	up       bool
	rules    []oracleRule
}

type oracleRule struct {
	v1alpha1.Rule
	source, target schemas.Path
}

// traced is a rule's output with the input that it came from, so that merge sees every edit.
type traced struct {
	in, out any
	leftOut bool
}

// emptied is a field that marks an object whose fields have all moved out.
const emptied = "(emptied)"

func newOracle(f *fixture, from, to string) *oracle {
	there, back := oneWayOracle(f, from, to), oneWayOracle(f, to, from)
	there.back, back.back = back, there
	return there
}

func oneWayOracle(f *fixture, from, to string) *oracle {
	o := &oracle{group: f.crd.Group, from: f.crd.Version(from), to: f.crd.Version(to)}
	parse := func(text string) schemas.Path { path, _ := schemas.ParsePath(text); return path }
	for _, step := range f.doc.Spec.Steps {
		if up := step.From == from && step.To == to; up || step.From == to && step.To == from {
			o.up = up
			for _, r := range step.Rules {
				a, b := parse(r.From), parse(r.To)
				pairs := [][2]schemas.Path{{a, b}}
				if r.Wrap != "" {
					pairs = append(pairs, [2]schemas.Path{a.Each(), b.Each().Child(r.Wrap)})
				}
				for _, pair := range pairs {
					if !up {
						pair[0], pair[1] = pair[1], pair[0]
					}
					o.rules = append(o.rules, oracleRule{r, pair[0], pair[1]})
				}
			}
		}
	}
	return o
}

func hasPrefix(path, prefix schemas.Path) bool {
	return prefix != nil && len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
}

// lookup returns where a path goes, or nil, and the rule that names just that path.
func (o *oracle) lookup(path schemas.Path) (target schemas.Path, rule v1alpha1.Rule) {
	best := oracleRule{source: schemas.Path{}, target: schemas.Path{}}
	for _, r := range o.rules {
		if hasPrefix(path, r.source) && len(r.source) > len(best.source) && (o.up || !r.Alias) {
			best = r
		}
	}
	if len(best.source) == len(path) {
		rule = best.Rule
	}
	target = slices.Concat(best.target, path[len(best.source):])
	if best.target == nil || o.to.Root.Find(target) == nil {
		return nil, rule
	}
	return target, rule
}

// hasCounterpart reports whether an object of the source version is an object, or a split string, in the target.
func (o *oracle) hasCounterpart(path schemas.Path) bool {
	target, rule := o.lookup(path)
	return target != nil && (rule.Split != nil || o.to.Root.Find(target).Type == schemas.Object)
}

func (o *oracle) convert(in object) object {
	out, _ := o.settle(nil, o.trace(in))
	return out.(object)
}

// settle leaves only the output of a traced value at a path of the target version. An
// object with no counterpart isn't made for the sake of values that were left out.
func (o *oracle) settle(path schemas.Path, value any) (out any, present bool) {
	switch v := value.(type) {
	case traced:
		return v.out, !v.leftOut
	case []any:
		items := make([]any, len(v))
		for i := range v {
			items[i], _ = o.settle(path.Each(), v[i])
		}
		return items, true
	case object:
		fields := object{}
		for name, child := range v {
			if settled, present := o.settle(o.memberPath(path, name), child); present {
				fields[name] = settled
			}
		}
		return fields, len(fields) > 0 || len(v) == 0 || !o.isMere(path) && v[emptied] == nil
	}
	return value, value != nil
}

func (o *oracle) memberPath(path schemas.Path, name string) schemas.Path {
	if node := o.to.Root.Find(path); node != nil && node.Type == schemas.Map {
		return path.Each()
	}
	return path.Child(name)
}

// isMere reports whether an object of the target version is only a holder, with no counterpart.
func (o *oracle) isMere(path schemas.Path) bool {
	node := o.to.Root.Find(path)
	return len(path) > 1 && node != nil && node.Type == schemas.Object && !o.back.hasCounterpart(path)
}

func (o *oracle) trace(in object) object {
	var out any = object{"apiVersion": o.group + "/" + o.to.Name, "kind": in["kind"], "metadata": in["metadata"]}
	for _, name := range []string{"spec", "status"} {
		if value, present := in[name]; present {
			o.place(&out, schemas.Path{{Name: name}}, value)
		}
	}
	if r, wins := o.winningAlias(in); wins {
		items, _ := o.settle(r.target, o.items(r.source, r.target, r.Rule, get(in, r.source)))
		set(&out, r.target, traced{in: []any{get(in, r.source), get(in, r.target)}, out: items})
	}
	return out.(object)
}

// winningAlias knows only aliases of lists at the top of an object, with a first source at the target's path.
func (o *oracle) winningAlias(in object) (oracleRule, bool) {
	for _, r := range o.rules {
		if list, _ := get(in, r.source).([]any); r.Alias && o.up && len(list) > 0 {
			return r, true
		}
	}
	return oracleRule{}, false
}

// place converts a value into the scope out, and reports whether it moved out of its parent.
func (o *oracle) place(out *any, path schemas.Path, value any) (moved bool) {
	target, rule := o.lookup(path)
	fields, isObject := value.(object)
	parentTarget, _ := o.lookup(path[:len(path)-1])
	switch node := o.from.Root.Find(path); {
	case rule.Alias && node.Type == schemas.List:
		return false
	case isObject && node.Type == schemas.Object && rule.Split == nil:
		stays := len(fields) == 0
		for name, child := range fields {
			stays = !o.place(out, path.Child(name), child) || stays
		}
		if o.hasCounterpart(path) && get(*out, target) == nil {
			set(out, target, object{})
		}
		if o.hasCounterpart(path) && !stays && len(inScope(path)) > 0 {
			set(out, target.Child(emptied), traced{leftOut: true})
		}
	case target == nil:
	case value == nil:
		set(out, target, traced{leftOut: !o.to.Root.Find(target).Structural.Nullable})
	case node.Items != nil:
		set(out, target, o.items(path, target, rule, value))
	default:
		result := o.codec(rule, value)
		enum := o.to.Root.Find(target).Enum()
		if parts, isSplit := result.(object); isSplit && rule.Split != nil {
			for _, name := range rule.Split.Fields {
				parts[name] = traced{in: value, out: parts[name], leftOut: parts[name] == nil}
			}
			set(out, target, parts)
			break
		}
		set(out, target,
			traced{in: value, out: result, leftOut: result == nil || enum != nil && !slices.Contains(enum, result)})
	}
	return target != nil && parentTarget != nil && !hasPrefix(target, parentTarget)
}

func (o *oracle) items(path, target schemas.Path, rule v1alpha1.Rule, value any) any {
	one := func(item any) (out any) {
		o.place(&out, path.Each(), item)
		return out
	}
	expressed := func(item any) bool { _, present := o.settle(target.Each(), item); return present }
	list, byKey := []any{}, object{}
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			converted := one(item)
			if rule.KeyBy == "" {
				if expressed(converted) {
					list = append(list, converted)
				}
			} else if key, keyed := item.(object)[rule.KeyBy].(string); keyed && !slices.Contains(list, any(key)) {
				list = append(list, key)
				if expressed(converted) {
					byKey[key] = converted
				}
			}
		}
	case object:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			converted := one(v[key])
			byKey[key] = converted
			if rule.KeyBy != "" {
				converted.(object)[rule.KeyBy] = key
				list = append(list, converted)
			}
		}
	}
	if o.to.Root.Find(target).Type == schemas.Map {
		return byKey
	}
	return list
}

func (o *oracle) codec(rule v1alpha1.Rule, value any) any {
	switch {
	case rule.Values != nil:
		for _, pair := range rule.Values {
			a, b := *fromYAML[string](string(pair.From.Raw)), *fromYAML[string](string(pair.To.Raw))
			if !o.up {
				a, b = b, a
			}
			if a == value {
				return b
			}
		}
	case rule.Duration != "":
		return secondsCodec(value)
	case rule.Split != nil:
		return splitCodec(rule.Split, value)
	case rule.CEL != nil && o.up:
		return arithmetic(rule.CEL.Up, value.(int64))
	case rule.CEL != nil:
		return arithmetic(rule.CEL.Down, value.(int64))
	}
	return value
}

func secondsCodec(value any) any {
	text, isText := value.(string)
	if !isText {
		text = fmt.Sprint(value, "s")
	}
	d, err := time.ParseDuration(text)
	switch {
	case err != nil || d%time.Second != 0:
		return nil
	case isText:
		return int64(d / time.Second)
	}
	return text
}

func splitCodec(split *v1alpha1.Split, value any) any {
	if fields, isObject := value.(object); isObject {
		var parts []string
		for _, name := range split.Fields {
			part, present := fields[name].(string)
			if !present {
				part = *split.Absent
			}
			parts = append(parts, part)
			if strings.Contains(part, split.Separator) {
				return nil
			}
		}
		return strings.Join(parts, split.Separator)
	}
	parts, fields := strings.Split(value.(string), split.Separator), object{}
	if len(parts) != len(split.Fields) {
		return nil
	}
	for i, part := range parts {
		if part != *split.Absent {
			fields[split.Fields[i]] = part
		}
	}
	return fields
}

// arithmetic stands in for CEL of the form "self * N" or "self / N".
func arithmetic(expression string, self int64) any {
	var operator rune
	var n int64
	must(fmt.Sscanf(expression, "self %c %d", &operator, &n))
	if operator == '/' {
		return self / n
	}
	if self > math.MaxInt64/n || self < math.MinInt64/n {
		return nil
	}
	return self * n
}

// inScope returns the part of a path after its last [*].
func inScope(path schemas.Path) schemas.Path {
	for i := len(path) - 1; i >= 0; i-- {
		if path[i].Each {
			return path[i+1:]
		}
	}
	return path
}

func get(scope any, path schemas.Path) any {
	for _, segment := range inScope(path) {
		fields, _ := scope.(object)
		scope = fields[segment.Name]
	}
	return scope
}

func set(scope *any, path schemas.Path, value any) {
	path = inScope(path)
	if len(path) == 0 {
		*scope = value
		return
	}
	fields, _ := (*scope).(object)
	if fields == nil {
		fields = object{}
	}
	child := fields[path[0].Name]
	set(&child, path[1:], value)
	fields[path[0].Name], *scope = child, fields
}

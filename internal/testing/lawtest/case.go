package lawtest

import (
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/crdferry/ferry/internal/kept"
)

// Law is one of those in docs/laws.md.
type Law string

// The laws.
const (
	Total        Law = "total"
	LiveDataWins Law = "live data wins"
	Lossless     Law = "lossless"
	ApplySafe    Law = "apply-safe"
	Minimal      Law = "minimal"
	Pure         Law = "pure"
)

// Trial is one use of a problem.
type Trial struct {
	Law    Law    `json:"law"`
	Object object `json:"object,omitempty"`
	// Route is the versions that the object visits. Only Lossless goes beyond the first.
	Route []string `json:"route,omitempty"`
	// Other, for Total, is given the kept values of Object.
	Other object `json:"other,omitempty"`
	// Edit is for LiveDataWins, and History for ApplySafe.
	Edit    *Edit   `json:"edit,omitempty"`
	History []Apply `json:"history,omitempty"`
}

// Case is all that it takes to see a law break.
type Case struct {
	*Problem
	Trial
}

// ParseCase reads what String writes.
func ParseCase(text string) (Case, error) {
	converted, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		return Case{}, err
	}
	return decode[Case](converted), nil
}

// String is YAML with a line for each version, step and write.
func (c Case) String() string {
	var text strings.Builder
	whole := recode[object](c)
	for _, name := range []string{"law", "versions", "stored", "steps", "object", "route", "other", "edit", "history"} {
		items, _ := whole[name].([]any)
		switch {
		case whole[name] == nil:
		case name == "versions":
			text.WriteString("versions:\n")
			for _, version := range c.VersionNames() {
				fmt.Fprintf(&text, "  %s: %s\n", version, flow(whole[name].(object)[version]))
			}
		case items != nil && name != "route":
			text.WriteString(name + ":\n")
			for _, item := range items {
				fmt.Fprintf(&text, "- %s\n", flow(item))
			}
		default:
			fmt.Fprintf(&text, "%s: %s\n", name, flow(whole[name]))
		}
	}
	return text.String()
}

// brief writes an object for a message, with only the entries of its kept values.
func brief(o object) string {
	shown := content(o)
	for name, value := range metadataMap(o, "annotations") {
		if text, _ := value.(string); kept.Is(name) && strings.Contains(text, `"values"`) {
			name, value = strings.TrimPrefix(name, kept.Prefix), decode[object]([]byte(text))["values"]
		}
		shown["@"+name] = value
	}
	for name, value := range metadataMap(o, "labels") {
		shown["#"+name] = value
	}
	return versionOf(o) + " " + flow(shown)
}

// flow writes YAML on one line.
func flow(value any) string {
	var parts []string
	switch v := value.(type) {
	case object:
		for _, name := range sortedKeys(v) {
			parts = append(parts, flow(name)+": "+flow(v[name]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case []any:
		for _, item := range v {
			parts = append(parts, flow(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case string:
		if string(must(yaml.Marshal(v))) == v+"\n" && !strings.ContainsAny(v, ",[]{}?:") {
			return v
		}
	}
	return string(encode(value))
}

// Violation is a broken law.
type Violation struct {
	Law    Law
	Detail string
	// check tells apart the ways in which a law can break.
	check string
}

func (v *Violation) Error() string { return fmt.Sprintf("the law %q is broken: %s", v.Law, v.Detail) }

// violate ends a trial.
func violate(law Law, format string, args ...any) {
	for i, arg := range args {
		if o, isObject := arg.(object); isObject {
			args[i] = brief(o)
		}
	}
	panic(&Violation{Law: law, Detail: fmt.Sprintf(format, args...), check: format})
}

// Try returns nil if a trial breaks no law, or doesn't apply to the problem.
func (l *Loaded) Try(trial Trial) (violation *Violation) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *Violation:
			violation = cause
		default:
			violation = &Violation{Law: Total, Detail: fmt.Sprintf("%v\n%s", cause, debug.Stack()), check: "panic"}
		}
	}()
	if !l.applies(trial) {
		return nil
	}
	switch trial.Law {
	case Total:
		l.checkTotal(trial)
	case LiveDataWins:
		l.checkEdit(trial)
	case Lossless:
		l.checkLossless(trial)
	case ApplySafe:
		l.checkHistory(trial.History)
	case Minimal:
		l.checkMinimal(trial)
	case Pure:
		l.checkPure(trial)
	}
	return nil
}

func (l *Loaded) applies(trial Trial) bool {
	if trial.Law == ApplySafe {
		return true
	}
	home := versionOf(trial.Object)
	unknown := func(version string) bool { return l.Versions[version] == nil }
	if len(trial.Route) == 0 || unknown(home) || slices.ContainsFunc(trial.Route, unknown) {
		return false
	}
	return trial.Route[0] != home && (trial.Law == Total || l.admits(trial.Object))
}

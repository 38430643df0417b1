package scaffold

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdferry/ferry/api/v1alpha1"
)

// bare is the same for two spellings of an enum's member.
func bare(member any) string {
	return strings.ToLower(strings.NewReplacer("-", "", "_", "", " ", "").Replace(fmt.Sprint(member)))
}

func fitValues(rule v1alpha1.Rule, from, to *field) fit {
	if to.Enum() == nil {
		return fit{rules: []v1alpha1.Rule{rule}, evidence: to.in.Name + " allows any value"}
	}
	if from.Enum() == nil {
		return fit{
			rules: []v1alpha1.Rule{rule},
			doubt: fmt.Sprintf("%s allows only %v; add values if %s spells them otherwise",
				to.in.Name, to.Enum(), from.in.Name),
		}
	}
	fresh := slices.DeleteFunc(to.Enum(), func(member any) bool { return slices.Contains(from.Enum(), member) })
	var lost []any
	f := fit{}
	for _, member := range from.Enum() {
		if slices.Contains(to.Enum(), member) {
			continue
		}
		alike := slices.DeleteFunc(slices.Clone(fresh), func(other any) bool { return bare(other) != bare(member) })
		if len(alike) == 0 && len(bare(member)) >= 3 {
			alike = slices.DeleteFunc(slices.Clone(fresh), func(other any) bool {
				return !strings.HasPrefix(bare(other), bare(member))
			})
			if len(alike) == 1 {
				f.doubt = fmt.Sprintf("is %v short for %v?", member, alike[0])
			}
		}
		if len(alike) != 1 {
			lost = append(lost, member)
			continue
		}
		rule.Values = append(rule.Values, v1alpha1.ValuePair{From: asJSON(member), To: asJSON(alike[0])})
		f.evidence = "the values are spelt alike"
	}
	f.rules, f.sharesValues = []v1alpha1.Rule{rule}, 2*len(lost) < len(from.Enum())
	fresh = slices.DeleteFunc(fresh, func(member any) bool {
		return slices.ContainsFunc(rule.Values, func(pair v1alpha1.ValuePair) bool {
			return bytes.Equal(pair.To.Raw, asJSON(member).Raw)
		})
	})
	if lost != nil {
		f.doubt = fmt.Sprintf("%s lacks %v; add values for those that are now among %v", to.in.Name, lost, to.Enum())
		f.alien = len(lost) == len(from.Enum())
	} else if len(fresh) > 0 {
		f.doubt = cmp.Or(f.doubt, fmt.Sprintf("%s adds %v; add values if %s shows those as some of %v",
			to.in.Name, fresh, from.in.Name, from.Enum()))
	}
	return f
}

func asJSON(member any) apiextensionsv1.JSON {
	text, _ := json.Marshal(member) // it was read from JSON
	return apiextensionsv1.JSON{Raw: text}
}

package register

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crdferry/ferry/internal/cluster"
	"github.com/crdferry/ferry/internal/cluster/loading"
	"github.com/crdferry/ferry/internal/config"
)

func needsOf(v *loading.View, key config.Key, outcome *config.Outcome) []config.Access {
	needs, readsNamespaces := slices.Clone(outcome.Needs), key.Kind == "Protection"
	if r := v.Snapshot.Resources[outcome.CRD]; r != nil && key.Kind == "Policy" {
		readsNamespaces = slices.ContainsFunc(r.Policies, func(p config.Policy) bool {
			return p.Name == key.Name &&
				(p.Namespaces != nil || p.Validator != nil && len(p.Validator.Restrictions()) > 0)
		})
	}
	if readsNamespaces {
		needs = append(needs, config.Access{Verb: "get", Resource: schema.GroupResource{Resource: "namespaces"}})
	}
	for _, p := range v.Snapshot.Protections {
		for i := 0; key == (config.Key{Kind: "Protection", Name: p.Name}) && i < len(v.CRDs); i++ {
			if p.Selection.Has(&v.CRDs[i]) {
				needs = append(needs, config.Access{Verb: "list", Resource: schema.ParseGroupResource(v.CRDs[i].Name)})
			}
		}
	}
	return needs
}

// permissions remembers what Ferry may do.
type permissions map[config.Access]permission

type permission struct {
	denied bool
	until  time.Time
}

// check reads from a version that doesn't exist: that is authorized like any other, touches no object, and unlike an
// access review is no write.
func (p permissions) check(ctx context.Context, c *cluster.Client, needs []config.Access) error {
	var missing []string
	for _, need := range needs {
		known := p[need]
		if time.Now().After(known.until) {
			path := []string{
				cluster.VersionPath(schema.GroupVersion{Group: need.Resource.Group, Version: "v0ferry"}),
				need.Resource.Resource,
			}
			if need.Verb == "get" {
				path = append(path, "any")
			}
			known.denied = apierrors.IsForbidden(c.REST.Get().AbsPath(path...).Do(ctx).Error())
			// Two calls a second at most, and a right that has just been granted shows soon.
			rest := max(10*time.Second, time.Duration(len(p))*time.Second/2)
			if known.denied {
				rest /= 5
			}
			known.until = time.Now().Add(rest)
			p[need] = known
		}
		if known.denied {
			missing = append(missing, need.String())
		}
	}
	if missing != nil {
		return obstacle{
			"MissingPermission",
			fmt.Sprintf("Ferry may not %s: in the chart's values, see apiGroups, extraRules and lookups",
				strings.Join(missing, ", ")),
		}
	}
	return nil
}

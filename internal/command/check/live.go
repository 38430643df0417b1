package check

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/cluster/paging"
	"github.com/crdferry/ferry/internal/command/survey"
	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/schemas"
)

// LiveReport is how the rules differ from the webhook that a cluster has.
type LiveReport struct {
	CRD         string        `json:"crd"`
	Objects     int           `json:"objects"`
	Differences []*Difference `json:"differences"`
}

// Difference is a field in which the two disagree, with its values in the first object.
type Difference struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Field string `json:"field"`
	survey.Tally
	Webhook any `json:"webhook"`
	Rules   any `json:"rules"`
}

type comparison struct {
	*Checker
	ignore []schemas.Path
	// found is by the two versions and the field.
	found map[[3]string]*Difference
}

// Live lists the objects in each served version, and compares what the rules make of them, there and back.
// It only reads.
func (c *Checker) Live(
	ctx context.Context, client dynamic.Interface, ignore []schemas.Path,
) (report LiveReport, err error) {
	resource, err := survey.Resource(c.CRD)
	if err != nil {
		return report, err
	}
	const pageSize = 200
	report.CRD = c.CRD.Name
	compared, token := &comparison{c, ignore, map[[3]string]*Difference{}}, ""
	list := paging.Renewing(client.Resource(resource).List)
	for page, err := range paging.Pages(ctx, list, metav1.ListOptions{Limit: pageSize}) {
		if err != nil {
			return report, fmt.Errorf("listing %s: %w", c.CRD.Name, err)
		}
		for _, r := range c.routes[c.CRD.Version(resource.Version)] {
			if !r.to.Served {
				continue
			}
			// A token names a key and a revision, so it gives the same page in any version.
			options, other := metav1.ListOptions{Limit: pageSize, Continue: token}, resource
			other.Version = r.to.Name
			if token == "" {
				options.ResourceVersion = page.GetResourceVersion()
				options.ResourceVersionMatch = metav1.ResourceVersionMatchExact
			}
			views, err := client.Resource(other).List(ctx, options)
			if err == nil && len(views.Items) != len(page.Items) {
				err = fmt.Errorf("it has %d objects where %s has %d",
					len(views.Items), resource.Version, len(page.Items))
			}
			for i := 0; err == nil && i < len(page.Items); i++ {
				err = compared.add(r, &page.Items[i], &views.Items[i])
			}
			if err != nil {
				return report, fmt.Errorf("listing %s in %s: %w", c.CRD.Name, r.to.Name, err)
			}
		}
		report.Objects, token = report.Objects+len(page.Items), page.GetContinue()
	}
	report.Differences = append([]*Difference{}, slices.SortedFunc(maps.Values(compared.found), byPlace)...)
	return report, nil
}

func byPlace(a, b *Difference) int {
	return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To), cmp.Compare(a.Field, b.Field))
}

func (c *comparison) add(r *route, stored, view *unstructured.Unstructured) error {
	stored.SetManagedFields(nil)
	view.SetManagedFields(nil)
	there, err := hop(c.Converter, stored.Object, r.to)
	if err != nil {
		return err
	}
	c.note(r, r.from, r.to, view, there, nil)
	back, err := hop(c.Converter, view.Object, r.from)
	// What the webhook has lost on the way there, the rules can't bring back.
	var lost []schemas.Path
	for _, field := range convert.KeptFields(keptIn(there)) {
		lost = append(lost, r.unit(field.Field))
	}
	if err == nil {
		c.note(r, r.to, r.from, stored, r.from.WithDefaults(back), lost)
	}
	return err
}

func (c *comparison) note(
	r *route, from, to *schemas.Version, webhook *unstructured.Unstructured, rules object, excused []schemas.Path,
) {
	seen := map[string]bool{}
	for _, d := range jsondiff.Differences(Visible(webhook.Object, r.legacy...), Visible(rules, r.legacy...)) {
		path := to.Root.Generalize(d.Path)
		key := [3]string{from.Name, to.Name, path.String()}
		covers := func(p schemas.Path) bool { return p.Covers(path) }
		if seen[key[2]] || slices.ContainsFunc(slices.Concat(c.ignore, excused), covers) {
			continue
		}
		seen[key[2]] = true
		if c.found[key] == nil {
			c.found[key] = &Difference{From: from.Name, To: to.Name, Field: key[2], Webhook: d.Before, Rules: d.After}
		}
		c.found[key].Add(webhook)
	}
}

func (d Difference) String() string {
	show := func(value any) string {
		if text, _ := json.Marshal(value); value != nil { // it was read from JSON
			return fmt.Sprintf("%.200s", text)
		}
		return "nothing"
	}
	return fmt.Sprintf("%s, from %s to %s, in %s\n    the webhook gives %s\n    the rules give %s",
		d.Field, d.From, d.To, d.Tally, show(d.Webhook), show(d.Rules))
}

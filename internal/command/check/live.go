package check

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/cluster/paging"
	"github.com/crdferry/ferry/internal/command/probe"
	"github.com/crdferry/ferry/internal/command/survey"
	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/schemas"
)

// LiveReport is how the rules differ from the webhook that a cluster has.
type LiveReport struct {
	CRD         string        `json:"crd"`
	Objects     int           `json:"objects"`
	Differences []*Difference `json:"differences"`
	// Refused are the fields that couldn't be compared, as a webhook has refused each generated value.
	Refused []string `json:"refused,omitempty"`
	// Refusal is the reason for the first object that it refused, and Stopped says why it was no longer called.
	Refusal string `json:"refusal,omitempty"`
	Stopped string `json:"stopped,omitempty"`
}

// Difference is a field in which the two disagree, with its values in the first object.
type Difference struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Field string `json:"field"`
	survey.Tally
	Webhook any `json:"webhook"`
	Rules   any `json:"rules"`
	// Input is the smallest generated object that shows it.
	Input map[string]any `json:"input,omitempty"`
}

const livePageSize = 200

type comparison struct {
	*Checker
	ignore []schemas.Path
	// found is by the two versions and the field.
	found map[[3]string]*Difference
}

// liveComparison is one that reads its objects from a cluster.
type liveComparison struct {
	*comparison
	client dynamic.Interface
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
	report.CRD = c.CRD.Name
	compared, token := liveComparison{&comparison{c, ignore, map[[3]string]*Difference{}}, client}, ""
	list := client.Resource(resource).List
	for page, err := range paging.Pages(ctx, list, metav1.ListOptions{Limit: livePageSize}) {
		if err != nil {
			return report, fmt.Errorf("listing %s: %w", c.CRD.Name, err)
		}
		for _, r := range c.routes[c.CRD.Version(resource.Version)] {
			if !r.to.Served {
				continue
			}
			if err := compared.addPage(ctx, r, page.Items, token); err != nil {
				return report, fmt.Errorf("listing %s in %s: %w", c.CRD.Name, r.to.Name, err)
			}
		}
		report.Objects, token = report.Objects+len(page.Items), page.GetContinue()
	}
	report.Differences = append([]*Difference{}, slices.SortedFunc(maps.Values(compared.found), byPlace)...)
	return report, nil
}

// addPage compares some objects with the same page in another version. A token names a key, so it gives that page in
// any version. But the two may be of different moments: the first page has no token, and a token may expire.
func (c liveComparison) addPage(ctx context.Context, r *route, stored []unstructured.Unstructured, token string) error {
	views, err := paging.Page(ctx, c.in(r.to).List, metav1.ListOptions{Limit: livePageSize, Continue: token})
	if err != nil {
		return err
	}
	byUID := map[types.UID]*unstructured.Unstructured{}
	for i := range views.Items {
		byUID[views.Items[i].GetUID()] = &views.Items[i]
	}
	for i := 0; err == nil && i < len(stored); i++ {
		view := byUID[stored[i].GetUID()]
		if view != nil && view.GetResourceVersion() == stored[i].GetResourceVersion() {
			err = c.add(r, &stored[i], view)
		} else {
			err = c.addAfresh(ctx, r, &stored[i])
		}
	}
	return err
}

// addAfresh reads one object in both versions at one revision. It may have been deleted.
func (c liveComparison) addAfresh(ctx context.Context, r *route, o metav1.Object) error {
	options := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", o.GetName()).String()}
	stored, err := c.in(r.from).Namespace(o.GetNamespace()).List(ctx, options)
	if err != nil || len(stored.Items) == 0 {
		return err
	}
	options.ResourceVersion = stored.GetResourceVersion()
	options.ResourceVersionMatch = metav1.ResourceVersionMatchExact
	views, err := c.in(r.to).Namespace(o.GetNamespace()).List(ctx, options)
	if err != nil || len(views.Items) == 0 {
		return err
	}
	return c.add(r, &stored.Items[0], &views.Items[0])
}

func (c liveComparison) in(version *schemas.Version) dynamic.NamespaceableResourceInterface {
	return c.client.Resource(schema.GroupVersion{Group: c.CRD.Group, Version: version.Name}.WithResource(c.CRD.Plural))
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
		if seen[key[2]] || slices.ContainsFunc(slices.Concat(c.ignore, excused), covers) ||
			d.After == nil && probe.IsEmpty(d.Before) && c.meansNothing(webhook.Object, d.Path, from) {
			continue
		}
		seen[key[2]] = true
		if c.found[key] == nil {
			c.found[key] = &Difference{From: from.Name, To: to.Name, Field: key[2], Webhook: d.Before, Rules: d.After}
		}
		c.found[key].Add(webhook)
	}
}

// meansNothing reports whether the rules convert an object alike with and without a field, as omitEmpty makes them.
func (c *comparison) meansNothing(o object, place []string, to *schemas.Version) bool {
	lacking := runtime.DeepCopyJSON(o)
	var parent any = lacking
	for _, name := range place[:len(place)-1] {
		members, _ := parent.(object)
		items, _ := parent.([]any)
		parent = members[name]
		if i, err := strconv.Atoi(name); err == nil && i < len(items) {
			parent = items[i]
		}
	}
	members, isObject := parent.(object)
	delete(members, place[len(place)-1])
	with, err := hop(c.Converter, o, to)
	without, otherErr := hop(c.Converter, lacking, to)
	return isObject && err == nil && otherErr == nil && jsondiff.Equal(with, without)
}

func (d Difference) String() string {
	show := func(value any) string {
		if text, _ := json.Marshal(value); value != nil { // it was read from JSON
			return fmt.Sprintf("%.200s", text)
		}
		return "nothing"
	}
	objects := d.Tally.String()
	if d.Input != nil {
		objects = fmt.Sprintf("%d of the objects, such as\n    %.300s", d.Objects, probe.JSON(d.Input))
	}
	return fmt.Sprintf("%s, from %s to %s, in %s\n    the webhook gives %s\n    the rules give %s",
		d.Field, d.From, d.To, objects, show(d.Webhook), show(d.Rules))
}

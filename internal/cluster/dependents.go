package cluster

import (
	"context"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdferry/ferry/internal/cluster/paging"
	"github.com/crdferry/ferry/internal/config/plans"
)

// Calls reports whether a CRD's converter is this Ferry, at an address that may be nil or at one that it once had.
func (c *Client) Calls(crd *apiextensionsv1.CustomResourceDefinition, address *Address) bool {
	current := plans.Plain(plans.Describe(plans.WebhookOf(crd)))
	marked := plans.Plain(crd.Annotations[plans.MarkAnnotation]) == c.Name+" "+current
	return current != "" && (current == address.Converter() || marked)
}

// Dependent is a CRD whose converter is Ferry.
type Dependent struct {
	Name     string   `json:"name"`
	Versions []string `json:"versions"`
	Address  string   `json:"address"`
}

// Dependents returns the CRDs that call this Ferry. address may be nil.
func (c *Client) Dependents(ctx context.Context, address *Address) (dependents []Dependent, err error) {
	for _, selector := range c.CRDSelectors() {
		options := metav1.ListOptions{FieldSelector: selector, Limit: 20}
		for page, err := range paging.Pages(ctx, c.Definitions.List, options) {
			if err != nil {
				return nil, fmt.Errorf("listing CRDs: %w", err)
			}
			for _, crd := range page.Items {
				if c.Calls(&crd, address) && crd.DeletionTimestamp == nil {
					d := Dependent{Name: crd.Name, Address: plans.Describe(plans.WebhookOf(&crd))}
					for _, v := range crd.Spec.Versions {
						d.Versions = append(d.Versions, v.Name)
					}
					dependents = append(dependents, d)
				}
			}
		}
	}
	return dependents, nil
}

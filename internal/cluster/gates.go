package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/crdferry/ferry/api/v1alpha1"
)

const (
	// GatesAnnotation holds the Gates.
	GatesAnnotation = v1alpha1.Group + "/strict"
	// ProbeLabel is on the dry runs of Probe.
	ProbeLabel = v1alpha1.Group + "/probe"
	// ProbeWebhook shows that the hook on creates is live.
	ProbeWebhook = "probe.strict"
)

// Gates is the record, on the validating configuration, of the types whose creates it sends to Ferry.
type Gates struct {
	// Registrations give each CRD the id of the write that added it. One that leaves and returns gets another.
	Registrations map[string]string `json:"registrations"`
	// Latest is the id of the last write that added any, and the label that the probe's webhook selects.
	Latest string `json:"latest"`
}

func (c *Client) readGates(ctx context.Context) (g Gates, err error) {
	configuration, err := c.Metadata.Resource(ConfigurationResource(ValidatingKind)).
		Get(ctx, c.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return g, nil
	}
	if err != nil {
		return g, err
	}
	record, found := configuration.Annotations[GatesAnnotation]
	if found {
		err = json.Unmarshal([]byte(record), &g)
	}
	if err != nil {
		return Gates{}, fmt.Errorf("the annotation %s of the %s %s is damaged: %w",
			GatesAnnotation, ValidatingKind, c.Name, err)
	}
	return g, nil
}

// GatesOf returns the record on a configuration.
func GatesOf(configuration metav1.Object) (g Gates) {
	if json.Unmarshal([]byte(configuration.GetAnnotations()[GatesAnnotation]), &g) != nil {
		return Gates{} // with no record, each type is registered anew
	}
	return g
}

// Registration returns that of the hook on a CRD's creates, or "" if there is none.
func (c *Client) Registration(ctx context.Context, name string) (string, error) {
	g, err := c.readGates(ctx)
	return g.Registrations[name], err
}

// With returns the record for a new set of types.
func (g Gates) With(names []string) Gates {
	next, id := Gates{Registrations: map[string]string{}, Latest: g.Latest}, strings.ToLower(rand.Text()[:12])
	for _, name := range names {
		next.Registrations[name] = cmp.Or(g.Registrations[name], id)
		if g.Registrations[name] == "" {
			next.Latest = id
		}
	}
	return next
}

// Probe returns the refusal once a dry run on a Lease with a label is refused in the expected words. The API server
// loads a configuration whole, so all its other webhooks are then in effect. That needs no right to users' objects.
func (c *Client) Probe(ctx context.Context, label, expected string) (refusal string, err error) {
	lease := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{GenerateName: c.Name + "-probe-", Labels: map[string]string{ProbeLabel: label}},
	}
	cause := errors.New("the API server hasn't loaded the webhook configuration yet")
	refused := func(context.Context) (bool, error) {
		_, err := c.leases.Create(ctx, lease, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		cause = cmp.Or(err, cause)
		return err != nil && strings.Contains(err.Error(), expected), nil
	}
	if wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 2*time.Second, true, refused) != nil {
		return "", cause
	}
	return cause.Error(), nil
}

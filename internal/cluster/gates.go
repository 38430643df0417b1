package cluster

import (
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
	"github.com/crdferry/ferry/protect"
)

const (
	gatesAnnotation  = v1alpha1.Group + "/strict"
	authorAnnotation = v1alpha1.Group + "/registered-by"
	probeLabel       = v1alpha1.Group + "/probe"
	probeWebhook     = "probe.strict"
)

// gates is the record, on the validating configuration, of the types whose creates it sends to Ferry.
type gates struct {
	// Registrations give each CRD the id of the write that added it. One that leaves and returns gets another.
	Registrations map[string]string `json:"registrations"`
	// Latest is the id of the last write that added any, and the label that the probe's webhook selects.
	Latest string `json:"latest"`

	revision, author string // of the configuration
}

func (c *Client) readGates(ctx context.Context) (g gates, err error) {
	configuration, err := c.metadata.Resource(validatingResource).Get(ctx, c.name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return g, nil
	} else if err != nil {
		return g, err
	}
	if json.Unmarshal([]byte(configuration.Annotations[gatesAnnotation]), &g) != nil {
		g = gates{} // with no record, each type is registered anew
	}
	g.revision, g.author = revisionOf(configuration), configuration.Annotations[authorAnnotation]
	return g, nil
}

// Registration returns that of the hook on a CRD's creates, or "" if there is none.
func (c *Client) Registration(ctx context.Context, name string) (string, error) {
	g, err := c.readGates(ctx)
	return g.Registrations[name], err
}

// with returns the record for a new set of types.
func (g gates) with(names []string) gates {
	next, id := gates{Registrations: map[string]string{}, Latest: g.Latest, revision: g.revision}, strings.ToLower(rand.Text()[:12])
	for _, name := range names {
		if next.Registrations[name] = g.Registrations[name]; g.Registrations[name] == "" {
			next.Registrations[name], next.Latest = id, id
		}
	}
	return next
}

// awaitLive returns once the API server has loaded the configuration that g is from. It loads one whole, so
// when a dry run on a Lease meets the probe's webhook, creates meet theirs. That needs no right to create instances.
func (c *Client) awaitLive(ctx context.Context, g gates) error {
	probe := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{GenerateName: c.name + "-probe-", Labels: map[string]string{probeLabel: g.Latest}}}
	err := wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 2*time.Second, true, func(ctx context.Context) (bool, error) {
		_, err := c.leases.Create(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if err != nil && strings.Contains(err.Error(), probeWebhook+"."+v1alpha1.Group) {
			return true, nil
		}
		return false, err
	})
	if err != nil {
		return fmt.Errorf("waiting for the hook on creates to take effect: %w", err)
	}
	return nil
}

// arm gives each type that has a hook on its creates a Lease for that registration.
func (s *Syncer) arm(ctx context.Context) error {
	if !s.snapshot.Strict() {
		return nil
	}
	g, gatesErr := s.Client.readGates(ctx)
	crds, crdsErr := s.Client.CRDs(ctx)
	if err := errors.Join(gatesErr, crdsErr); err != nil {
		return err
	}
	armed, live := map[protect.CRDRef]string{}, false
	var failures error
	for _, crd := range crds {
		ref, registration := protect.CRDRef{Name: crd.Name, UID: crd.UID}, g.Registrations[crd.Name]
		if registration == "" || crd.DeletionTimestamp != nil {
			continue
		}
		if s.armed[ref] != registration {
			if !live {
				if err := s.Client.awaitLive(ctx, g); err != nil {
					return err
				}
				live = true
			}
			call, cancel := context.WithTimeout(ctx, callTimeout)
			err := s.Gate.Arm(call, ref, registration)
			if cancel(); err != nil && !errors.Is(err, protect.ErrDeleted) {
				failures = errors.Join(failures, fmt.Errorf("making the Lease of %s: %w", crd.Name, err))
				continue
			}
		}
		armed[ref] = registration
	}
	s.armed = armed
	return failures
}

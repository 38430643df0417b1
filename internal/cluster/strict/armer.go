// Package strict makes the Leases of strict protection. docs/strict.md describes the protocol.
package strict

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/cluster"
	"github.com/crdferry/ferry/internal/cluster/loading"
	"github.com/crdferry/ferry/protect"
)

// Armer gives each type that has a hook on its creates a Lease for that registration. Every replica runs one.
type Armer struct {
	Gate *protect.Gate

	loader *loading.Loader
	armed  map[protect.CRDRef]string // the registration of each Lease that is known to be made
	due    loading.Signal
	again  atomic.Bool
}

// NewArmer returns one with its own Gate.
func NewArmer(loader *loading.Loader) *Armer {
	return &Armer{Gate: protect.NewGate(loader.Client, time.Now), loader: loader, due: loader.Subscribe()}
}

// Rearm has Run check every Lease again.
func (a *Armer) Rearm() {
	a.again.Store(true)
	a.due.Raise()
}

// Run returns when ctx ends.
func (a *Armer) Run(ctx context.Context) {
	for ctx.Err() == nil {
		if a.again.Swap(false) {
			a.armed = nil
		}
		if err := a.arm(ctx, a.loader.View()); err != nil && ctx.Err() == nil {
			a.loader.Log.Error("arming strict protection failed, and will be tried again", "error", err.Error())
			time.AfterFunc(loading.RetryAfter, a.due.Raise)
		}
		select {
		case <-ctx.Done():
		case <-a.due:
		}
	}
}

func (a *Armer) arm(ctx context.Context, v *loading.View) (failures error) {
	if !v.Snapshot.Strict() {
		return nil
	}
	g, armed := cluster.GatesOf(v.Configurations[cluster.ValidatingKind]), map[protect.CRDRef]string{}
	awaitLive := sync.OnceValue(func() error {
		ctx, cancel := context.WithTimeout(ctx, cluster.CallTimeout)
		defer cancel()
		_, err := a.loader.Client.Probe(ctx, g.Latest, cluster.ProbeWebhook+"."+v1alpha1.Group)
		return err
	})
	for _, crd := range v.CRDs {
		ref, registration := protect.CRDRef{Name: crd.Name, UID: crd.UID}, g.Registrations[crd.Name]
		if registration == "" || crd.DeletionTimestamp != nil {
			continue
		}
		if a.armed[ref] != registration {
			if err := awaitLive(); err != nil {
				return fmt.Errorf("waiting for the hook on creates to take effect: %w", err)
			}
			call, cancel := context.WithTimeout(ctx, cluster.CallTimeout)
			err := a.Gate.Arm(call, ref, registration)
			cancel()
			if err != nil && !errors.Is(err, protect.ErrDeleted) {
				failures = errors.Join(failures, fmt.Errorf("making the Lease of %s: %w", crd.Name, err))
				continue
			}
		}
		armed[ref] = registration
	}
	a.armed = armed
	return failures
}

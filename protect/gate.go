package protect

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// The protocol of strict mode. docs/strict.md says why it is safe.

const (
	// window is how long a replica admits creates after it has recorded that it would.
	window = 5 * time.Second
	// createTimeout is the API server's bound on a create that it acknowledges.
	createTimeout = 34 * time.Second
	// clockSkew is how far the replicas' clocks may differ.
	clockSkew = 3 * time.Second
)

// Lease is the state that replicas share for one CRD.
//
// Deprecated: It is for Ferry's own use.
type Lease struct {
	// Revision is what a write must match. It is empty for a Lease that doesn't exist.
	Revision string
	// WindowEnd is the last moment at which a create may be admitted.
	WindowEnd time.Time
	// Sealed says that a deletion may have been allowed.
	Sealed bool
	// Registration is that of the create hook, once the hook has been seen live.
	Registration string
}

// CRDRef names one life of a CRD.
//
// Deprecated: It is for Ferry's own use.
type CRDRef struct {
	Name string
	UID  types.UID
}

// ErrConflict is what a Store returns for a Lease that someone else wrote first.
//
// Deprecated: It is for Ferry's own use.
var ErrConflict = errors.New("the Lease was changed by another request")

// Store is what the protocol needs of the cluster. Each read must be of the latest state.
//
// Deprecated: It is for Ferry's own use.
type Store interface {
	// Find returns the CRD that has a name now.
	Find(ctx context.Context, name string) (CRDRef, error)
	// Lease returns a CRD's Lease, or the zero one.
	Lease(ctx context.Context, crd CRDRef) (Lease, error)
	// Swap writes a Lease if its Revision is still current, and always makes a new one.
	Swap(ctx context.Context, crd CRDRef, lease Lease) error
	// Fence changes the CRD, so that a deletion under way must pass admission again, and reports whether one is already
	// done.
	Fence(ctx context.Context, crd CRDRef) (deleted bool, err error)
}

// Gate is one replica's part in strict mode. It is safe for concurrent use.
//
// Deprecated: It is for Ferry's own use.
type Gate struct {
	store Store
	now   func() time.Time
	// windows holds a *localWindow for each CRD's name.
	windows sync.Map
}

type localWindow struct {
	sync.Mutex
	end time.Time
}

// NewGate returns a Gate that tells the time with now.
//
// Deprecated: It is for Ferry's own use.
func NewGate(store Store, now func() time.Time) *Gate { return &Gate{store: store, now: now} }

// AdmitCreate returns nil if an instance of the named CRD may be created. Within a window that takes no call.
func (g *Gate) AdmitCreate(ctx context.Context, name string) error {
	arrived := g.now()
	entry, found := g.windows.Load(name)
	if !found {
		entry, _ = g.windows.LoadOrStore(name, &localWindow{})
	}
	local := entry.(*localWindow)
	local.Lock()
	defer local.Unlock()
	if arrived.Before(local.end) {
		return nil
	}
	crd, err := g.store.Find(ctx, name)
	if err == nil {
		local.end, err = g.open(ctx, crd, "")
	}
	if err != nil {
		return fmt.Errorf("%s is under strict protection, and this create can't be made safe from its deletion: %w",
			name, err)
	}
	return nil
}

// Arm gives a CRD its first window under a registration of the create hook, which the caller has seen live.
// That window covers the creates that began before the hook, and never reached it.
func (g *Gate) Arm(ctx context.Context, crd CRDRef, registration string) error {
	_, err := g.open(ctx, crd, registration)
	return err
}

// ErrDeleted is wrapped by the error for a CRD whose deletion has begun.
//
// Deprecated: It is for Ferry's own use.
var ErrDeleted = errors.New("the CRD is being deleted")

// open returns the end of a window that is recorded in the Lease and covers the present.
// It arms the Lease if given a registration.
func (g *Gate) open(ctx context.Context, crd CRDRef, registration string) (time.Time, error) {
	for {
		lease, err := g.store.Lease(ctx, crd)
		if err != nil {
			return time.Time{}, err
		}
		arming := registration != "" && lease.Registration != registration
		if !arming && (registration != "" || !lease.Sealed && g.now().Before(lease.WindowEnd)) {
			return lease.WindowEnd, nil
		}
		// A deletion that was allowed under a seal, before strict mode, or under a Lease that is gone,
		// has no time bound.
		if lease.Sealed || arming || lease.Revision == "" {
			deleted, err := g.store.Fence(ctx, crd)
			if err != nil {
				return time.Time{}, err
			}
			if deleted {
				return time.Time{}, ErrDeleted
			}
		}
		lease.Sealed = false
		if arming {
			lease.Registration = registration
		}
		if end := g.now().Add(window); end.After(lease.WindowEnd) {
			lease.WindowEnd = end
		}
		err = g.store.Swap(ctx, crd, lease)
		if err == nil {
			return lease.WindowEnd, nil
		}
		if !errors.Is(err, ErrConflict) {
			return time.Time{}, err
		}
	}
}

// notYetError is a reason to refuse a deletion that time alone will end.
type notYetError string

func (e notYetError) Error() string { return string(e) }

// ErrUnarmed is the refusal for a CRD that has no Lease for the hook as it is registered now.
//
// Deprecated: It is for Ferry's own use.
var ErrUnarmed error = notYetError("strict protection hasn't yet seen its hook on creates take effect, " +
	"so one may be in flight. Retry in a minute, and if this stays, see Ferry's log")

// Seal returns nil if no create of a CRD's instances is in flight, and none can begin unseen.
// registration is that of the create hook as it is registered now, or "". A dry run writes nothing.
func (g *Gate) Seal(ctx context.Context, crd CRDRef, registration string, dryRun bool) error {
	for {
		lease, err := g.store.Lease(ctx, crd)
		if err != nil {
			return err
		}
		if registration == "" || lease.Registration != registration {
			return ErrUnarmed
		}
		if wait := lease.WindowEnd.Add(createTimeout + clockSkew).Sub(g.now()); wait > 0 {
			return notYetError(
				fmt.Sprintf("a create may still be in flight. Retry in %d seconds", int(wait.Seconds())+1))
		}
		if dryRun {
			return nil
		}
		// Written even if it is sealed already, so that a create that is lifting that seal must start over.
		lease.Sealed = true
		if err := g.store.Swap(ctx, crd, lease); !errors.Is(err, ErrConflict) {
			return err
		}
	}
}

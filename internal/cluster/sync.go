package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/protect"
	"github.com/crdferry/ferry/schemas"
)

// Syncer keeps the documents compiled against the cluster's CRDs, and the cluster pointed at Ferry.
// Rules compiled for an older schema would let the API server prune what a newer one adds.
type Syncer struct {
	Client    *Client
	Documents *config.Documents
	// Registration is nil where Ferry writes nothing to the cluster.
	Registration *Registration
	Gate         *protect.Gate
	Log          *slog.Logger

	crds     map[string]*apiextensionsv1.CustomResourceDefinition
	snapshot *config.Snapshot
	armed    map[protect.CRDRef]string // the registration of each Lease that is known to be made
	due      chan struct{}
	rearm    atomic.Bool
}

// NewSyncer returns a Syncer with its own Gate.
func NewSyncer(client *Client, documents *config.Documents, registration *Registration, log *slog.Logger) *Syncer {
	return &Syncer{
		Client: client, Documents: documents, Registration: registration, Log: log,
		Gate: protect.NewGate(client, time.Now), due: make(chan struct{}, 1),
	}
}

// Resync has Follow check the registration and every Lease again.
func (s *Syncer) Resync() {
	s.rearm.Store(true)
	s.schedule()
}

func (s *Syncer) schedule() {
	select {
	case s.due <- struct{}{}:
	default:
	}
}

// Compile returns a snapshot for the CRDs as they are now: the last one, if none has changed.
func (s *Syncer) Compile(ctx context.Context) (*config.Snapshot, error) {
	crds, err := s.Client.readCRDs(ctx, s.Documents.CRDNames())
	if err != nil {
		return nil, err
	}
	unchanged := s.snapshot != nil && maps.EqualFunc(s.crds, crds, func(a, b *apiextensionsv1.CustomResourceDefinition) bool {
		return a.UID == b.UID && equality.Semantic.DeepEqual(a.Spec.Versions, b.Spec.Versions)
	})
	if s.crds = crds; unchanged {
		return s.snapshot, nil
	}
	live := map[string]*schemas.CRD{}
	for name, definition := range crds {
		if crd, problems := schemas.New(definition); crd != nil {
			live[name] = crd
		} else {
			s.Log.Error("the cluster's CRD can't be used", "crd", name, "error", problems.Err().Error())
		}
	}
	s.snapshot = s.Documents.CompileLive(live)
	return s.snapshot, nil
}

// Register points the cluster at Ferry for the last snapshot. Without takeOver, what a later
// server has registered is left alone, so that two never fight, and old documents never undo new ones.
func (s *Syncer) Register(ctx context.Context, takeOver bool) error {
	if s.Registration == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	author := cmp.Or(s.Registration.URL, s.Registration.Service.String()) + " " + s.Documents.Digest()
	// Admission goes first: it refuses the writes that conversion couldn't keep.
	if err := s.Client.applyWebhooks(ctx, s.Registration, s.snapshot, author, takeOver); errors.Is(err, errTakenOver) {
		s.Log.Warn("leaving the registration alone", "reason", err.Error())
		return nil
	} else if err != nil {
		return fmt.Errorf("registering the admission webhooks: %w", err)
	}
	for _, c := range s.snapshot.Converters() {
		crd := s.crds[c.CRD().Name]
		if crd == nil {
			s.Log.Warn("the CRD isn't installed, and will be registered when it is", "crd", c.CRD().Name)
			continue
		}
		current, wanted := crd.Spec.Conversion, s.Registration.conversion()
		if equality.Semantic.DeepEqual(current, wanted) || crd.DeletionTimestamp != nil {
			continue
		}
		replaces := current != nil && current.Strategy == apiextensionsv1.WebhookConverter
		if replaces && !takeOver {
			s.Log.Warn("the CRD now names another conversion webhook", "crd", crd.Name)
			continue
		}
		if err := s.Client.setConversion(ctx, crd.Name, wanted); err != nil {
			return fmt.Errorf("registering the conversion of %s: %w", crd.Name, err)
		}
		s.Log.Info("registered the conversion webhook", "crd", crd.Name, "replacedAnother", replaces)
	}
	return nil
}

func (s *Syncer) registrationGone(ctx context.Context) bool {
	if s.Registration == nil {
		return false
	}
	g, err := s.Client.readGates(ctx)
	return err == nil && g.revision == ""
}

// Follow hands each new snapshot to use, and registers it, until ctx ends.
func (s *Syncer) Follow(ctx context.Context, use func(*config.Snapshot)) error {
	names, first := s.Documents.CRDNames(), s.snapshot
	matters := func(crd metav1.Object) bool {
		action, _ := first.Protecting(crd)
		return action != "" || slices.Contains(names, crd.GetName())
	}
	if err := s.Client.watchCRDs(ctx, matters, s.schedule); err != nil {
		return err
	}
	lookAgain := time.Tick(5 * time.Second)
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-lookAgain:
			if !s.registrationGone(ctx) {
				continue
			}
			s.Log.Warn("the validating webhook configuration is gone, and will be made again")
		case <-s.due:
		}
		if s.rearm.Swap(false) {
			s.armed = nil
		}
		last := s.snapshot
		snapshot, err := s.Compile(ctx)
		if err == nil {
			if snapshot != last {
				use(snapshot)
			}
			err = errors.Join(s.Register(ctx, false), s.arm(ctx))
		}
		if err != nil && ctx.Err() == nil {
			const retryAfter = 2 * time.Second
			s.Log.Error("following the cluster's CRDs failed, and will be tried again", "error", err.Error())
			time.AfterFunc(retryAfter, s.schedule)
		}
	}
}

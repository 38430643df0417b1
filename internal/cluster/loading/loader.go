// Package loading keeps the documents compiled against the CRDs of a cluster.
package loading

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/crdferry/ferry/internal/cluster"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/config/manifest"
)

const (
	// RetryAfter is the wait after a call has failed.
	RetryAfter = 2 * time.Second
	// restBetweenLoads bounds the calls that requests can cause.
	restBetweenLoads = 20 * time.Millisecond
	// reloadAfter bounds the harm of a watch that has silently stalled.
	reloadAfter = time.Minute
)

// Timing says how long the parts of a change take.
type Timing struct {
	// Overlap is how long requests that began under one plan may go on, once their CRD calls another.
	Overlap time.Duration
	// Drain is how long a replica answers after it has left the Service.
	Drain time.Duration
}

// Loader keeps the documents compiled against the cluster's CRDs. Every replica runs one. Watches only
// wake it: it reads from the API server, so that a replica can always tell that it has caught up.
type Loader struct {
	Client  *cluster.Client
	Address *cluster.Address // nil for none
	// Registers says that the webhook configurations are this Ferry's to read.
	Registers bool
	Timing    Timing
	Log       *slog.Logger

	trust       trust
	files       atomic.Pointer[config.Documents] // nil where the documents are in the cluster
	view        atomic.Pointer[View]
	due         Signal
	subscribers []Signal

	mutex sync.Mutex
	next  *load // the one that has yet to start
}

type load struct {
	done chan struct{}
	err  error
}

// NewLoader reads the cluster once. Without files, the documents are the cluster's. address may be nil.
func NewLoader(
	ctx context.Context, client *cluster.Client, files *config.Documents, address *cluster.Address,
	registers bool, timing Timing, log *slog.Logger,
) (*Loader, error) {
	l := &Loader{
		Client: client, Address: address, Registers: registers, Timing: timing, Log: log,
		trust: trust{epoch: time.Now()}, due: make(Signal, 1), next: &load{done: make(chan struct{})},
	}
	l.files.Store(files)
	v, err := l.read(ctx, &View{})
	l.view.Store(v)
	l.trust.extend(l.trust.epoch, l.lifetimeOf(v))
	return l, err
}

// View returns the latest.
func (l *Loader) View() *View { return l.view.Load() }

// Snapshot returns that of the latest view.
func (l *Loader) Snapshot() *config.Snapshot { return l.view.Load().Snapshot }

// Bundles returns each caBundle with which the API server calls this Ferry.
func (l *Loader) Bundles() [][]byte { return l.view.Load().bundles(l.Address) }

// SetFiles replaces the documents.
func (l *Loader) SetFiles(documents *config.Documents) {
	l.files.Store(documents)
	l.due.Raise()
}

// Subscribe returns a signal that each reading raises. It must come before Run.
func (l *Loader) Subscribe() Signal {
	l.subscribers = append(l.subscribers, make(Signal, 1))
	return l.subscribers[len(l.subscribers)-1]
}

// Run hands each new snapshot to use, until ctx ends.
func (l *Loader) Run(ctx context.Context, use func(*config.Snapshot)) error {
	if err := l.watch(ctx); err != nil {
		return err
	}
	patience := reloadAfter
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		select {
		case <-ctx.Done():
			return
		case <-l.due:
		case <-time.After(patience):
		}
		patience = l.reload(ctx, use)
	}, restBetweenLoads)
	return nil
}

// reload reads the cluster once, and returns how soon to read it again if nothing asks for that.
func (l *Loader) reload(ctx context.Context, use func(*config.Snapshot)) time.Duration {
	l.mutex.Lock()
	current := l.next
	l.next = &load{done: make(chan struct{})}
	l.mutex.Unlock()
	defer close(current.done)

	last, began := l.view.Load(), time.Now()
	v, err := l.read(ctx, last)
	current.err = err
	if err != nil {
		if ctx.Err() == nil {
			l.Log.Error("reading the cluster failed, and the last state stays in effect", "error", err.Error())
		}
		return RetryAfter
	}
	if v.Snapshot != last.Snapshot {
		use(v.Snapshot)
	}
	l.view.Store(v)
	l.trust.extend(began, l.lifetimeOf(v))
	for _, subscriber := range l.subscribers {
		subscriber.Raise()
	}
	return reloadAfter
}

// CatchUp returns a snapshot as recent as the call. Calls that wait together share one reading.
func (l *Loader) CatchUp(ctx context.Context) (*config.Snapshot, error) {
	l.mutex.Lock()
	next := l.next
	l.mutex.Unlock()
	l.due.Raise()
	select {
	case <-next.done:
		return l.Snapshot(), next.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// read takes the configurations first. Writes are conditional on them, so an older view of the rest never wins.
func (l *Loader) read(ctx context.Context, last *View) (v *View, err error) {
	ctx, cancel := context.WithTimeout(ctx, cluster.CallTimeout)
	defer cancel()
	v = &View{
		documents:      l.files.Load(),
		Configurations: map[string]*cluster.Configuration{cluster.ValidatingKind: {}, cluster.MutatingKind: {}},
	}
	for kind := range v.Configurations {
		if l.Registers && err == nil {
			v.Configurations[kind], err = l.Client.ReadConfiguration(ctx, kind)
		}
	}
	if v.documents == nil && err == nil {
		err = v.readDocuments(ctx, l.Client, last)
	}
	if err == nil {
		err = v.readCRDs(ctx, l.Client, l.Address, last)
	}
	if err != nil {
		return v, err
	}
	v.readRecords(l, last)
	v.compile(last)
	if last.Snapshot == nil && len(v.missing) == len(config.Plurals) && len(v.Snapshot.Converters()) == 0 {
		return v, errNotInstalled
	}
	if len(v.missing) > 0 && !slices.Equal(v.missing, last.missing) {
		l.Log.Error(errNotInstalled.Error(), "missing", v.missing)
	}
	return v, nil
}

// Try compiles a document alone against the cluster's CRDs, as a change from old, which may be nil.
func (l *Loader) Try(ctx context.Context, old, document *manifest.Document) (*config.Snapshot, error) {
	v := &View{documents: config.New([]*manifest.Document{document}, nil)}
	if err := v.readCRDs(ctx, l.Client, l.Address, l.view.Load()); err != nil {
		return nil, err
	}
	v.live.Dependents = slices.DeleteFunc(v.live.Dependents, func(name string) bool {
		return document.Kind != "Conversion" || name != document.Name
	})
	v.live.Others = l.Snapshot()
	var before *config.Snapshot
	if old != nil {
		before = config.New([]*manifest.Document{old}, nil).Recompile(&v.live, nil)
	}
	return v.documents.Recompile(&v.live, before), nil
}

package loading

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/crdferry/ferry/internal/config/plans"
)

const (
	// refreshTimeout is how long a conversion waits for a reading, and restAfterFailure how long none waits after that.
	refreshTimeout   = 2 * time.Second
	restAfterFailure = 20 * time.Second
)

// trust says until when the plain path surely has the plans that a replica last read. The leader takes longer than
// that to change them, so a replica that was paused, or whose watch has stalled, doesn't answer by earlier ones.
type trust struct {
	epoch time.Time
	// renewAt and endsAt are durations since the epoch.
	renewAt, endsAt atomic.Int64
}

func (t *trust) extend(from time.Time, lifetime time.Duration) {
	t.renewAt.Store(int64(from.Sub(t.epoch) + lifetime/2))
	t.endsAt.Store(int64(from.Sub(t.epoch) + lifetime))
}

func (l *Loader) lifetimeOf(v *View) time.Duration {
	for _, record := range v.Records {
		if record.Stage == plans.Beginning || record.Stage == plans.Overlapping {
			return min(l.Timing.Overlap, plans.ReturnAfter)
		}
	}
	return l.Timing.Overlap
}

// Refresh comes before a conversion at the plain path, and reads the cluster again if the plans there may have
// changed. Where it can't, the last reading stands, as reads must go on.
func (l *Loader) Refresh(ctx context.Context) {
	now := int64(time.Since(l.trust.epoch))
	renewAt := l.trust.renewAt.Load()
	if now < renewAt || !l.Registers {
		return
	}
	endsAt := l.trust.endsAt.Load()
	if now < endsAt {
		if l.trust.renewAt.CompareAndSwap(renewAt, endsAt) {
			l.due.Raise()
		}
		return
	}
	waiting, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	if _, err := l.CatchUp(waiting); err != nil && ctx.Err() == nil {
		l.trust.extend(time.Now(), restAfterFailure)
	}
}

package plans

import "time"

// An informer keeps what the earlier plan gave it, unless the API server's new cache starts later than the last event
// that it got from the old one. That cache lives on for a second, so on a busy type it doesn't. Hence writes are held
// for a moment, and the CRD changes a second time while they are. The times count from the start of a switch.
const (
	// quietFrom lets the writes under way pass, as one that was held would keep the old cache alive.
	quietFrom = 150 * time.Millisecond
	// RenewAt is when the CRD changes again: after the last write, and before the informers leave the old cache.
	RenewAt = 650 * time.Millisecond
	// quietUntil is after they have left it.
	quietUntil = 1500 * time.Millisecond
)

// Hold returns how long a write is to wait, some time after a switch began.
func Hold(sinceSwitch time.Duration) time.Duration {
	if sinceSwitch < quietFrom {
		return 0
	}
	return max(0, quietUntil-sinceSwitch)
}

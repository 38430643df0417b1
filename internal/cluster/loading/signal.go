package loading

// Signal wakes a loop, at most once for any number of calls while it is busy.
type Signal chan struct{}

func newSignal() Signal { return make(Signal, 1) }

// Raise never blocks.
func (s Signal) Raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

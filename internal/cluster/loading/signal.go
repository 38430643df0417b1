package loading

// Signal wakes a loop, at most once for any number of calls while it is busy. It has room for one.
type Signal chan struct{}

// Raise never blocks.
func (s Signal) Raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

package front

import (
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"runtime/debug"
	"slices"
	"sync/atomic"
)

const (
	// valueCost is for each value of a large object, which may all be opened or decoded.
	valueCost = 500
	// Storable is the largest object that the API server takes.
	Storable = 3 << 20
	// FirstRead is all that a client can claim without sending anything.
	FirstRead = 16 << 10
	// smallClaim is above that of nearly all reviews. Larger ones leave a quarter of the budget to these.
	smallClaim = 1 << 20
)

// Budget bounds the memory of the requests under way. A Limit of zero is no bound.
type Budget struct {
	Limit int64
	Used  atomic.Int64
}

// LimitOrDefault returns the Limit for an option of the library, where less than zero is no bound. Zero is the
// default: half of GOMEMLIMIT, or without that 2 GiB.
func LimitOrDefault(option int64) int64 {
	if option != 0 {
		return max(option, 0)
	}
	if memory := debug.SetMemoryLimit(-1); memory != math.MaxInt64 { // -1 only reads it
		return memory / 2
	}
	return 2 << 30
}

// claim raises what an exchange holds to total.
func (b *Budget) claim(x *Exchange, total int64) error {
	limit, more := b.Limit, total-x.claimed
	if total > smallClaim {
		limit = limit / 4 * 3
	}
	switch {
	case b.Limit == 0 || more <= 0:
	case total > limit:
		return Refusal{http.StatusRequestEntityTooLarge, fmt.Errorf(
			"the request needs more memory than the %d bytes that --max-in-flight-bytes allows for one", limit)}
	case b.Used.Add(more) > limit:
		b.Used.Add(-more)
		return Refusal{http.StatusTooManyRequests,
			errors.New("the requests under way hold all the memory that --max-in-flight-bytes allows")}
	default:
		x.claimed = total
	}
	return nil
}

// ClaimValues adds to an exchange's claim for objects that are open at once. What the API server may have stored
// must be read whatever it takes, so for that it asks no more than it can get: enough to have no other like it
// beside it.
func (b *Budget) ClaimValues(x *Exchange, cost int64, values int, stored bool) error {
	total := int64(len(x.Body))*cost + int64(values)*valueCost
	if stored {
		total = min(total, b.Limit/8*5)
	}
	return b.claim(x, total)
}

// readBody claims memory as bytes arrive, and not as they are announced, so that slow clients hold little.
func (e *endpoint) readBody(r *http.Request, x *Exchange) error {
	most := e.Limit
	if r.ContentLength >= 0 {
		most = min(most, r.ContentLength)
	}
	for room := 0; r.ContentLength <= e.Limit && int64(len(x.Body)) <= most; {
		if len(x.Body) == room {
			if room >= smallClaim && r.ContentLength > 0 { // it has earned the rest, which spares copies
				room = int(most)
			}
			room = int(min(max(4*int64(room), FirstRead), most+1)) // one more, to find the end
			if err := e.Memory.claim(x, int64(room)); err != nil {
				return err
			}
			x.Body = slices.Grow(x.Body, room-len(x.Body))
		}
		n, err := r.Body.Read(x.Body[len(x.Body):room])
		x.Body = x.Body[:len(x.Body)+n]
		switch {
		case err == nil || int64(len(x.Body)) > most:
		case errors.Is(err, io.EOF):
			return e.Memory.claim(x, int64(len(x.Body))*e.Cost)
		case errors.Is(err, os.ErrDeadlineExceeded):
			return Refusal{http.StatusRequestTimeout, errors.New("the body came too slowly")}
		default:
			return fmt.Errorf("reading the body: %w", err)
		}
	}
	return Refusal{http.StatusRequestEntityTooLarge,
		fmt.Errorf("the body is past the limit of %d bytes, which %s sets", e.Limit, e.LimitFlag)}
}

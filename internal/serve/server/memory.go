package server

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"sync/atomic"
)

const (
	// A conversion holds the body, its index and the reply. Admission decodes objects, in up to two versions.
	conversionCost, admissionCost = 4, 16
	// valueCost is for each value of a large object, which may all be opened or decoded.
	valueCost = 500
	// storable is the largest object that the API server takes.
	storable = 3 << 20
	// firstRead is all that a client can claim without sending anything.
	firstRead = 16 << 10
	// smallClaim is above that of nearly all reviews. Larger ones leave a quarter of the budget to these.
	smallClaim = 1 << 20
)

// budget bounds the memory of the requests under way.
type budget struct {
	limit int64
	used  atomic.Int64
}

// claim raises what an exchange holds to total.
func (b *budget) claim(x *exchange, total int64) (status int, err error) {
	limit, more := b.limit, total-x.claimed
	if total > smallClaim {
		limit = limit / 4 * 3
	}
	switch {
	case b.limit == 0 || more <= 0:
	case total > limit:
		return http.StatusRequestEntityTooLarge, fmt.Errorf("the request needs more memory than the %d bytes that --max-in-flight-bytes allows for one", limit)
	case b.used.Add(more) > limit:
		b.used.Add(-more)
		return http.StatusTooManyRequests, errors.New("the requests under way hold all the memory that --max-in-flight-bytes allows")
	default:
		x.claimed = total
	}
	return http.StatusOK, nil
}

// refusal is an error with a status of its own.
type refusal struct {
	error
	status int
}

// claimValues adds to an exchange's claim for objects that are open at once. What the API server may have stored
// must be read whatever it takes, so for that it asks no more than it can get: enough to have no other like it beside it.
func (b *budget) claimValues(x *exchange, cost int64, values int, stored bool) error {
	total := int64(len(x.body))*cost + int64(values)*valueCost
	if stored {
		total = min(total, b.limit/8*5)
	}
	if status, err := b.claim(x, total); err != nil {
		return refusal{err, status}
	}
	return nil
}

func (b *budget) release(claimed int64) { b.used.Add(-claimed) }

// readBody claims memory as bytes arrive, and not as they are announced, so that slow clients hold little.
func (e *endpoint) readBody(r *http.Request, x *exchange) (status int, err error) {
	most := e.limit
	if r.ContentLength >= 0 {
		most = min(most, r.ContentLength)
	}
	for room := 0; r.ContentLength <= e.limit && int64(len(x.body)) <= most; {
		if len(x.body) == room {
			if room >= smallClaim && r.ContentLength > 0 { // it has earned the rest, which spares copies
				room = int(most)
			}
			room = int(min(max(4*int64(room), firstRead), most+1)) // one more, to find the end
			if status, err := e.server.memory.claim(x, int64(room)); err != nil {
				return status, err
			}
			x.body = slices.Grow(x.body, room-len(x.body))
		}
		n, err := r.Body.Read(x.body[len(x.body):room])
		switch x.body = x.body[:len(x.body)+n]; {
		case err == nil || int64(len(x.body)) > most:
		case errors.Is(err, io.EOF):
			return e.server.memory.claim(x, int64(len(x.body))*e.cost)
		case errors.Is(err, os.ErrDeadlineExceeded):
			return http.StatusRequestTimeout, errors.New("the body came too slowly")
		default:
			return http.StatusBadRequest, fmt.Errorf("reading the body: %w", err)
		}
	}
	return http.StatusRequestEntityTooLarge, fmt.Errorf("the body is past the limit of %d bytes, which %s sets", e.limit, e.limitFlag)
}

package conformance

import (
	"fmt"
	"slices"
	"time"
)

// The targets are those that Kubernetes publishes for conversion webhooks, for objects of up to 10 kB.
var latencyChecks = []check{
	{"latency.one", Recommended,
		"Each read of one object waits for the webhook, which should take 50 ms at the 99th percentile.",
		timed(1, 200, 50*time.Millisecond)},
	{"latency.namespace", Recommended, "A list of 1,500 objects should take 1 s.", timed(1500, 3, time.Second)},
	{"latency.cluster", Recommended, "A list of 10,000 objects should take 6 s.", timed(10_000, 1, 6*time.Second)},
}

func timed(size, rounds int, target time.Duration) func(*session, *Result) error {
	return func(s *session, result *Result) error {
		if err := s.needs(s.ConvertURL, "conversion"); err != nil {
			return err
		}
		pool, to := s.pool()
		if pool == nil {
			return skip("no object converts")
		}
		var objects []object
		for i := range size + rounds {
			objects = append(objects, withMetadata(pool[i%len(pool)], object{"name": fmt.Sprint("object-", i)}))
		}
		var times []time.Duration
		for round := range rounds {
			s.sent = nil
			_, took, err := s.send(s.ConvertURL, encode(s.reviewOf(to, objects[round:][:size]...)))
			if err != nil {
				return err
			}
			times = append(times, took)
		}
		slices.Sort(times)
		p99 := times[(len(times)*99-1)/100]
		result.Message = fmt.Sprintf("the 99th percentile of %d is %s", len(times), p99.Round(10*time.Microsecond))
		if p99 > target {
			if size == 1 {
				result.Requests = s.sent
			}
			return fmt.Errorf("%s, and the target is %s", result.Message, target)
		}
		return nil
	}
}

// pool returns a few small objects that convert to a version. One pair of versions stands for the rest.
func (s *session) pool() (pool []object, to string) {
	for _, pair := range s.pairs() {
		for t := range s.objects(pair[0], pair[1], false) {
			if _, err := s.convert(t.in, t.to); err == nil && len(encode(t.in)) <= 10_000 {
				pool = append(pool, t.in)
			}
			if len(pool) == 20 {
				break
			}
		}
		if pool != nil {
			return pool, pair[1].Name
		}
	}
	return nil, ""
}

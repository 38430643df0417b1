package register

import (
	"context"
	"strings"
	"time"

	"github.com/crdferry/ferry/internal/admission"
	"github.com/crdferry/ferry/internal/config/plans"
)

// A replica closes the connection after a probe, so the next one goes to any other.
const (
	// thoroughProbes miss one of three replicas once in ten million times, and one of five once in 7,500.
	thoroughProbes = 40
	// passingProbes are for a look that is repeated every second.
	passingProbes = 3
)

// census tells which releases the API server calls. It asks through the API server, as Ferry may not see pods, and
// replicas of the first release leave no other trace. One pass asks once.
type census struct {
	*Registrar
	answered int
	found    plans.Replicas
	err      error
}

// take returns Alike if no probe, of at least so many, has met another release.
func (c *census) take(ctx context.Context, probes int) (plans.Replicas, error) {
	for c.answered < probes && c.err == nil && c.found != plans.Pathless {
		var answer string
		answer, c.err = c.Client.Probe(ctx, c.builder().ReachLabel(), admission.ProbeAnswer)
		c.answered++
		switch {
		case c.err != nil:
		case !strings.Contains(answer, admission.ProbeEngine):
			c.found, c.mixedAt = plans.Pathless, time.Now()
		case !strings.HasSuffix(answer, admission.ProbeEngine+admission.Engine()):
			c.found, c.mixedAt = plans.Mixed, time.Now()
		case c.found == plans.Unsure:
			c.found = plans.Alike
		}
	}
	if c.err != nil {
		return plans.Unsure, c.err
	}
	return c.found, nil
}

// draining reports whether a replica of another release may have left the Service, and yet be answering.
func (c *census) draining() bool { return time.Since(c.mixedAt) < c.Timing.Drain }

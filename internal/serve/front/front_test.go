package front

import (
	"errors"
	"log/slog"
	"math"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
)

func TestClaims(t *testing.T) {
	const mib = 1 << 20
	for name, c := range map[string]struct {
		limit, used, claim int64
		refusal            int
	}{
		"no bound":                       {0, 0, 1 << 40, 0},
		"a large one that fits":          {8 * mib, 2 * mib, 4 * mib, 0},
		"a large one that must wait":     {8 * mib, 3 * mib, 4 * mib, 429},
		"a large one that can never fit": {8 * mib, 0, 7 * mib, 413},
		"a small one beside large ones":  {8 * mib, 6 * mib, mib, 0},
	} {
		b, x := Budget{Limit: c.limit}, &Exchange{}
		b.Used.Store(c.used)
		refusal, _ := errors.AsType[Refusal](b.claim(x, c.claim))
		if refusal.Status != c.refusal || b.Used.Load() != c.used+x.claimed {
			t.Errorf("%s: got %d with %d bytes used, want %d", name, refusal.Status, b.Used.Load(), c.refusal)
		}
	}
}

func TestLimitOrDefault(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	for _, c := range []struct{ option, goLimit, want int64 }{
		{0, math.MaxInt64, 2 << 30}, {0, 6 << 30, 3 << 30}, {5, 6 << 30, 5}, {-1, 6 << 30, 0},
	} {
		debug.SetMemoryLimit(c.goLimit)
		if got := LimitOrDefault(c.option); got != c.want || debug.SetMemoryLimit(-1) != c.goLimit {
			t.Errorf("%+v: got %d, and left the runtime's limit at %d", c, got, debug.SetMemoryLimit(-1))
		}
	}
}

func TestAMetricIsSharedOrItsConflictLogged(t *testing.T) {
	var log strings.Builder
	r := Registry{prometheus.NewRegistry(), slog.New(slog.NewTextHandler(&log, nil))}
	first := r.Counter("a_total", "A.", "x")
	if r.Counter("a_total", "A.", "x") != first || log.Len() > 0 {
		t.Errorf("the same metric isn't shared: %s", &log)
	}
	if r.Counter("a_total", "A.", "y") == first || !strings.Contains(log.String(), "a_total") {
		t.Errorf("another metric of that name is shared, or isn't logged: %s", &log)
	}
}

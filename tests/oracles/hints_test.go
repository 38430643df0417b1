package oracles

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crdferry/ferry/internal/schema/structural"
	"github.com/crdferry/ferry/schemas"
)

// hint gives a field a value that upstream's Go types can read, where the schema allows more. The first that fits wins.
type hint struct {
	// at is a pattern, as for matches. Paths start with a dot here, and the whole object's is empty.
	at   string
	fits func(*schemas.Node) bool
	draw func(*maker, site) any
	// always says that not even a careless object passes the hint over.
	always bool
}

// oneOf takes a list in YAML.
func oneOf(list string) func(*maker, site) any {
	values := parse(list).([]any)
	return func(m *maker, _ site) any { return runtime.DeepCopyJSONValue(pick(m, values...)) }
}

func ofType(t schemas.Type) func(*schemas.Node) bool {
	return func(node *schemas.Node) bool { return node.Type == t }
}

func ofFormat(format string) func(*schemas.Node) bool {
	return func(node *schemas.Node) bool { return structural.Constraints(node.Structural).Format == format }
}

func isQuantity(node *schemas.Node) bool {
	return node.Type == schemas.IntOrString && structural.Constraints(node.Structural).Pattern != ""
}

// uniqueNames is for list items that upstream finds by name, and whose admission webhook refuses a repeated name.
func uniqueNames(at string) hint {
	return hint{at: at, always: true, draw: func(m *maker, _ site) any {
		m.names++
		return fmt.Sprint("name-", m.names)
	}}
}

var (
	// 600000h is more than 2^31 seconds.
	durations = oneOf(`[0s, 30s, 1m30s, 5m0s, 10m0s, 1h0m0s, 90s, 10m, 1.5h, "0", 1.5s, 1500ms, 999ms, 600000h, -5s]`)
	times     = oneOf(`["2026-01-02T03:04:05Z", "1999-12-31T23:59:59Z", "2026-06-07T08:09:10Z",
  "2026-01-02T04:04:05+01:00", "2026-01-02T03:04:05.678Z"]`)
)

var commonHints = []hint{
	{at: "**", fits: isQuantity, draw: oneOf(`["1", 100m, 500Mi, 2Gi, "0", 2, "0.5", 1024Mi, "1e3"]`)},
	{at: "**", fits: ofType(schemas.IntOrString), draw: oneOf(`[0, 1, 8080, 25%, http, "3"]`)},
	{at: "**", fits: ofFormat("date-time"), draw: times},
	{at: "**", fits: ofFormat("duration"), draw: durations},
	{at: "**.lastTransitionTime", draw: times},
}

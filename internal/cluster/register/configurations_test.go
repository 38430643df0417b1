package register

import (
	"testing"

	"github.com/crdferry/ferry/internal/cluster"
	"github.com/crdferry/ferry/internal/testing/schematest"
)

func TestWhatNeedsNoWrite(t *testing.T) {
	const selects = "objectSelector: {matchLabels: {a: b}}"
	for name, c := range map[string]struct {
		wanted, stored string
		want           bool
	}{
		"the API server's defaults": {"{}", "{namespaceSelector: {}, objectSelector: {}}", true},
		"an injected caBundle":      {"{}", "clientConfig: {caBundle: YQ==}", true},
		"another caBundle":          {"clientConfig: {caBundle: Yg==}", "clientConfig: {caBundle: YQ==}", false},
		"a selector to remove":      {"{}", selects, false},
		"a selector to add":         {selects, "objectSelector: {}", false},
	} {
		got := storedAs(schematest.Decode[cluster.Webhook](c.wanted), schematest.Decode[cluster.Webhook](c.stored))
		if got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

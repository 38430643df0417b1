package strict

import (
	"maps"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdferry/ferry/internal/cluster"
	"github.com/crdferry/ferry/internal/cluster/loading"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/testing/schematest"
	"github.com/crdferry/ferry/protect"
)

// The Armer has no client, so a call to the cluster would panic.
func TestOnlyALiveTypeWithANewRegistrationNeedsACall(t *testing.T) {
	stays, deleted := protect.CRDRef{Name: "stays"}, protect.CRDRef{Name: "deleted"}
	a := &Armer{armed: map[protect.CRDRef]string{stays: "1", deleted: "1"}}
	err := a.arm(t.Context(), &loading.View{
		Snapshot: &config.Snapshot{Protections: []config.Protection{{Strict: true}}},
		Configurations: map[string]*cluster.Configuration{cluster.ValidatingKind: {ObjectMeta: metav1.ObjectMeta{
			Annotations: map[string]string{
				cluster.GatesAnnotation: `{"registrations": {"stays": "1", "deleted": "2"}}`,
			},
		}}},
		CRDs: schematest.Decode[[]metav1.PartialObjectMetadata](`
- metadata: {name: stays}
- metadata: {name: unregistered}
- metadata: {name: deleted, deletionTimestamp: '2020-01-01T00:00:00Z'}`),
	})
	if err != nil || !maps.Equal(a.armed, map[protect.CRDRef]string{stays: "1"}) {
		t.Errorf("got %v, %v", a.armed, err)
	}
}

package service

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// readyBeside calls ready once this replica is no worse than the one that leads, or leads itself. Until then
// a rollout stalls, and keeps the replicas that work.
func (s *service) readyBeside(stop context.Context, c *certificates, leads func() bool, ready func()) {
	// After a change of the source, the leader never comes to trust this certificate.
	trustDue, logged := time.Now().Add(s.Certificates.Overlap/5), ""
	err := wait.PollUntilContextCancel(stop, 100*time.Millisecond, true, func(context.Context) (bool, error) {
		snapshot, reason := s.loader.Snapshot(), ""
		distrusts := func(bundle []byte) bool { return len(bundle) > 0 && !c.keeper.TrustedBy(bundle) }
		switch {
		case leads():
		case snapshot.Impaired() || s.Documents != nil && len(snapshot.Errors) > 0:
			reason = "a document has an error or is missing, and the leader may hold its last good state"
		case time.Now().Before(trustDue) && slices.ContainsFunc(s.loader.Bundles(), distrusts):
			reason = "a caBundle doesn't trust this replica's certificate yet"
		}
		if reason != "" && reason != logged {
			logged = reason
			s.Log.Warn("not ready while another replica leads", "reason", reason)
		}
		return reason == "", nil
	})
	if err == nil {
		ready()
	}
}

package webhooks

import (
	"slices"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/cluster/loading"
)

const unreadSuffix = ".unread"

// withUnread adds the guards that would otherwise end only because a document can't be read. Ferry starts beside
// such a document for the sake of reads, and what it may have guarded is then refused, as it was while Ferry was down.
func (b Builder) withUnread(v *loading.View, kind string, wanted []webhook) []webhook {
	if !v.Snapshot.Unread {
		return wanted
	}
	var earlier, lost []webhook
	for _, stored := range v.Configurations[kind].Webhooks {
		name, ours := strings.CutSuffix(stored.Name, "."+v1alpha1.Group)
		switch {
		case ours && strings.HasSuffix(name, unreadSuffix):
			earlier = append(earlier, b.refusing(name, stored))
		case ours && isOfADocument(name) && failsClosed(stored) && !standsIn(wanted, stored):
			lost = append(lost, b.refusing(name+unreadSuffix, stored))
		}
	}
	for _, w := range slices.Concat(earlier, lost) {
		if !slices.ContainsFunc(wanted, func(other webhook) bool { return other.Name == w.Name }) {
			wanted = append(wanted, w)
		}
	}
	return wanted
}

// refusing returns a webhook that refuses the requests that another one meets.
func (b Builder) refusing(name string, like webhook) webhook {
	w := b.webhook(name, "/validate/unread", closed)
	like.Name, like.ClientConfig, like.FailurePolicy = w.Name, w.ClientConfig, w.FailurePolicy
	return like
}

// isOfADocument leaves out strict mode, which needs no creates refused while no deletion passes.
func isOfADocument(name string) bool {
	return name != "probe" && !strings.HasSuffix(name, ".own") && !strings.HasSuffix(name, ".strict")
}

func failsClosed(w webhook) bool { return *w.FailurePolicy == registrationv1.Fail }

func standsIn(wanted []webhook, stored webhook) bool {
	return slices.ContainsFunc(wanted, func(w webhook) bool {
		return w.Name == stored.Name && failsClosed(w) && slices.Equal(w.MatchConditions, stored.MatchConditions)
	})
}

package paging

import (
	"context"
	"slices"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAnExpiredTokenEndsThePagesUnlessItIsRenewed(t *testing.T) {
	var list List[*metav1.List] = func(_ context.Context, options metav1.ListOptions) (*metav1.List, error) {
		if options.Continue == "old" {
			expired := apierrors.NewResourceExpired("expired")
			expired.ErrStatus.Continue = "new"
			return nil, expired
		}
		next := map[string]string{"": "old", "new": "last"}[options.Continue]
		return &metav1.List{ListMeta: metav1.ListMeta{Continue: next}}, nil
	}
	for name, c := range map[string]struct {
		list List[*metav1.List]
		want []string
	}{
		"plain":    {list, []string{"old", "expired"}},
		"renewing": {Renewing(list), []string{"old", "last", ""}},
	} {
		var got []string
		for page, err := range Pages(t.Context(), c.list, metav1.ListOptions{}) {
			if err != nil {
				got = append(got, err.Error())
			} else {
				got = append(got, page.Continue)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

package paging

import (
	"context"
	"slices"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestThePagesGoOnAfterATokenHasExpired(t *testing.T) {
	var list List[*metav1.List] = func(_ context.Context, options metav1.ListOptions) (*metav1.List, error) {
		if options.Continue == "old" {
			expired := apierrors.NewResourceExpired("expired")
			expired.ErrStatus.Continue = "new"
			return nil, expired
		}
		next := map[string]string{"": "old", "new": "last"}[options.Continue]
		return &metav1.List{ListMeta: metav1.ListMeta{Continue: next}}, nil
	}
	var got []string
	for page, err := range Pages(t.Context(), list, metav1.ListOptions{}) {
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, page.Continue)
	}
	if want := []string{"old", "last", ""}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// Package paging reads a list of the API server a page at a time.
package paging

import (
	"context"
	"errors"
	"iter"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// List is the method of that name on any client.
type List[L metav1.ListInterface] func(context.Context, metav1.ListOptions) (L, error)

// Pages yields each Page from the one that the options name. It ends after an error.
func Pages[L metav1.ListInterface](ctx context.Context, list List[L], options metav1.ListOptions) iter.Seq2[L, error] {
	return func(yield func(L, error) bool) {
		for {
			page, err := Page(ctx, list, options)
			if !yield(page, err) || err != nil || page.GetContinue() == "" {
				return
			}
			options.Continue = page.GetContinue()
		}
	}
}

// Page reads one, even if its continue token has expired. The rest of the list is then newer than its start, which
// misses only objects that were made in between, as any list does.
func Page[L metav1.ListInterface](ctx context.Context, list List[L], options metav1.ListOptions) (L, error) {
	for {
		page, err := list(ctx, options)
		status, is := errors.AsType[*apierrors.StatusError](err)
		expired := is && apierrors.IsResourceExpired(err) && options.Continue != ""
		if !expired || status.ErrStatus.Continue == options.Continue {
			return page, err
		}
		options.Continue = status.ErrStatus.Continue
	}
}

package migrate

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/crdferry/ferry/internal/cluster/paging"
	"github.com/crdferry/ferry/internal/command/survey"
)

const (
	writers = 8
	// mostFailures ends a run that a dead webhook would fail object by object.
	mostFailures = 20
)

// rewriteAll goes on from a checkpoint, and moves that past each page as long as no object has failed.
func (m *migration) rewriteAll(ctx context.Context, at checkpoint, result *Result) error {
	var mutex sync.Mutex
	result.Rewritten = at.Done
	list := m.objects.Resource(m.resource).List
	for page, err := range paging.Pages(ctx, list, metav1.ListOptions{Limit: m.PageSize, Continue: at.Continue}) {
		if err != nil {
			return fmt.Errorf("listing %s: %w", m.crd.Name, err)
		}
		total := result.Rewritten + len(page.Items)
		if remaining := page.GetRemainingItemCount(); remaining != nil {
			total += int(*remaining)
		}
		var group errgroup.Group
		group.SetLimit(writers)
		for i := range page.Items {
			group.Go(func() error {
				err := m.rewrite(ctx, &page.Items[i])
				mutex.Lock()
				defer mutex.Unlock()
				if err == nil {
					result.Rewritten++
					m.Progress(result.Rewritten, total, false)
				} else if len(result.Failures) < mostFailures && ctx.Err() == nil {
					var which survey.Tally
					which.Add(&page.Items[i])
					result.Failures = append(result.Failures, fmt.Sprintf("%s: %v", which.Example, err))
				}
				return ctx.Err()
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		if len(result.Failures) >= mostFailures {
			break
		}
		at.Continue, at.Done = page.GetContinue(), result.Rewritten
		if len(result.Failures) == 0 && at.Continue != "" {
			if err := m.save(ctx, &at); err != nil {
				return err
			}
		}
	}
	m.Progress(result.Rewritten, result.Rewritten+len(result.Failures), true)
	return nil
}

var backoff = wait.Backoff{Steps: 12, Duration: retry.DefaultBackoff.Duration, Factor: 1.7, Jitter: 1}

func isPassing(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsTooManyRequests(err) || apierrors.IsServerTimeout(err) ||
		apierrors.IsTimeout(err) || apierrors.IsServiceUnavailable(err)
}

// retrying is retry.OnError with pauses that end when the context does.
func retrying(
	ctx context.Context, pauses wait.Backoff, passing func(error) bool, try func(context.Context) error,
) (err error) {
	stopped := wait.ExponentialBackoffWithContext(ctx, pauses, func(ctx context.Context) (bool, error) {
		err = try(ctx)
		return !passing(err), nil
	})
	return cmp.Or(err, stopped)
}

// rewrite sends a patch that holds no field of the user's, so it can't undo a write. The API server applies it to the
// latest object, and stores that again if it is in another version.
func (m *migration) rewrite(ctx context.Context, object *unstructured.Unstructured) error {
	namespace, name, fresh := object.GetNamespace(), object.GetName(), true
	err := retrying(ctx, backoff, isPassing, func(ctx context.Context) (err error) {
		if err := m.limiter.Wait(ctx); err != nil {
			return err
		}
		if !fresh {
			object, err = m.objects.Resource(m.resource).Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
			if err != nil {
				return err
			}
		}
		fresh = false
		// This comes first, so that the managers of those values come to own their new places.
		object, err = m.show(ctx, object)
		if err != nil {
			return err
		}
		var patch struct {
			Metadata metav1.ObjectMeta `json:"metadata,omitzero"`
		}
		patch.Metadata.ManagedFields, err = m.repaired(object)
		if err != nil {
			return err
		}
		if patch.Metadata.ManagedFields != nil {
			patch.Metadata.ResourceVersion = object.GetResourceVersion()
		}
		_, err = m.metadata.Resource(m.resource).Namespace(namespace).
			Patch(ctx, name, types.MergePatchType, []byte(encode(patch)),
				metav1.PatchOptions{FieldManager: fieldManager})
		return err
	})
	// A version that has just stopped being served is a 404 too, but names no object.
	status, is := err.(apierrors.APIStatus)
	named := is && status.Status().Details != nil && status.Status().Details.Name == name
	if named && apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) {
		return nil
	}
	return err
}

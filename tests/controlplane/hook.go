package controlplane

import (
	"context"
	"errors"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RunHook stands in for the Job controller during a call of Helm. The error has the output of a Job that failed.
func (i *Install) RunHook(ctx context.Context, helm func() error) (failures error) {
	done, jobs := make(chan error, 1), i.client.BatchV1().Jobs(i.Namespace)
	go func() { done <- helm() }()
	for {
		select {
		case err := <-done:
			return errors.Join(err, failures)
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
		list, err := jobs.List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, job := range list.Items {
			if job.Status.StartTime != nil {
				continue
			}
			container, err := i.NewContainer(ctx, job.Spec.Template.Spec)
			if err == nil {
				err = container.Launch()
			}
			if err == nil {
				err = container.Wait()
			}
			job.Status = statusOf(err)
			_, updateErr := jobs.UpdateStatus(ctx, &job, metav1.UpdateOptions{})
			failures = errors.Join(failures, err, updateErr)
		}
	}
}

func statusOf(outcome error) batchv1.JobStatus {
	now := metav1.Now()
	if outcome != nil {
		return batchv1.JobStatus{StartTime: &now, Failed: 1, Conditions: []batchv1.JobCondition{
			{Type: batchv1.JobFailureTarget, Status: corev1.ConditionTrue},
			{Type: batchv1.JobFailed, Status: corev1.ConditionTrue},
		}}
	}
	return batchv1.JobStatus{StartTime: &now, CompletionTime: &now, Succeeded: 1, Conditions: []batchv1.JobCondition{
		{Type: batchv1.JobSuccessCriteriaMet, Status: corev1.ConditionTrue},
		{Type: batchv1.JobComplete, Status: corev1.ConditionTrue},
	}}
}

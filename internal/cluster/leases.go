package cluster

import (
	"context"
	"crypto/rand"
	"fmt"

	coordinationv1 "k8s.io/api/coordination/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/protect"
)

// Client is a protect.Store. docs/strict.md describes the Lease.

const (
	// FenceAnnotation is the one that Fence changes.
	FenceAnnotation        = v1alpha1.Group + "/fence"
	registrationAnnotation = v1alpha1.Group + "/registration"
	sealedHolder           = "sealed"
)

func (c *Client) leaseName(crd protect.CRDRef) string { return c.Name + "-" + string(crd.UID) }

// Find returns the CRD that has a name now.
func (c *Client) Find(ctx context.Context, name string) (protect.CRDRef, error) {
	crd, err := c.CRD(ctx, name)
	if err != nil {
		return protect.CRDRef{}, err
	}
	if crd.GetDeletionTimestamp() != nil {
		return protect.CRDRef{}, protect.ErrDeleted
	}
	return protect.CRDRef{Name: name, UID: crd.GetUID()}, nil
}

// Lease returns a CRD's Lease, or the zero one.
func (c *Client) Lease(ctx context.Context, crd protect.CRDRef) (protect.Lease, error) {
	stored, err := c.leases.Get(ctx, c.leaseName(crd), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return protect.Lease{}, nil
	}
	if err != nil {
		return protect.Lease{}, err
	}
	lease := protect.Lease{Revision: RevisionOf(stored), Sealed: stored.Spec.HolderIdentity != nil}
	if stored.Spec.RenewTime != nil { // without a window it is damaged, and must be armed again
		lease.WindowEnd, lease.Registration = stored.Spec.RenewTime.Time, stored.Annotations[registrationAnnotation]
	}
	return lease, nil
}

// Swap writes a Lease if its Revision is still current.
func (c *Client) Swap(ctx context.Context, crd protect.CRDRef, lease protect.Lease) (err error) {
	stored := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{
			Name:        c.leaseName(crd),
			Annotations: map[string]string{registrationAnnotation: lease.Registration},
			OwnerReferences: []metav1.OwnerReference{
				{
					APIVersion: apiextensionsv1.SchemeGroupVersion.String(), Kind: "CustomResourceDefinition",
					Name: crd.Name, UID: crd.UID,
				},
			},
		},
		Spec: coordinationv1.LeaseSpec{RenewTime: &metav1.MicroTime{Time: lease.WindowEnd}},
	}
	RequireRevision(stored, lease.Revision)
	if lease.Sealed { // each seal differs, as the API server drops a write that changes nothing
		stored.Spec.HolderIdentity = new(sealedHolder + "-" + rand.Text())
	}
	if lease.Revision == "" {
		_, err = c.leases.Create(ctx, stored, metav1.CreateOptions{FieldManager: FieldManager})
	} else {
		_, err = c.leases.Update(ctx, stored, metav1.UpdateOptions{FieldManager: FieldManager})
	}
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return protect.ErrConflict
	}
	return err
}

// Fence changes an annotation of the CRD, and reports whether its deletion has begun.
func (c *Client) Fence(ctx context.Context, crd protect.CRDRef) (deleted bool, err error) {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, FenceAnnotation, rand.Text())
	fenced, err := c.Metadata.Resource(CRDResource).Patch(ctx, crd.Name, types.MergePatchType, patch,
		metav1.PatchOptions{FieldManager: FieldManager})
	if apierrors.IsNotFound(err) {
		return true, nil
	}
	if err != nil {
		return false, err
	}
	return fenced.UID != crd.UID || fenced.DeletionTimestamp != nil, nil
}

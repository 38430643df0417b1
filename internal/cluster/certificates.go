package cluster

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/crdferry/ferry/internal/config/plans"
)

// CertificateName is that of the Certificate that cert-manager issues for Ferry, and of its Secret.
func (s Scope) CertificateName() string { return plans.CertificateName(s.Name) }

// Secret is a certs.Secret in Ferry's namespace.
type Secret struct {
	Client *Client
	Name   string
}

// Get returns an empty Secret if there is none.
func (s Secret) Get(ctx context.Context) (*corev1.Secret, error) {
	secret, err := s.Client.secrets.Get(ctx, s.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return &corev1.Secret{}, nil
	}
	return secret, err
}

// Save makes a missing Secret by an apply, which unlike a create RBAC can allow for one name.
func (s Secret) Save(ctx context.Context, secret *corev1.Secret) error {
	if secret.ResourceVersion == "" {
		made, err := s.Client.secrets.Apply(ctx, corev1apply.Secret(s.Name, s.Client.Home),
			metav1.ApplyOptions{FieldManager: FieldManager + "-create"})
		if err != nil {
			return err
		}
		if len(made.Data) > 0 {
			return apierrors.NewConflict(corev1.Resource("secrets"), s.Name,
				errors.New("another replica has filled it"))
		}
		made.Data, secret = secret.Data, made
	}
	_, err := s.Client.secrets.Update(ctx, secret, metav1.UpdateOptions{FieldManager: FieldManager})
	return err
}

// Apply applies cert-manager's objects in Ferry's namespace.
func (c *Client) Apply(ctx context.Context, objects []runtime.Object) error {
	for _, object := range objects {
		kind, name := object.GetObjectKind().GroupVersionKind(), object.(metav1.Object).GetName()
		resource, _ := meta.UnsafeGuessKindToResource(kind)
		_, err := Patch(ctx, c.Metadata.Resource(resource).Namespace(c.Home), name, types.ApplyPatchType, object)
		if apierrors.IsNotFound(err) {
			return fmt.Errorf("applying the %s %s: is cert-manager installed? %w", kind.Kind, name, err)
		}
		if err != nil {
			return fmt.Errorf("applying the %s %s: %w", kind.Kind, name, err)
		}
	}
	return nil
}

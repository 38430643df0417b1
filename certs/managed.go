package certs

import (
	"context"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	"k8s.io/client-go/util/retry"

	"github.com/crdferry/ferry/api/v1alpha1"
)

// Secret is one Secret in a cluster.
//
// Deprecated: It is for Ferry's own use.
type Secret interface {
	// Get returns an empty one, with no resourceVersion, if there is none.
	Get(ctx context.Context) (*corev1.Secret, error)
	// Save fails with a conflict if the Secret has changed since that Get.
	Save(ctx context.Context, secret *corev1.Secret) error
}

// Managed keeps a CA and a certificate in a Secret. Any replica may take the next step, and the first to write wins.
//
// Deprecated: It is for Ferry's own use.
type Managed struct {
	Secret Secret
	Hosts  []string
	// Overlap is how long an old CA stays after the first certificate of a new one.
	Overlap time.Duration

	now func() time.Time
}

// Load makes, mends or renews what the Secret holds.
func (m Managed) Load(ctx context.Context, trusted func(*x509.Certificate) bool) (material *Material, err error) {
	now := time.Now()
	if m.now != nil {
		now = m.now()
	}
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		stored, err := m.Secret.Get(ctx)
		if err != nil {
			return err
		}
		next := stored.DeepCopy()
		if err := m.advance(next, now, trusted); err != nil {
			return err
		}
		material, err = readMaterial(next.Data, m.Hosts)
		if err != nil || equality.Semantic.DeepEqual(stored, next) {
			return err
		}
		return m.Secret.Save(ctx, next)
	})
	return material, err
}

// authorityIn returns the CA that signs, or nil if it is missing, damaged or due.
func authorityIn(files map[string][]byte, now time.Time) *authority {
	pair, err := tls.X509KeyPair(files[caFile], files[caKeyFile])
	if err != nil || due(pair.Leaf, now) {
		return nil
	}
	return &authority{pair.Leaf, pair.PrivateKey.(crypto.Signer)}
}

// advance goes by the Secret alone, so a rotation survives any restart. The first CA in ca.crt is the one that signs.
func (m Managed) advance(secret *corev1.Secret, now time.Time, trusted func(*x509.Certificate) bool) (err error) {
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	files, asked := secret.Data, secret.Annotations[v1alpha1.RotateAnnotation]
	if asked == "ca" || asked == "certificate" {
		delete(secret.Annotations, v1alpha1.RotateAnnotation)
	}
	cas, _ := certutil.ParseCertsPEM(files[caFile]) // what is damaged is made again
	ca := authorityIn(files, now)
	if ca == nil || cas == nil || asked == "ca" {
		ca, err = newAuthority(now)
		if err != nil {
			return err
		}
		cas = slices.Insert(cas, 0, ca.certificate)
		files[caKeyFile], err = keyutil.MarshalPrivateKeyToPEM(ca.key)
	}

	hosts, renew := slices.Clone(m.Hosts), true
	if pair, err := tls.X509KeyPair(files[certFile], files[keyFile]); err == nil {
		leaf := pair.Leaf
		// Names are only ever added, so that replicas with different addresses don't undo each other.
		hosts = append(hosts, leaf.DNSNames...)
		for _, ip := range leaf.IPAddresses {
			hosts = append(hosts, ip.String())
		}
		switch {
		case verify(&pair, cas, now) != nil ||
			slices.ContainsFunc(m.Hosts, func(host string) bool { return leaf.VerifyHostname(host) != nil }):
		case leaf.CheckSignatureFrom(ca.certificate) != nil:
			renew = trusted(ca.certificate)
		default:
			renew = due(leaf, now) || asked == "certificate"
			if now.After(leaf.NotBefore.Add(clockSkew + m.Overlap)) {
				cas = cas[:1]
			}
		}
	}
	files[caFile] = encode(cas...)
	if renew {
		return errors.Join(err, ca.issue(files, hosts, now, year))
	}
	return err
}

package certs

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	certutil "k8s.io/client-go/util/cert"
)

// Keeper serves the certificates of a Source. One of another CA waits until that CA has been in each caBundle for a
// fifth of the overlap, and the old CA stays in CABundle for the whole of it. It is safe for concurrent use.
type Keeper struct {
	source  Source
	overlap time.Duration
	now     func() time.Time
	served  atomic.Pointer[Material]

	mutex       sync.Mutex
	latest      *Material
	retired     map[*Material]time.Time // until when its CAs stay
	published   map[string][]*x509.Certificate
	publishedAt time.Time
}

// NewKeeper returns one that serves nothing until Refresh has succeeded.
func NewKeeper(source Source, overlap time.Duration) *Keeper {
	return &Keeper{source: source, overlap: overlap, now: time.Now, retired: map[*Material]time.Time{}}
}

// GetCertificate is for tls.Config.
func (k *Keeper) GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	return &k.served.Load().Certificate, nil
}

// Served returns what is being served.
func (k *Keeper) Served() *Material { return k.served.Load() }

// Refresh takes the next step of a rotation, if one is due. After an error the last certificate is still served.
func (k *Keeper) Refresh(ctx context.Context) error {
	latest, err := k.source.Load(ctx, func(ca *x509.Certificate) bool {
		k.mutex.Lock()
		defer k.mutex.Unlock()
		return k.served.Load() != nil && k.trusted(&tls.Certificate{Leaf: ca})
	})
	if err != nil {
		return err
	}
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.latest = latest
	maps.DeleteFunc(k.retired, func(_ *Material, until time.Time) bool { return k.now().After(until) })
	switch served := k.served.Load(); {
	case served == nil || served.Certificate.Leaf.Equal(latest.Certificate.Leaf),
		sameIssuer(served.Certificate.Leaf, latest.Certificate.Leaf) &&
			verify(&latest.Certificate, served.CAs, k.now()) == nil:
		k.served.Store(latest)
	case k.trusted(&latest.Certificate):
		k.retired[served] = k.now().Add(k.overlap)
		k.served.Store(latest)
	}
	return nil
}

func sameIssuer(a, b *x509.Certificate) bool {
	return a.AuthorityKeyId != nil && bytes.Equal(a.AuthorityKeyId, b.AuthorityKeyId) &&
		bytes.Equal(a.RawIssuer, b.RawIssuer)
}

// trusted passes over a bundle that doesn't trust what is served now, as waiting wouldn't help its caller.
func (k *Keeper) trusted(next *tls.Certificate) bool {
	settled := k.now().Sub(k.publishedAt) >= k.overlap/5
	for _, cas := range k.published {
		if verify(&k.served.Load().Certificate, cas, k.now()) == nil &&
			(!settled || verify(next, cas, k.now()) != nil) {
			return false
		}
	}
	return true
}

// Observe tells it of all the caBundles with which it is called.
func (k *Keeper) Observe(bundles [][]byte) {
	published := map[string][]*x509.Certificate{}
	for _, bundle := range bundles {
		if _, known := published[string(bundle)]; !known {
			published[string(bundle)], _ = certutil.ParseCertsPEM(bundle) // one that doesn't parse trusts nothing
		}
	}
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if !maps.EqualFunc(k.published, published, func(_, _ []*x509.Certificate) bool { return true }) {
		k.published, k.publishedAt = published, k.now()
	}
}

// CABundle returns what callers should trust, as PEM.
func (k *Keeper) CABundle() []byte {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	cas := slices.Concat(k.latest.CAs, k.served.Load().CAs)
	for m := range k.retired {
		cas = append(cas, m.CAs...)
	}
	return bundleOf(cas)
}

// TrustedBy reports whether a caBundle trusts what is being served.
func (k *Keeper) TrustedBy(bundle []byte) bool {
	cas, _ := certutil.ParseCertsPEM(bundle) // as in Observe
	return verify(&k.served.Load().Certificate, cas, k.now()) == nil
}

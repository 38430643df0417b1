package certs

import (
	"context"
	"crypto/x509"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	certutil "k8s.io/client-go/util/cert"
)

type memory struct {
	secret corev1.Secret
	writes int
}

func (m *memory) Get(context.Context) (*corev1.Secret, error) { return m.secret.DeepCopy(), nil }

func (m *memory) Save(_ context.Context, secret *corev1.Secret) error {
	m.secret = *secret
	m.writes++
	return nil
}

// world is two replicas, of which the first publishes, on a clock that the test moves.
type world struct {
	t         *testing.T
	now       time.Time
	store     memory
	replicas  [2]*Keeper
	published []byte
	// frozen keeps the leader from publishing.
	frozen bool
}

const overlap = 10 * time.Minute

func newWorld(t *testing.T) *world {
	w := &world{t: t, now: time.Now()}
	w.restart(0)
	w.restart(1)
	w.step(0)
	return w
}

func (w *world) restart(i int) {
	clock := func() time.Time { return w.now }
	w.replicas[i] = NewKeeper(Managed{Secret: &w.store, Hosts: []string{"ferry.svc"}, Overlap: overlap, now: clock},
		overlap)
	w.replicas[i].now = clock
}

// step fails if the bundle, as it was before or is after, doesn't trust a replica.
func (w *world) step(by time.Duration) {
	w.t.Helper()
	w.now = w.now.Add(by)
	before := w.published
	for _, k := range w.replicas {
		k.Observe([][]byte{before})
		if err := k.Refresh(w.t.Context()); err != nil {
			w.t.Fatal(err)
		}
	}
	if !w.frozen {
		w.published = w.replicas[0].CABundle()
	}
	for i, k := range w.replicas {
		if !k.TrustedBy(w.published) || before != nil && !k.TrustedBy(before) {
			w.t.Fatalf("at %s, replica %d is not trusted", w.now, i)
		}
	}
}

func (w *world) issuer() string { return w.replicas[1].Served().Certificate.Leaf.Issuer.CommonName }

func TestTwentyYearsOfRenewals(t *testing.T) {
	w, issuers := newWorld(t), map[string]bool{}
	for range 20 * 12 {
		w.step(30 * 24 * time.Hour)
		issuers[w.issuer()] = true
		if left := w.replicas[0].Served().Expiry().Sub(w.now); left < 60*24*time.Hour {
			t.Fatalf("at %s only %s is left", w.now, left)
		}
	}
	if len(issuers) != 3 || w.store.writes > 40 {
		t.Errorf("%d CAs and %d writes", len(issuers), w.store.writes)
	}
}

func TestANewCAWaitsUntilItIsPublishedAndSurvivesRestarts(t *testing.T) {
	w := newWorld(t)
	first := w.issuer()
	w.store.secret.Annotations, w.frozen = map[string]string{"crdferry.io/rotate": "ca"}, true
	for i := range 100 {
		w.step(time.Minute)
		if i == 49 && w.issuer() != first {
			t.Fatal("the new CA is used before it is published")
		}
		w.frozen = i < 50
		if i%7 == 0 {
			w.restart(i % 2)
		}
	}
	if cas, _ := certutil.ParseCertsPEM(w.published); w.issuer() == first || len(cas) != 1 {
		t.Errorf("the issuer is %s, and %d CAs are published", w.issuer(), len(cas))
	}
}

func TestALostOrDamagedSecretIsMadeAgainWithNoGap(t *testing.T) {
	for _, key := range []string{caFile, caKeyFile, certFile, keyFile, ""} {
		w := newWorld(t)
		w.store.secret.Data[key] = []byte("damaged")
		if key == "" {
			w.store.secret = corev1.Secret{}
		}
		for range 30 {
			w.step(time.Minute)
		}
		w.restart(1)
		if !w.replicas[0].TrustedBy(w.store.secret.Data[caFile]) {
			t.Errorf("%s: the Secret isn't what is served", key)
		}
		w.step(0)
	}
}

func TestFiles(t *testing.T) {
	files, other := Files{Dir: filepath.Join(t.TempDir(), "new"), Hosts: []string{"ferry.svc"}}, Files{Dir: t.TempDir()}
	k := NewKeeper(files, overlap)
	if err := errors.Join(files.Fill(), other.Fill(), k.Refresh(t.Context())); err != nil {
		t.Fatal(err)
	}
	if key, err := os.Stat(filepath.Join(files.Dir, keyFile)); err != nil || key.Mode().Perm() != 0o600 {
		t.Errorf("the key: %v, %v", key, err)
	}
	served := k.Served()
	for _, c := range [][2]string{{keyFile, "does not match"}, {certFile, "not ferry.svc"}} {
		err := errors.Join(os.Rename(filepath.Join(other.Dir, c[0]), filepath.Join(files.Dir, c[0])),
			files.Fill())
		if err != nil {
			t.Fatal(err)
		}
		if err := k.Refresh(t.Context()); err == nil || !strings.Contains(err.Error(), c[1]) || k.Served() != served {
			t.Errorf("with another %s: %v", c[0], err)
		}
	}
}

type sourceFunc func() *Material

func (f sourceFunc) Load(context.Context, func(*x509.Certificate) bool) (*Material, error) {
	return f(), nil
}

func TestARenewedCertificateWithNoCAWaitsForTrust(t *testing.T) {
	w := newWorld(t)
	first := w.replicas[0].Served().Certificate
	w.store.secret.Annotations = map[string]string{"crdferry.io/rotate": "certificate"}
	w.step(time.Minute)
	second, latest := w.replicas[0].Served().Certificate, first
	k := NewKeeper(sourceFunc(func() *Material { return &Material{latest, []*x509.Certificate{latest.Leaf}} }), overlap)
	err := k.Refresh(t.Context())
	published := k.CABundle()
	k.Observe([][]byte{published})
	latest = second
	err = errors.Join(err, k.Refresh(t.Context()))
	if err != nil || second.Leaf.Equal(first.Leaf) || !k.TrustedBy(published) {
		t.Errorf("the bundle pins a certificate that is no longer served: %v", err)
	}
}

// The keys are made here, as none belongs in a repository. The names and the encodings are what releases have stored.
func TestAStoredSecretOpensUnchanged(t *testing.T) {
	w := newWorld(t)
	kinds := map[string]string{}
	for name, text := range w.store.secret.Data {
		kinds[name], _, _ = strings.Cut(strings.TrimPrefix(string(text), "-----BEGIN "), "-")
	}
	writes := w.store.writes
	w.restart(0)
	w.step(time.Hour)
	want := map[string]string{
		"ca.crt": "CERTIFICATE", "ca.key": "EC PRIVATE KEY", "tls.crt": "CERTIFICATE", "tls.key": "EC PRIVATE KEY",
	}
	if !maps.Equal(want, kinds) || w.store.writes != writes {
		t.Errorf("the Secret holds %v, and was written %d times more", kinds, w.store.writes-writes)
	}
}

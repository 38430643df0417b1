// Package certs provides the serving certificate, from one of three sources, and changes it only once its callers trust
// the next.
package certs

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"slices"
	"time"

	certutil "k8s.io/client-go/util/cert"
)

// The names of the files in a folder, and of the keys in a Secret.
const caFile, caKeyFile, certFile, keyFile = "ca.crt", "ca.key", "tls.crt", "tls.key"

// Source is where certificates come from.
type Source interface {
	// Load returns the newest one. trusted reports whether callers have had time to learn of a CA.
	Load(ctx context.Context, trusted func(ca *x509.Certificate) bool) (*Material, error)
}

// Material is a certificate with its key, and the CAs that callers should trust.
type Material struct {
	Certificate tls.Certificate
	CAs         []*x509.Certificate
}

// Expiry is when callers will stop trusting it.
func (m *Material) Expiry() time.Time {
	last := slices.MaxFunc(m.CAs, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) }).NotAfter
	return slices.MinFunc([]time.Time{last, m.Certificate.Leaf.NotAfter}, time.Time.Compare)
}

// readMaterial takes a certificate with no CA to be its own.
func readMaterial(files map[string][]byte, hosts []string) (m *Material, err error) {
	m = &Material{}
	m.Certificate, err = tls.X509KeyPair(files[certFile], files[keyFile])
	if err != nil {
		return nil, err
	}
	for _, host := range hosts {
		if err := m.Certificate.Leaf.VerifyHostname(host); err != nil {
			return nil, err
		}
	}
	cas := files[caFile]
	if len(cas) == 0 {
		cas = files[certFile]
	}
	m.CAs, err = certutil.ParseCertsPEM(cas)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", caFile, err)
	}
	return m, nil
}

// verify checks a certificate as a caller that trusts the CAs would.
func verify(certificate *tls.Certificate, cas []*x509.Certificate, now time.Time) error {
	options := x509.VerifyOptions{Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool(), CurrentTime: now}
	for _, ca := range cas {
		options.Roots.AddCert(ca)
	}
	for _, der := range certificate.Certificate {
		if link, err := x509.ParseCertificate(der); err == nil {
			options.Intermediates.AddCert(link)
		}
	}
	_, err := certificate.Leaf.Verify(options)
	return err
}

func encode(certificates ...*x509.Certificate) (text []byte) {
	for _, c := range certificates {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: certutil.CertificateBlockType, Bytes: c.Raw})...)
	}
	return text
}

// bundleOf gives the same bytes on every replica.
func bundleOf(cas []*x509.Certificate) []byte {
	cas = slices.SortedFunc(slices.Values(cas), func(a, b *x509.Certificate) int { return bytes.Compare(a.Raw, b.Raw) })
	return encode(slices.CompactFunc(cas, (*x509.Certificate).Equal)...)
}

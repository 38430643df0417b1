package certs

import (
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"net"
	"slices"
	"time"

	"k8s.io/client-go/util/keyutil"
)

const (
	year       = 365 * 24 * time.Hour
	caLifetime = 10 * year
	// clockSkew is how long before its making a certificate is valid.
	clockSkew = time.Hour
)

// authority is a CA with its key.
type authority struct {
	certificate *x509.Certificate
	key         crypto.Signer
}

func newAuthority(now time.Time) (*authority, error) {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "ferry-ca-" + rand.Text()[:8]}, KeyUsage: x509.KeyUsageCertSign,
		IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true,
	}
	certificate, key, err := sign(template, nil, now, caLifetime)
	return &authority{certificate, key}, err
}

// issue puts a new certificate and its key in files.
func (a *authority) issue(files map[string][]byte, hosts []string, now time.Time, lifetime time.Duration) error {
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "ferry"}, KeyUsage: x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, host := range slices.Compact(slices.Sorted(slices.Values(hosts))) {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	certificate, key, err := sign(template, a, now, lifetime)
	if err != nil {
		return err
	}
	files[certFile] = encode(certificate)
	files[keyFile], err = keyutil.MarshalPrivateKeyToPEM(key)
	return err
}

// sign makes a certificate with a new key. Without an issuer, it signs itself.
func sign(
	template *x509.Certificate, issuer *authority, now time.Time, lifetime time.Duration,
) (*x509.Certificate, crypto.Signer, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	issuer = cmp.Or(issuer, &authority{template, key})
	template.NotBefore, template.NotAfter = now.Add(-clockSkew), now.Add(lifetime)
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.certificate, key.Public(), issuer.key)
	if err != nil {
		return nil, nil, err
	}
	certificate, err := x509.ParseCertificate(der)
	return certificate, key, err
}

// due leaves a third of a certificate's life for whatever may go wrong.
func due(c *x509.Certificate, now time.Time) bool {
	return c.NotAfter.Sub(now) < c.NotAfter.Sub(c.NotBefore)/3
}

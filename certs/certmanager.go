package certs

import (
	"context"
	"crypto/x509"
	"fmt"
	"net"

	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	cmmeta "github.com/cert-manager/cert-manager/pkg/apis/meta/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// CertManager has cert-manager issue the certificate. Its cainjector then writes each caBundle.
//
// Deprecated: It is for Ferry's own use.
type CertManager struct {
	// Name is that of the Certificate, and of its Secret.
	Name   string
	Secret Secret
	Hosts  []string
	// IssuerKind and IssuerName are the user's own issuer. Without them, Objects make a CA.
	IssuerKind, IssuerName string
}

// Load reads the Secret.
func (c CertManager) Load(ctx context.Context, _ func(*x509.Certificate) bool) (*Material, error) {
	secret, err := c.Secret.Get(ctx)
	if err != nil {
		return nil, err
	}
	m, err := readMaterial(secret.Data, c.Hosts)
	if err != nil {
		return nil, fmt.Errorf("cert-manager hasn't issued the Certificate %s yet: %w", c.Name, err)
	}
	return m, nil
}

// Objects returns the Issuers and Certificates to apply in the Secret's namespace.
func (c CertManager) Objects() (objects []runtime.Object) {
	typed := func(kind string) metav1.TypeMeta {
		return metav1.TypeMeta{APIVersion: cmapi.SchemeGroupVersion.String(), Kind: kind}
	}
	issuer := func(name string, config cmapi.IssuerConfig) cmmeta.IssuerReference {
		objects = append(objects, &cmapi.Issuer{
			TypeMeta: typed(cmapi.IssuerKind), ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec: cmapi.IssuerSpec{IssuerConfig: config},
		})
		return cmmeta.IssuerReference{Kind: cmapi.IssuerKind, Name: name}
	}
	certificate := func(name string, rotation cmapi.PrivateKeyRotationPolicy, spec cmapi.CertificateSpec) {
		spec.SecretName, spec.PrivateKey = name, &cmapi.CertificatePrivateKey{
			Algorithm: cmapi.ECDSAKeyAlgorithm, RotationPolicy: rotation,
		}
		objects = append(objects, &cmapi.Certificate{
			TypeMeta: typed(cmapi.CertificateKind), ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec,
		})
	}
	serving := cmapi.CertificateSpec{
		IssuerRef: cmmeta.IssuerReference{Kind: c.IssuerKind, Name: c.IssuerName},
		Usages:    []cmapi.KeyUsage{cmapi.UsageDigitalSignature, cmapi.UsageServerAuth},
	}
	if ca := c.Name + "-ca"; c.IssuerName == "" {
		// The CA keeps its key when it is renewed, so what trusts one of its certificates trusts all.
		certificate(ca, cmapi.RotationPolicyNever, cmapi.CertificateSpec{
			IsCA: true, CommonName: "ferry-ca", Duration: &metav1.Duration{Duration: caLifetime},
			IssuerRef: issuer(c.Name+"-root", cmapi.IssuerConfig{SelfSigned: &cmapi.SelfSignedIssuer{}}),
		})
		serving.IssuerRef = issuer(ca, cmapi.IssuerConfig{CA: &cmapi.CAIssuer{SecretName: ca}})
	}
	for _, host := range c.Hosts {
		if net.ParseIP(host) != nil {
			serving.IPAddresses = append(serving.IPAddresses, host)
		} else {
			serving.DNSNames = append(serving.DNSNames, host)
		}
	}
	certificate(c.Name, cmapi.RotationPolicyAlways, serving)
	return objects
}

package doctor

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	certutil "k8s.io/client-go/util/cert"

	"github.com/crdferry/ferry/internal/command/survey"
	"github.com/crdferry/ferry/internal/config/plans"
	"github.com/crdferry/ferry/schemas"
)

const outage = "reads and writes of the type fail, and the garbage collector and the deletion of namespaces can stop " +
	"for the whole cluster"

var (
	services       = schema.GroupVersionResource{Version: "v1", Resource: "services"}
	endpointSlices = schema.GroupVersionResource{Group: "discovery.k8s.io", Version: "v1", Resource: "endpointslices"}
	certificates   = schema.GroupVersionResource{Group: "cert-manager.io", Version: "v1", Resource: "certificates"}
)

// otherVersionsInUse returns those but the storage version that are served, or that objects may be stored in.
func (p *patient) otherVersionsInUse() []*schemas.Version {
	return slices.DeleteFunc(slices.Clone(p.crd.Versions), func(v *schemas.Version) bool {
		return v.Storage || !v.Served && !slices.Contains(p.definition.Status.StoredVersions, v.Name)
	})
}

// examineUnserved looks for managers of versions that aren't served. Each write is still converted to their version.
func (p *patient) examineUnserved(ctx context.Context, managers survey.Uses) {
	named := false
	for _, v := range p.crd.Versions {
		use := managers[v.Name]
		if use == nil || v.Served || v.Storage {
			continue
		}
		named = true
		p.report(Warning, "managed-fields",
			fmt.Sprintf("the managedFields of %s name %s, which isn't served, for %s",
				use.Tally, v.Name, strings.Join(use.Names, ", ")),
			"a write erases all of an object's managedFields if it can't be converted to "+v.Name+
				", and removing that version breaks server-side apply",
			fmt.Sprintf("webhook migrate %s --retire %s", p.crd.Name, v.Name))
	}
	client := plans.WebhookOf(p.definition)
	if named && client != nil && len(p.otherVersionsInUse()) == 0 {
		p.examineConverter(ctx, client)
	}
}

// examineConversion reports whether the objects can be read.
func (p *patient) examineConversion(ctx context.Context) bool {
	inUse := p.otherVersionsInUse()
	client := plans.WebhookOf(p.definition)
	if len(inUse) > 0 && client != nil {
		return p.examineConverter(ctx, client)
	}
	for _, v := range inUse {
		if paths := schemas.Differences(v, p.crd.Storage()); len(paths) > 0 {
			p.report(Error, "strategy-none",
				fmt.Sprintf("the strategy is None, but %s and %s differ in %v",
					v.Name, p.crd.Storage().Name, paths[:min(len(paths), 5)]),
				"each write through one version erases the fields that only the other has",
				"write a Conversion: webhook scaffold -f CRD")
		}
	}
	return true
}

func (p *patient) examineConverter(ctx context.Context, client *apiextensionsv1.WebhookClientConfig) bool {
	called, err := p.callConverter(ctx)
	if apierrors.IsForbidden(err) {
		p.unchecked("its converter", err)
		err = nil
	}
	host, address, addressErr := p.locate(ctx, client, called || err != nil)
	served, dialErr := p.handshake(ctx, host, address)
	if !called {
		err = errors.Join(err, addressErr, dialErr)
	}
	distrust := p.examineCertificates(ctx, client.CABundle, served, host)
	switch {
	case err != nil && strings.Contains(err.Error(), "x509") || !called && distrust != nil:
		p.report(Error, "converter-certificate",
			fmt.Sprintf("the API server can't trust its converter at %s: %v", host, cmp.Or(distrust, err)), outage,
			"put the CA of the converter's certificate in the CRD's caBundle, or issue one that is valid for that name")
	case err != nil:
		p.report(Error, "converter-down",
			fmt.Sprintf("its converter at %s doesn't answer: %s", host, strings.ReplaceAll(err.Error(), "\n", "; ")),
			outage, "bring the converter back; if it is gone for good, point the CRD at another")
	default:
		return true
	}
	return false
}

// callConverter reads one object in each version. A get comes from etcd, where a list might come from a cache.
func (p *patient) callConverter(ctx context.Context) (called bool, err error) {
	resource, err := survey.Resource(p.crd)
	if err != nil {
		return false, nil //nolint:nilerr // the survey reports it
	}
	some, err := p.metadata.Resource(resource).List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil || len(some.Items) == 0 {
		return false, err
	}
	for _, v := range p.crd.Versions {
		resource.Version = v.Name
		if !v.Served {
			continue
		}
		_, err := p.metadata.Resource(resource).Namespace(some.Items[0].Namespace).
			Get(ctx, some.Items[0].Name, metav1.GetOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return false, err
		}
		called = called || err == nil && !v.Storage
	}
	return called, nil
}

// locate returns the name that the certificate must have, and the address to dial if that is allowed.
func (p *patient) locate(
	ctx context.Context, client *apiextensionsv1.WebhookClientConfig, verdictKnown bool,
) (host, address string, err error) {
	if client.URL != nil {
		u, err := url.Parse(*client.URL)
		if err != nil || !p.DialURLs {
			return *client.URL, "", err
		}
		return u.Hostname(), net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "443")), nil
	}
	s := client.Service
	host = s.Name + "." + s.Namespace + ".svc"
	service, err := p.objects.Resource(services).Namespace(s.Namespace).Get(ctx, s.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return host, "", errors.New("its Service doesn't exist")
	}
	if err != nil {
		p.unchecked("its converter's Service", err)
		return host, "", nil
	}
	ip, _, _ := unstructured.NestedString(service.Object, "spec", "clusterIP")
	if p.DialServices && net.ParseIP(ip) != nil {
		return host, net.JoinHostPort(ip, fmt.Sprint(*cmp.Or(s.Port, new(int32(443))))), nil
	}
	if ip == "" || verdictKnown {
		return host, "", nil
	}
	return host, "", p.findEndpoint(ctx, s)
}

func (p *patient) findEndpoint(ctx context.Context, s *apiextensionsv1.ServiceReference) error {
	all, err := p.objects.Resource(endpointSlices).Namespace(s.Namespace).
		List(ctx, metav1.ListOptions{LabelSelector: "kubernetes.io/service-name=" + s.Name})
	if err != nil {
		p.unchecked("its converter's endpoints", err)
		return nil
	}
	each := schemas.Path{{Name: "endpoints"}, {Each: true}}
	for _, slice := range all.Items {
		for _, endpoint := range each.Select(slice.Object) {
			ready, known, _ := unstructured.NestedBool(endpoint.(map[string]any), "conditions", "ready")
			if ready || !known {
				return nil
			}
		}
	}
	return errors.New("its Service has no ready endpoint")
}

// handshake returns the certificates that an address serves, and sends nothing.
func (p *patient) handshake(ctx context.Context, host, address string) ([]*x509.Certificate, error) {
	if address == "" {
		return nil, nil
	}
	dialer := tls.Dialer{
		NetDialer: &net.Dialer{Timeout: p.Timeout},
		Config:    &tls.Config{ServerName: host, InsecureSkipVerify: true}, // they are verified afterwards
	}
	connection, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("from here: %w", err)
	}
	defer connection.Close()
	return connection.(*tls.Conn).ConnectionState().PeerCertificates, nil
}

// examineCertificates reports those that expire, and returns why the API server wouldn't trust the converter.
func (p *patient) examineCertificates(
	ctx context.Context, bundle []byte, served []*x509.Certificate, host string,
) error {
	options := x509.VerifyOptions{DNSName: host, Intermediates: x509.NewCertPool()}
	if len(bundle) > 0 {
		cas, err := certutil.ParseCertsPEM(bundle)
		if err != nil {
			return errors.New("the caBundle holds no certificate")
		}
		last := slices.MaxFunc(cas, func(a, b *x509.Certificate) int { return a.NotAfter.Compare(b.NotAfter) })
		if time.Now().After(last.NotAfter) {
			return fmt.Errorf("the caBundle expired at %s", last.NotAfter.Format(time.RFC3339))
		}
		p.examineExpiry("the last CA in its caBundle", last.NotBefore, last.NotAfter)
		options.Roots, _ = certutil.NewPoolFromBytes(bundle) // it has just been parsed
	} else if !strings.Contains(host, "://") && strings.HasSuffix(host, ".svc") {
		return errors.New("the caBundle is empty")
	}
	if len(served) == 0 {
		p.examineIssued(ctx)
		return nil
	}
	p.examineExpiry("its converter's certificate", served[0].NotBefore, served[0].NotAfter)
	for _, link := range served[1:] {
		options.Intermediates.AddCert(link)
	}
	_, err := served[0].Verify(options)
	return err
}

// examineIssued asks cert-manager, where the converter itself is out of reach.
func (p *patient) examineIssued(ctx context.Context) {
	namespace, name, injected := strings.Cut(p.definition.Annotations["cert-manager.io/inject-ca-from"], "/")
	if !injected {
		return
	}
	certificate, err := p.objects.Resource(certificates).Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		p.unchecked("the Certificate that its caBundle comes from", err)
		return
	}
	instant := func(field string) time.Time {
		text, _, _ := unstructured.NestedString(certificate.Object, "status", field)
		at, _ := time.Parse(time.RFC3339, text) // there is none until it is issued
		return at
	}
	p.examineExpiry("the Certificate "+namespace+"/"+name, instant("notBefore"), instant("notAfter"))
}

// examineExpiry gives a certificate that is renewed often until a week before its end.
func (p *patient) examineExpiry(what string, start, end time.Time) {
	const week, month = 7 * 24 * time.Hour, 30 * 24 * time.Hour
	if left := time.Until(end); left > 0 && left < max(week, min(month, end.Sub(start)/4)) {
		p.report(Warning, "converter-certificate", fmt.Sprintf("%s expires at %s", what, end.Format(time.RFC3339)),
			"from then on, "+outage, "renew it, and find out why that didn't happen by itself")
	}
}

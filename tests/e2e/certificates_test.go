package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	certutil "k8s.io/client-go/util/cert"

	"github.com/crdferry/ferry/certs"
	"github.com/crdferry/ferry/tests/controlplane"
)

var secrets = schema.GroupVersionResource{Version: "v1", Resource: "secrets"}

func servedBy(pod *controlplane.Ferry) *x509.Certificate {
	connection := must(tls.Dial("tcp", strings.TrimPrefix(pod.URL, "https://"), &tls.Config{InsecureSkipVerify: true}))
	defer connection.Close()
	return connection.ConnectionState().PeerCertificates[0]
}

// awaitRenewal returns once a change has made every pod serve another certificate.
func awaitRenewal(t *testing.T, pods []*controlplane.Ferry, change func()) (before, after *x509.Certificate) {
	t.Helper()
	before = servedBy(pods[0])
	change()
	eventually(t, func() error {
		for _, pod := range pods {
			after = servedBy(pod)
			if after.Equal(before) {
				return errors.New("a pod still serves the old certificate")
			}
		}
		return nil
	})
	return before, after
}

func rotate(t *testing.T, what string, pods []*controlplane.Ferry) {
	t.Helper()
	before, after := awaitRenewal(t, pods, func() {
		check(t,
			command(plane.Kubectl, "annotate", "-n", home, "secret", ferryName+"-certs", "crdferry.io/rotate="+what))
	})
	equal(t, "whether the issuer has changed", what == "ca", before.Issuer.CommonName != after.Issuer.CommonName)
}

func (r *resource) caBundle() []byte {
	text, _ := at(r.definition(), "spec.conversion.webhook.clientConfig.caBundle").(string)
	return must(base64.StdEncoding.DecodeString(text))
}

func (r *resource) trustsOneCA() error {
	if cas, _ := certutil.ParseCertsPEM(r.caBundle()); len(cas) != 1 {
		return fmt.Errorf("the caBundle has %d CAs", len(cas))
	}
	return nil
}

// Field report: percona-xtradb-cluster-operator 2458.
func TestFiveReplicasStartedAtOnceAgreeOnOneCA(t *testing.T) {
	crd, documents := backup("conversion")
	r := install(t, crd)
	useShared(t, documents)
	// an earlier test's
	_ = client.Resource(secrets).Namespace(home).Delete(ctx, ferryName+"-certs", metav1.DeleteOptions{})
	var pods []*controlplane.Ferry
	for range 5 {
		pods = append(pods, newPod(t, shared, quickly))
	}
	inParallel(t, len(pods), len(pods), func(i int) error { return pods[i].Start() })
	awaitDocuments(t)
	check(t, r.trustsOneCA())
	for _, pod := range pods {
		must(servedBy(pod).Verify(x509.VerifyOptions{
			Roots: must(certutil.NewPoolFromBytes(r.caBundle())), DNSName: "ferry.ferry-system.svc",
		}))
		if strings.Contains(pod.Log(), "PRIVATE KEY") {
			t.Error("a key is in the log")
		}
	}
}

// startCertManager runs its real controllers and its cainjector, without its own webhook.
func startCertManager(t *testing.T) {
	module := strings.TrimSpace(string(must(exec.Command("go", "list",
		"-m", "-f", "{{.Dir}}", "github.com/cert-manager/cert-manager").Output())))
	for _, file := range must(filepath.Glob(filepath.Join(module, "deploy", "crds", "cert-manager.io_*.yaml"))) {
		install(t, read(file))
	}
	program := exec.Command(must(controlplane.Program(ctx, "cert-manager", os.Stderr)))
	var log strings.Builder
	program.Env, program.Stderr = []string{"KUBECONFIG=" + plane.Kubeconfig}, &log
	lifeline := must(program.StdinPipe())
	check(t, program.Start())
	t.Cleanup(func() {
		if err := errors.Join(lifeline.Close(), program.Wait()); err != nil || t.Failed() {
			t.Errorf("cert-manager ended with %v:\n%s", err, &log)
		}
	})
}

// Field report: metallb 2571.
func TestCertManagerIssuesInjectsAndRenews(t *testing.T) {
	startCertManager(t)
	v := newVendor(t, `certificates: {source: cert-manager, overlap: 10s}`)
	pods := []*controlplane.Ferry{v.start(), v.start()}
	check(t, refusal(errors.New(pods[0].Log()), `"certificates":"cert-manager"`))
	injected := func() {
		for resource, name := range map[schema.GroupVersionResource]string{
			crds: v.name, validatingConfigurations: v.install.Name, mutatingConfigurations: v.install.Name,
		} {
			var writers []string
			written := must(client.Resource(resource).Get(ctx, name, metav1.GetOptions{}))
			for _, entry := range written.GetManagedFields() {
				if strings.Contains(entry.FieldsV1.String(), "caBundle") {
					writers = append(writers, entry.Manager)
				}
			}
			if len(writers) != 1 || !strings.Contains(writers[0], "cert-manager") {
				t.Errorf("the writers of caBundle in %s: %v", resource.Resource, writers)
			}
		}
	}
	injected()

	l := startLoad(v.resource)
	certificates := client.Resource(schema.GroupVersionResource{
		Group: "cert-manager.io", Version: "v1", Resource: "certificates",
	}).Namespace(v.install.Namespace)
	renew := func(name string) { // as cmctl renew does
		must(certificates.Patch(ctx, name, types.JSONPatchType,
			toJSON(
				`[{op: add, path: /status/conditions/-, `+
					`value: {type: Issuing, status: "True", reason: ManuallyTriggered, lastTransitionTime: "`+
					time.Now().UTC().Format(time.RFC3339)+`"}}]`), metav1.PatchOptions{}, "status"))
	}
	awaitRenewal(t, pods, func() { renew(v.install.Name + "-tls") })
	bundle := string(v.caBundle())
	renew(v.install.Name + "-tls-ca")
	eventually(t, func() error {
		return refusal(fmt.Errorf("revision %v",
			at(must(certificates.Get(ctx, v.install.Name+"-tls-ca", metav1.GetOptions{})).Object,
				"status.revision")), "revision 2")
	})
	awaitRenewal(t, pods, func() { renew(v.install.Name + "-tls") })
	eventually(t, func() error {
		if string(v.caBundle()) == bundle {
			return errors.New("the renewed CA isn't injected")
		}
		return nil
	})
	l.expectNoFailure()
	injected()
}

func TestMountedCertificatesChangeTheirCAWithNoFailure(t *testing.T) {
	namespace := newNamespace(t, "")
	store := func() {
		dir := t.TempDir()
		check(t, certs.Files{Dir: dir, Hosts: []string{namespace + "-ferry." + namespace + ".svc"}}.Fill())
		check(t, command(plane.Kubectl, "apply", "-n", namespace, "-f", writeTemp(t, fmt.Sprintf(
			`{apiVersion: v1, kind: Secret, metadata: {name: mine}, stringData: {ca.crt: %q, tls.crt: %q, `+
				`tls.key: %q}}`, read(dir+"/ca.crt"), read(dir+"/tls.crt"), read(dir+"/tls.key")))))
	}
	store()
	v := newVendorIn(t, namespace, `certificates: {source: files, secret: mine, overlap: 5s}`)
	pods := []*controlplane.Ferry{v.start(), v.start()}
	l := startLoad(v.resource)
	awaitRenewal(t, pods, store)
	eventually(t, func() error { return v.trustsOneCA() })
	l.expectNoFailure()
}

// Field report: gatekeeper 2142.
func TestOnlyHandshakesThatFailOverACertificateAreLogged(t *testing.T) {
	r := &resource{t: t, ferry: startFerry(t, "")}
	address := strings.TrimPrefix(r.ferry.URL, "https://")
	await := func(reason string, n int) {
		eventually(t, func() error {
			if got := r.series(`ferry_tls_handshake_failures_total{reason="` + reason + `"}`); got < n {
				return fmt.Errorf("%d handshakes are counted as %s", got, reason)
			}
			return nil
		})
	}
	for range 20 {
		check(t, must(net.Dial("tcp", address)).Close())
	}
	_, err := tls.Dial("tcp", address,
		&tls.Config{InsecureSkipVerify: true, MinVersion: tls.VersionTLS10, MaxVersion: tls.VersionTLS11})
	check(t, refusal(err, "protocol version"))
	await("abandoned", 21)
	equal(t, "lines on handshakes", 0, strings.Count(r.ferry.Log(), "handshake"))
	_, err = tls.Dial("tcp", address, &tls.Config{RootCAs: x509.NewCertPool()})
	check(t, refusal(err))
	await("certificate", 1)
	eventually(t, func() error { return refusal(errors.New(r.ferry.Log()), "failed over a certificate") })
}

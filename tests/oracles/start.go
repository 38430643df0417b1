package oracles

import (
	"bufio"
	"crypto/tls"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	certutil "k8s.io/client-go/util/cert"
)

// Oracle is a project's webhook, running on loopback.
type Oracle struct {
	// URL has no path. Reviews go to /convert.
	URL string
	// CA is the PEM that a client must trust.
	CA []byte

	client *http.Client
}

// Start runs the project's oracle until the test ends, and builds it first if need be.
func (p *Project) Start(t testing.TB) *Oracle {
	t.Helper()
	binary, buildErr := p.Build(t.Context())
	providers, providersErr := p.ProviderFiles()
	dir := t.TempDir()
	ca, certificateErr := writeCertificate(dir)
	roots, rootsErr := certutil.NewPoolFromBytes(ca)
	if err := errors.Join(buildErr, providersErr, certificateErr, rootsErr); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(binary, "-certs", dir)
	for _, file := range providers {
		cmd.Args = append(cmd.Args, "-providers", file)
	}
	address, err := launch(t, cmd)
	if err != nil {
		t.Fatalf("the oracle for %s didn't start: %v", p.Name, err)
	}
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, MaxIdleConnsPerHost: 16}
	t.Cleanup(transport.CloseIdleConnections)
	return &Oracle{URL: "https://" + address, CA: ca, client: &http.Client{Transport: transport, Timeout: time.Minute}}
}

func writeCertificate(dir string) (ca []byte, err error) {
	chain, key, err := certutil.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	return chain, errors.Join(err,
		os.WriteFile(filepath.Join(dir, "tls.crt"), chain, 0o600),
		os.WriteFile(filepath.Join(dir, "tls.key"), key, 0o600))
}

func launch(t testing.TB, cmd *exec.Cmd) (address string, err error) {
	cmd.Stderr = os.Stderr
	lifeline, inErr := cmd.StdinPipe()
	output, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return "", err
	}
	if err := cmd.Start(); err != nil {
		return "", err
	}
	t.Cleanup(func() {
		if err := errors.Join(lifeline.Close(), cmd.Wait()); err != nil {
			t.Error("stopping the oracle:", err)
		}
	})
	line, err := bufio.NewReader(output).ReadString('\n')
	return strings.TrimSpace(line), err
}

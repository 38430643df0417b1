package certs

import (
	"bytes"
	"crypto/x509"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnEmptyFolderGetsACertificateThatStays(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	first, err := Open(dir, "ferry.system.svc")
	if err != nil {
		t.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(first.CABundle)
	served, _ := first.GetCertificate(nil)
	for _, host := range []string{"localhost", "127.0.0.1", "::1", "ferry.system.svc"} {
		if _, err := served.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: host}); err != nil {
			t.Errorf("%s: %v", host, err)
		}
	}
	if info, err := os.Stat(filepath.Join(dir, keyFile)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the key is %v, %v", info, err)
	}
	if second, err := Open(dir); err != nil || !bytes.Equal(first.CABundle, second.CABundle) {
		t.Errorf("the second start has another CA, or: %v", err)
	}

	if _, err := Open(dir, "elsewhere"); err == nil || !strings.Contains(err.Error(), "not elsewhere") {
		t.Errorf("for another host: %v", err)
	}
	if err := os.Remove(filepath.Join(dir, keyFile)); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), keyFile) {
		t.Errorf("with no key, it must not replace the rest: %v", err)
	}
}

package certs

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Files is a folder with tls.crt and tls.key, and perhaps ca.crt.
type Files struct {
	Dir string
	// Hosts are those that the certificate must be valid for.
	Hosts []string
}

// Load reads the folder.
func (f Files) Load(context.Context, func(*x509.Certificate) bool) (*Material, error) {
	files := map[string][]byte{}
	var err error
	for _, name := range []string{caFile, certFile, keyFile} {
		files[name], err = os.ReadFile(filepath.Join(f.Dir, name))
		if err != nil && (name != caFile || !errors.Is(err, fs.ErrNotExist)) {
			return nil, f.unusable(err)
		}
	}
	m, err := readMaterial(files, f.Hosts)
	if err == nil {
		err = verify(&m.Certificate, m.CAs, time.Now())
	}
	if err != nil {
		return nil, f.unusable(err)
	}
	return m, nil
}

func (f Files) unusable(cause error) error {
	return fmt.Errorf("the certificate in %s: %w; put a valid tls.crt and tls.key there, with their ca.crt",
		f.Dir, cause)
}

// Fill gives a folder that has none of the three files a CA, and a certificate for the hosts and localhost
// that lasts as long, ten years. The CA's key signs nothing else, and isn't stored.
func (f Files) Fill() error {
	for _, name := range []string{caFile, certFile, keyFile} {
		if _, err := os.Stat(filepath.Join(f.Dir, name)); !errors.Is(err, fs.ErrNotExist) {
			return nil
		}
	}
	files := map[string][]byte{}
	ca, err := newAuthority(time.Now())
	if err == nil {
		err = errors.Join(
			ca.issue(files, append([]string{"localhost", "127.0.0.1", "::1"}, f.Hosts...), time.Now(), caLifetime),
			os.MkdirAll(f.Dir, 0o700))
	}
	if err == nil {
		err = errors.Join(
			os.WriteFile(filepath.Join(f.Dir, keyFile), files[keyFile], 0o600),
			os.WriteFile(filepath.Join(f.Dir, certFile), files[certFile], 0o644),
			os.WriteFile(filepath.Join(f.Dir, caFile), encode(ca.certificate), 0o644))
	}
	if err != nil {
		return fmt.Errorf("making a certificate in %s: %w", f.Dir, err)
	}
	return nil
}

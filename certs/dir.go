// Package certs provides the serving certificate.
package certs

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
)

const caFile, certFile, keyFile = "ca.crt", "tls.crt", "tls.key"

// Dir is a folder with tls.crt and tls.key, and perhaps ca.crt.
// Start follows changes to the first two, and GetCertificate serves them.
type Dir struct {
	*certwatcher.CertWatcher
	// CABundle is what clients must trust, as PEM.
	CABundle []byte
}

// Open reads the certificate in a folder, and checks that it is valid for the hosts.
// Where there is none, it makes a CA and a certificate for those and for localhost.
func Open(dir string, hosts ...string) (*Dir, error) {
	path := func(name string) string { return filepath.Join(dir, name) }
	exists := func(name string) bool { _, err := os.Stat(path(name)); return !errors.Is(err, fs.ErrNotExist) }
	if !slices.ContainsFunc([]string{caFile, certFile, keyFile}, exists) {
		if err := generate(dir, hosts); err != nil {
			return nil, fmt.Errorf("making a certificate in %s: %w", dir, err)
		}
	}
	const fix = "put a valid tls.crt and tls.key there, or empty the folder to have them made"
	pair, err := tls.LoadX509KeyPair(path(certFile), path(keyFile))
	for _, host := range hosts {
		if err == nil {
			err = pair.Leaf.VerifyHostname(host)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the certificate in %s: %w; %s", dir, err, fix)
	}
	trusted := caFile
	if !exists(caFile) {
		trusted = certFile
	}
	d := &Dir{}
	if d.CABundle, err = os.ReadFile(path(trusted)); err != nil {
		return nil, err
	}
	if d.CertWatcher, err = certwatcher.New(path(certFile), path(keyFile)); err != nil {
		return nil, err
	}
	return d, nil
}

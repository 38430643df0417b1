// Package serve is what the oracles' programs share: their flags, their routes and their lifetime.
package serve

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// Main parses the flags, serves the routes over HTTPS, and prints their address as the first line of stdout.
// It returns when stdin closes, so that an oracle ends with the program that started it, even one that is killed.
func Main(routes func() (*http.ServeMux, error)) {
	address := flag.String("address", "127.0.0.1:0", "the loopback address to listen on")
	certificates := flag.String("certs", "", "the folder that holds tls.crt and tls.key")
	flag.Parse()
	// A failed review has its reason in the reply.
	ctrllog.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())

	mux, err := routes()
	if err == nil {
		err = untilStdinCloses(mux, *address, *certificates)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func untilStdinCloses(handler http.Handler, address, certificates string) error {
	parsed, err := netip.ParseAddrPort(address)
	if err != nil || !parsed.Addr().IsLoopback() {
		return fmt.Errorf("%s is not a loopback address with a port", address)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	fmt.Println(listener.Addr())

	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		_ = server.Close()
	}()
	err = server.ServeTLS(listener, filepath.Join(certificates, "tls.crt"), filepath.Join(certificates, "tls.key"))
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

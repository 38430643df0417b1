// External-api is a small API server that is not Kubernetes, and has Ferry admit its objects.
package main

import (
	"embed"
	"flag"
	"log"
	"net"
	"net/http"
	"net/http/httptest"

	"github.com/crdferry/ferry"
)

//go:embed config
var config embed.FS

func main() {
	address := flag.String("listen", "127.0.0.1:8080", "the address of the API")
	https := flag.Bool("https", false, "call Ferry over HTTPS, and not as a library")
	flag.Parse()
	listener, err := net.Listen("tcp", *address)
	if err != nil {
		log.Fatal(err)
	}
	log.Println("serving at http://" + listener.Addr().String())
	log.Fatal(serve(listener, *https))
}

func serve(listener net.Listener, https bool) error {
	f, err := ferry.Load(config, ferry.Options{Lookup: client{"http://" + listener.Addr().String()}})
	if err != nil {
		return err
	}
	a := &api{admit: inProcess(f)}
	if https {
		// This stands for a process of its own, with a certificate that the API trusts.
		webhooks := httptest.NewTLSServer(f.Handler())
		defer webhooks.Close()
		a.admit = overHTTPS(webhooks.Client(), webhooks.URL)
	}
	return http.Serve(listener, a.handler())
}

package e2e

import (
	"bufio"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	certutil "k8s.io/client-go/util/cert"
)

func clientCertificate() (_ tls.Certificate, caText string) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		NotAfter: time.Now().Add(time.Hour), ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}
	der := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	return tls.Certificate{
		Certificate: [][]byte{der}, PrivateKey: key,
	}, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

func TestClientCertificatesAndSlowClients(t *testing.T) {
	known, ca := clientCertificate()
	stranger, _ := clientCertificate()
	ferry, _ := startByHand(t, protection("crds: [none.example.org]"),
		"--register=false", "--client-ca", writeTemp(t, ca))
	trust := must(certutil.NewPool(ferry.CertDir + "/ca.crt"))
	post := func(path string, certificates ...tls.Certificate) error {
		caller := http.Client{
			Transport: &http.Transport{
				DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: trust, Certificates: certificates},
			},
		}
		response, err := caller.Post(ferry.URL+path, "application/json", strings.NewReader("{}"))
		if err != nil {
			return err
		}
		defer response.Body.Close()
		return errors.New(response.Status)
	}
	const reached = "400" // the body is no review
	check(t, errors.Join(refusal(post("/convert"), reached),
		refusal(post("/validate"), "403"), refusal(post("/mutate", known), reached)))
	if refusal(post("/mutate", stranger), reached) == nil {
		t.Error("a stranger's certificate was taken")
	}

	slow := must(tls.Dial("tcp", strings.TrimPrefix(ferry.URL, "https://"), &tls.Config{RootCAs: trust}))
	defer slow.Close()
	must(fmt.Fprint(slow,
		"POST /convert HTTP/1.1\r\nHost: ferry\r\nContent-Type: application/json\r\nContent-Length: 100\r\n\r\n{"))
	response := must(http.ReadResponse(bufio.NewReader(slow), nil))
	defer response.Body.Close()
	equal(t, "the answer to a client that stalls", http.StatusRequestTimeout, response.StatusCode)
}

func TestTheAlertsAndTheDashboardNameOnlyMetricsThatExist(t *testing.T) {
	crd, documents := backup("conversion", "policy", "protection")
	r := serve(t, crd, documents, "v1")
	r.occupy()
	response := must(http.Get(r.ferry.OpsURL + "/metrics"))
	defer response.Body.Close()
	metrics := string(must(io.ReadAll(response.Body)))
	names := regexp.MustCompile(`ferry_\w+`).
		FindAllString(read(chart+"/files/alerts.yaml")+read(chart+"/files/dashboard.json"), -1)
	for _, name := range names {
		if !regexp.MustCompile(`(?m)^` + name + `[ {]`).MatchString(metrics) {
			t.Errorf("there is no metric %s", name)
		}
	}
	converted := fmt.Sprintf(`ferry_reviews_total{crd=%q,outcome="converted",route="/convert",version="v2"}`, r.name)
	if r.series(converted) == 0 || names == nil {
		t.Errorf("conversions aren't counted by CRD and version:\n%s", metrics)
	}
}

package e2e

import (
	"bufio"
	"bytes"
	"compress/flate"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	certutil "k8s.io/client-go/util/cert"
)

const costlyPolicy = `
---
{apiVersion: crdferry.io/v1alpha1, kind: Policy, metadata: {name: costly},
  spec: {match: {group: example.com, version: v1, resource: backups}, validations: [
  {path: spec.legacyFlags, rule: "self.all(a, self.all(b, self.all(c, a == c)))"},
      {path: spec.schedule, text: yaml, schema: {}}]}}`

func backupIn(version, annotations, spec string) string {
	return `{"apiVersion":"example.com/` + version +
		`","kind":"Backup","metadata":{"name":"b","annotations":{` + annotations + `}},"spec":` + spec + `}`
}

func toV1(object string) string {
	return `{"kind":"ConversionReview","apiVersion":"apiextensions.k8s.io/v1",` +
		`"request":{"uid":"u","desiredAPIVersion":"example.com/v1","objects":[` + object + `]}}`
}

func creating(spec string) string {
	return `{"kind":"AdmissionReview","apiVersion":"admission.k8s.io/v1","request":{"uid":"u",` +
		`"operation":"CREATE","name":"b","kind":{"group":"example.com","version":"v1","kind":"Backup"},` +
		`"resource":{"group":"example.com","version":"v1","resource":"backups"},"object":` +
		backupIn("v1", "", spec) + `}}`
}

func tiny(items int) string {
	return backupIn("v2", "", `{"targets":[`+strings.Repeat(`{"path":"a"},`, items)+`{}]}`)
}

// expanding returns a Backup with a compressed kept value.
func expanding(value string) string {
	var packed bytes.Buffer
	writer := must(flate.NewWriter(&packed, flate.BestSpeed))
	must(io.WriteString(writer, `[{"in":["spec"],"path":["legacyFlags"],"value":`+value+`}]`))
	must(0, writer.Close())
	entry := `{"format":1,"group":"example.com","kind":"Backup","from":"v1","to":"v2","deflate":"` +
		base64.StdEncoding.EncodeToString(packed.Bytes()) + `"}`
	return backupIn("v2", `"kept.crdferry.io/x":`+string(must(json.Marshal(entry))), `{}`)
}

func TestUnder256MiBBadRequestsAreRefusedWhileOthersAreServed(t *testing.T) {
	t.Setenv("GOMEMLIMIT", "256MiB") // as the chart sets it, from the container's limit
	ferry, _ := startByHand(t, read("../../examples/backup/crd.yaml")+"\n---\n"+
		read("../../examples/backup/conversion.yaml")+costlyPolicy, "--register=false")
	trust := &tls.Config{RootCAs: must(certutil.NewPool(ferry.CertDir + "/ca.crt"))}
	caller := http.Client{
		Transport: &http.Transport{TLSClientConfig: trust, MaxIdleConnsPerHost: 16, ExpectContinueTimeout: time.Minute},
	}
	defer caller.CloseIdleConnections()
	post := func(path, body string) error {
		request := must(http.NewRequest(http.MethodPost, ferry.URL+path, strings.NewReader(body)))
		request.Header.Set("Content-Type", "application/json")
		if len(body) > 16<<20 {
			request.Header.Set("Expect", "100-continue") // so that a refusal is heard before the connection closes
		}
		response, err := caller.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		return fmt.Errorf("%d %.600s", response.StatusCode, must(io.ReadAll(response.Body)))
	}
	var served atomic.Int64
	var stop atomic.Bool
	var ordinary sync.WaitGroup
	ordinary.Go(func() {
		for ; !stop.Load(); time.Sleep(5 * time.Millisecond) {
			err := refusal(post("/convert", toV1(backupIn("v2", "", `{"timeoutSeconds":90}`))), "200", "90s")
			if err != nil {
				t.Error(err)
				return
			}
			served.Add(1)
		}
	})
	defer ordinary.Wait()
	defer stop.Store(true)

	aliases := string(must(json.Marshal("a: &a " + strings.Repeat("x", 100<<10) +
		"\nb: [" + strings.Repeat("*a,", 10_000) + "]")))
	for name, c := range map[string]struct{ path, body, want string }{
		"a body past the limit": {
			"/validate", creating(`{"image":"` + strings.Repeat("x", 17<<20) + `"}`), "413 the body is past the limit",
		},
		"deep nesting": {"/convert", toV1(strings.Repeat("[", 1<<20)), "nested deeper than the limit"},
		"a text that expands hugely": {
			"/convert", toV1(expanding(`"` + strings.Repeat("x", 100<<20) + `"`)), "kept.crdferry.io/x",
		},
		"values that expand hugely": {
			"/convert", toV1(expanding("[" + strings.Repeat("0,", 7<<20) + "0]")), "kept.crdferry.io/x",
		},
		"the largest that may expand": {
			"/convert", toV1(expanding("[" + strings.Repeat("0,", 480_000) + "0]")), `"legacyFlags":[0,0`,
		},
		"an object of tiny values":   {"/convert", toV1(tiny(1 << 20)), "that --max-in-flight-bytes allows"},
		"YAML aliases that multiply": {"/validate", creating(`{"schedule":` + aliases + `}`), "excessive aliasing"},
		"costly CEL": {
			"/validate", creating(`{"legacyFlags":[` + strings.Repeat(`"a",`, 1000) + `"a"]}`), "cost limit",
		},
	} {
		start := time.Now()
		inParallel(t, 8, 8, func(int) error { return refusal(post(c.path, c.body), c.want) })
		t.Logf("%s: 8 at once in %s, peak %d MiB",
			name, time.Since(start).Round(time.Millisecond), ferry.PeakMemory()>>10)
	}

	for path, body := range map[string]string{
		"/convert":  toV1(tiny(115_000)),
		"/validate": creating(`{"targets":[` + strings.Repeat(`{"dir":"a"},`, 125_000) + `{}]}`),
	} {
		var answered atomic.Int64
		inParallel(t, 8, 8, func(int) error {
			err := post(path, body)
			if refusal(err, "429 the requests under way") != nil {
				answered.Add(1)
				return refusal(err, "200 {")
			}
			return nil
		})
		equal(t, "whether the densest object that etcd takes is answered", true, answered.Load() > 0)
		t.Logf("%s of the densest object: %d of 8 at once answered, peak %d MiB",
			path, answered.Load(), ferry.PeakMemory()>>10)
	}

	before, start := served.Load(), time.Now()
	inParallel(t, 1000, 1000, func(i int) error {
		time.Sleep(time.Duration(i) * 3 * time.Millisecond)
		slow, err := tls.Dial("tcp", strings.TrimPrefix(ferry.URL, "https://"), trust)
		if err != nil {
			return err
		}
		defer slow.Close()
		_, err = fmt.Fprint(slow,
			"POST /convert HTTP/1.1\r\nHost: ferry\r\n"+
				"Content-Type: application/json\r\nContent-Length: 9000000\r\n\r\n{")
		status, readErr := bufio.NewReader(slow).ReadString('\n')
		return errors.Join(err, readErr, refusal(errors.New(status), "408"))
	})
	t.Logf("1,000 slow clients: refused in %s, beside %d ordinary requests, peak %d MiB",
		time.Since(start).Round(time.Second), served.Load()-before, ferry.PeakMemory()>>10)
	equal(t, "whether others were served, and memory stayed under the cap",
		[]bool{true, true}, []bool{served.Load() > before+20, ferry.PeakMemory() < 256<<10})
}

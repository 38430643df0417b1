package conformance

import (
	"strings"
	"testing"
)

func TestAReplayNamesTheCAAndTheServer(t *testing.T) {
	result := Result{
		Requests: []Request{{"https://127.0.0.1:9443/convert", []byte("{}")}}, caFile: "my certs/ca.crt",
		serverName: "a.b.svc",
	}
	want := `curl --cacert 'my certs/ca.crt' --json '{}' --connect-to '::127.0.0.1:9443' 'https://a.b.svc/convert'`
	if !strings.Contains(result.Details(), want) {
		t.Error(result.Details())
	}
}

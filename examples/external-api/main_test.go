package main

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
)

func TestBothWays(t *testing.T) {
	object := func(kind, name, spec string) string {
		return fmt.Sprintf(
			`{"apiVersion": "storage.example.com/v1", "kind": %q, "metadata": {"name": %q}, "spec": {%s}}`,
			kind, name, spec)
	}
	for _, https := range []bool{false, true} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		ended := make(chan error)
		go func() { err := serve(listener, https); listener.Close(); ended <- err }()
		for _, step := range []struct{ method, path, body, want string }{
			{
				"PUT",
				"/buckets/logs",
				object("Bucket", "logs", `"project": "shop"`),
				"projects.storage.example.com shop does not exist",
			},
			{"PUT", "/projects/shop", object("Project", "shop", `"regions": ["east", "west"]`), "200 "},
			{
				"PUT",
				"/buckets/logs",
				object("Bucket", "logs", `"project": "shop", "region": "north"`),
				"isn't in the bucket's region",
			},
			{"PUT", "/buckets/logs", object("Bucket", "logs", `"project": "shop"`), `"region":"east"`},
			{"PUT", "/buckets/logs", object("Bucket", "logs", `"project": "shop", "region": "west"`), "immutable"},
			{"DELETE", "/projects/shop", "", "still referred to by buckets.storage.example.com (logs)"},
			{"DELETE", "/buckets/logs", "", "200 "},
			{"DELETE", "/projects/shop", "", "200 "},
			{"GET", "/projects", "", "200 []"},
		} {
			request, _ := http.NewRequest(step.method, "http://"+listener.Addr().String()+step.path,
				strings.NewReader(step.body))
			body, err := call[json.RawMessage](http.DefaultClient, request)
			got := "200 " + string(body)
			if err != nil {
				got = err.Error()
			}
			if !strings.Contains(got, step.want) {
				t.Errorf("https=%t: %s %s gave %q, want %q", https, step.method, step.path, got, step.want)
			}
		}
		listener.Close()
		t.Log(<-ended)
	}
}

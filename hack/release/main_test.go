package main

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestEachSystemGetsItsUsualArchive(t *testing.T) {
	for system, want := range map[string]struct{ name, magic string }{
		"windows": {"ferry.zip", "PK\x03\x04"},
		"linux":   {"ferry.tar.gz", "\x1f\x8b"},
	} {
		name, archive, err := pack("ferry", system, fstest.MapFS{"LICENSE": {Data: []byte("text")}})
		if err != nil || name != want.name || !strings.HasPrefix(string(archive), want.magic) {
			t.Errorf("%s: got %s, which starts with %.4q, and %v", system, name, archive, err)
		}
	}
}

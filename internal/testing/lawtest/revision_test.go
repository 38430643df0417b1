package lawtest_test

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/testing/lawtest"
)

var update = flag.Bool("update", false, "rewrite testdata/engine.txt")

// The API server drops its caches only if the digest changes, so a new result needs a new digest.
func TestTheDigestChangesWithWhatTheEngineGives(t *testing.T) {
	const file, layout = "testdata/engine.txt", "digest %s\ninput %s\noutput %s\n"
	type pin struct{ digest, input, output string }
	asked, answered := sha256.New(), sha256.New()
	for seed := range uint64(sampled) {
		lawtest.Generate(seed+1).Transcribe(seed+1, 10, asked, answered)
	}
	got := pin{convert.Digest(nil), fmt.Sprintf("%x", asked.Sum(nil)), fmt.Sprintf("%x", answered.Sum(nil))}

	var want pin
	text, err := os.ReadFile(file)
	if err == nil {
		_, err = fmt.Sscanf(string(text), layout, &want.digest, &want.input, &want.output)
	}
	switch {
	case err != nil:
		t.Fatal(err)
	case got == want:
	case got.input == want.input && got.digest == want.digest:
		t.Error("some object converts differently: if that is meant, raise engineRevision and run this with -update")
	case !*update:
		t.Error("the generator or the digest has changed: run this with -update")
	default:
		err := os.WriteFile(file, fmt.Appendf(nil, layout, got.digest, got.input, got.output), 0o644)
		if err != nil {
			t.Fatal(err)
		}
	}
}

package builtin

import (
	"testing"

	"github.com/crdferry/ferry/schemas"
)

func TestEachResourceHasASchema(t *testing.T) {
	if len(Names()) < 50 {
		t.Fatalf("only %v", Names())
	}
	for _, name := range Names() {
		if _, problems := schemas.New(Definition(name)); problems != nil {
			t.Errorf("%s: %v", name, problems.Err())
		}
	}
}

package manifest

import (
	"strings"
	"testing"
)

func TestEveryDocumentIsReadWhateverEndsALine(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		docs, findings := Parse("f", []byte(strings.ReplaceAll("---\nkind: A\n---\n---\nkind: B\n", "\n", end)))
		if len(docs) != 2 || docs[1].Kind != "B" || findings != nil {
			t.Errorf("%q: %d documents, %v", end, len(docs), findings)
		}
	}
}

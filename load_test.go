package ferry_test

import (
	"log/slog"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/crdferry/ferry"
	"github.com/crdferry/ferry/internal/testing/schematest"
)

func TestLoadingNoDocumentsIsNoSilentSuccess(t *testing.T) {
	other := &fstest.MapFile{Data: []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")}
	for name, files := range map[string]fstest.MapFS{"no file": {}, "other files": {"a.yaml": other, "README": other}} {
		if _, err := ferry.Load(files, ferry.Options{}); err == nil {
			t.Errorf("%s: Load succeeds", name)
		}
	}

	var log strings.Builder
	onlyCRD := fstest.MapFS{"crd.yaml": {Data: []byte(schematest.CRD("size: {type: integer}"))}}
	_, err := ferry.Load(onlyCRD, ferry.Options{Log: slog.New(slog.NewTextHandler(&log, nil))})
	if err != nil || !strings.Contains(log.String(), "no Conversion or Policy") {
		t.Errorf("a CRD alone gives the error %v, and the log %q", err, &log)
	}
}

package server

import (
	"context"
	"log/slog"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
)

func TestAPanicsValueReachesNoLog(t *testing.T) {
	var log strings.Builder
	logf.SetLogger(logr.FromSlogHandler(slog.NewTextHandler(&log, nil)))
	s := newServer("", &log, func(context.Context) error { panic("a secret") })
	got := send(s.Webhooks(), "POST", "/validate", jsonType, strings.NewReader(deletion("a.example.com")))
	if got.Code != 500 || strings.Contains(got.Body.String()+log.String(), "secret") {
		t.Errorf("got %d %s, and logged %s", got.Code, got.Body, &log)
	}
	if !strings.Contains(log.String(), "stalled.List") {
		t.Errorf("the log doesn't say where the panic arose: %s", &log)
	}
}

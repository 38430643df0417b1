package register

import (
	"errors"
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/crdferry/ferry/internal/cluster"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/config/manifest"
)

func TestConditions(t *testing.T) {
	found := manifest.Findings{{Message: "wrong"}}
	forbidden := apierrors.NewForbidden(cluster.CRDResource.GroupResource(), "a", errors.New("no"))
	for name, c := range map[string]struct {
		outcome config.Outcome
		err     error
		want    string
	}{
		"in effect":         {config.Outcome{}, nil, "True InEffect, False NoDrift"},
		"drift":             {config.Outcome{Drift: found}, nil, "True InEffect, True Drift"},
		"an obstacle":       {config.Outcome{}, obstacle{"Switching", "wait"}, "False Switching, False NoDrift"},
		"a refused call":    {config.Outcome{}, forbidden, "False MissingPermission, False NoDrift"},
		"a failed call":     {config.Outcome{}, errors.New("down"), "False NotRegistered, False NoDrift"},
		"no CRD":            {config.Outcome{CRD: crdName}, forbidden, "False NoCRD, False NoDrift"},
		"errors come first": {config.Outcome{CRD: crdName, Errors: found}, forbidden, "False Invalid, False NoDrift"},
	} {
		conditions := conditionsOf(&c.outcome, false, asObstacle(c.err))
		ready, degraded := conditions[0], conditions[1]
		got := fmt.Sprintf("%s %s, %s %s", ready.Status, ready.Reason, degraded.Status, degraded.Reason)
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

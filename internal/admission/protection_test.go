package admission

import (
	"testing"

	"github.com/crdferry/ferry/internal/testing/schematest"
)

func TestGuardsOfCRDs(t *testing.T) {
	crd := decode(schematest.CRD("size: {type: integer}"))
	const name = `"name":"ks.example.com"`
	released := edited(crd, name, name+`,"annotations":{"crdferry.io/allow-delete":"ks.example.com"}`)
	wider := decode(schematest.CRD("size: {type: integer}, note: {type: string}"))
	var unasked struct{ Cluster } // a call to it panics
	for reason, c := range map[string]struct {
		spec        string
		cluster     Cluster
		object, old object
		want        outcome
	}{
		"another CRD":         {"crds: [other.example.com]", nil, nil, crd, outcome{}},
		"not knowing refuses": {"crds: ['*']", nil, nil, crd, outcome{refusal: noCluster, audit: "refused"}},
		"Warn": {
			"crds: ['*'], action: Warn", nil, nil, crd, outcome{warning: noCluster, audit: "warned"},
		},
		"Audit":                     {"crds: ['*'], action: Audit", nil, nil, crd, outcome{audit: "audited"}},
		"an override is audited":    {"crds: ['*']", unasked, nil, released, outcome{audit: "overridden"}},
		"a harmless update":         {"crds: ['*']", unasked, wider, crd, outcome{}},
		"an update with no cluster": {"crds: ['*']", nil, crd, wider, outcome{refusal: noCluster, audit: "refused"}},
		"no name": {
			"crds: ['*']", nil, nil, edited(crd, name, ""), outcome{refusal: "oldObject is missing"},
		},
	} {
		d := newDecider(t, "{apiVersion: crdferry.io/v1alpha1, kind: Protection, metadata: {name: p}, spec: {"+
			c.spec+"}}")
		d.Cluster = c.cluster
		c.want.check(t, reason, d.Validate(t.Context(), write(c.object, c.old)))
	}
}

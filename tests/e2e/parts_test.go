package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/crdferry/ferry/internal/testing/schematest"
)

// packedCRD has two strings and two lists in v1, which are objects in v2. One rule of each pair has markParts.
func packedCRD(stored string) (crd, conversion string) {
	const parts = "{type: object, properties: {a: {type: string}, b: {type: string}}}"
	const fields = "split: %[1]s, markedSplit: %[1]s, list: %[2]s, markedList: %[2]s, paused: {type: boolean}"
	crd = schematest.CRD(fmt.Sprintf(fields, "{type: string}", "{type: array, items: "+parts+"}"),
		fmt.Sprintf(fields, parts, parts))
	if stored == "v1" {
		crd = strings.NewReplacer("storage: true", "storage: false", "storage: false", "storage: true").Replace(crd)
	}
	conversion = `
---
{apiVersion: crdferry.io/v1alpha1, kind: Conversion, metadata: {name: ks.example.com},
spec: {steps: [{from: v1, to: v2, rules: [
  {from: spec.split, to: spec.split, split: &split {separator: " ", fields: [a, b], absent: "*"}},
  {from: spec.markedSplit, to: spec.markedSplit, split: *split, markParts: true},
  {from: spec.list, to: spec.list, list: first},
  {from: spec.markedList, to: spec.markedList, list: first, markParts: true}]}]}}`
	ownGroup("example.com", &crd, &conversion)
	return crd, conversion
}

func TestMarkPartsLetsAnApplyDropAPart(t *testing.T) {
	byStorage, documents := map[string]*resource{}, ""
	for _, stored := range []string{"v1", "v2"} {
		crd, conversion := packedCRD(stored)
		byStorage[stored], documents = install(t, crd), documents+conversion
	}
	ferry := startFerry(t, documents)
	inEachField := func(value string) string {
		return fmt.Sprintf("{split: %[1]s, markedSplit: %[1]s, list: %[1]s, markedList: %[1]s}", value)
	}
	for stored, r := range byStorage {
		t.Run("stored in "+stored, func(t *testing.T) {
			r.t, r.ferry = t, ferry
			r.awaitConversion(map[string]string{"v1": "v2", "v2": "v1"}[stored])
			r.apply("old", "v1", "k", `{paused: true}`)
			r.apply("new", "v2", "k", inEachField("{a: x, b: z}"))
			r.apply("new", "v2", "k", inEachField("{a: x}"))
			r.expect("v2", "k", "spec",
				`{paused: true, split: {a: x, b: z}, markedSplit: {a: x}, list: {a: x, b: z}, markedList: {a: x}}`)
			r.expect("v1", "k", "spec",
				`{paused: true, split: x z, markedSplit: x *, list: [{a: x, b: z}], markedList: [{a: x}]}`)

			r.apply("new", "v2", "k", inEachField("{a: x, b: w}"))
			r.apply("old", "v1", "k", `{}`)
			r.expect("v2", "k", "spec", inEachField("{a: x, b: w}"))
		})
	}
}

package config

import (
	"strings"
	"testing"

	"github.com/crdferry/ferry/internal/testing/schematest"
)

// A Set in v1 shows the row that its kind has in a table.
var rowCRD = crdOf("Set", "kind: {type: string}, row: {type: string}", "kind: {type: string}")

func rowRules(crd, separator string) string {
	return conversionOf(crd, `tables: [{name: rows, crdLabels: [example.com/new, example.com/old],
		versionSeparator: "`+separator+`", values: {Disk.example.com: written}}],
		rules: [{from: spec.row, cel: {down: 'tables.rows[?(parent.kind + ".example.com")].orValue("none")'}}]`)
}

func labelledCRD(kind, labels string) string {
	return strings.Replace(crdOf(kind, ""), "metadata: {", "metadata: {labels: {"+labels+"}, ", 1)
}

// withLabels returns a cluster in which the CRD of a Disk has some.
func withLabels(labels string, crds ...string) *Live {
	live := clusterWith(append(crds, rowCRD)...)
	live.Labels = map[string]map[string]string{
		"Disk.example.com": schematest.Decode[map[string]string]("{" + labels + "}"),
	}
	return live
}

func expectRow(t *testing.T, s *Snapshot, kind, want string) {
	t.Helper()
	expectSet(t, s, "v2", `{"kind": "`+kind+`"}`, `{"kind": "`+kind+`", "row": "`+want+`"}`)
}

func TestLabelsOfCRDsFillATable(t *testing.T) {
	for name, c := range map[string]struct{ labels, separator, want string }{
		"a label wins over values":        {"example.com/old: a", "", "a"},
		"the first label wins":            {"example.com/old: a, example.com/new: b", "", "b"},
		"unless it is empty":              {`example.com/old: a, example.com/new: ""`, "", "a"},
		"values are the fallback":         {"example.com/other: a", "", "written"},
		"with no separator, all the text": {"example.com/new: v1_v2", "", "v1_v2"},
		"the newest version":              {"example.com/new: v1beta2_v1beta10_v1alpha11", "_", "v1beta10"},
		"a stable one before any beta":    {"example.com/new: v2beta1_v1", "_", "v1"},
	} {
		t.Run(name, func(t *testing.T) {
			rules := rowRules(sets, c.separator)
			for _, s := range []*Snapshot{
				parse(rules + rowCRD + labelledCRD("Disk", c.labels)).Compile(),
				parse(rules).Recompile(withLabels(c.labels), nil),
			} {
				expectRow(t, s, "Disk", c.want)
				expectRow(t, s, "Nic", "none")
			}
		})
	}
}

func TestLabelsInTheClusterWinOverThoseInFiles(t *testing.T) {
	files := rowRules(sets, "") + labelledCRD("Disk", "example.com/new: a") + labelledCRD("Nic", "example.com/new: b")
	s := parse(files).Recompile(withLabels("example.com/new: c"), nil)
	expectRow(t, s, "Disk", "c")
	expectRow(t, s, "Nic", "b")
}

func TestOnlyALabelThatChangesARowGivesANewPlan(t *testing.T) {
	documents := parse(rowRules(sets, "_"))
	before := documents.Recompile(withLabels("example.com/new: v2"), nil)
	for labels, want := range map[string]string{
		"example.com/new: v2_v3": "v3",
		"":                       "written",
		"example.com/new: v1_v2": "v2",
		"example.com/new: v2, example.com/old: v1": "v2",
	} {
		after := documents.Recompile(withLabels(labels), before)
		expectRow(t, after, "Disk", want)
		equal(t, "whether {"+labels+"} changes the plan", want != "v2", planOfSets(before) != planOfSets(after))
	}
}

func TestLabelsFillTheTableOfASource(t *testing.T) {
	documents := parse(rowRules(machines, "") +
		conversionOf(sets, "rules: [{from: spec, to: spec, as: {crd: "+machines+", path: spec}}]"))
	source := strings.NewReplacer("Set", "Machine", "sets", "machines").Replace(rowCRD)
	var s *Snapshot
	for _, value := range []string{"a", "b"} {
		s = documents.Recompile(withLabels("example.com/new: "+value, source), s)
		expectRow(t, s, "Disk", value)
	}
}

package convert_test

import "testing"

const roleOf = "roles.example.com/"

// withFamily shows the role of each owner, which only v2 has, as an annotation of v1.
func withFamily(t *testing.T) *fixture {
	t.Helper()
	return loadStep(t, "owners: "+list(props("name: S")), "owners: "+list(props("name: S, role: S")), `
		rules: [{to: "spec.owners[*].role", absent: {to: admin}}],
		legacies: [{annotation: "`+roleOf+`*", version: v2, cel: {paths: ["spec.owners[*].role"],
		write: 'object.spec.owners.transformMapEntry(i, o, has(o.role), {string(i): o.role})',
		read: '{"spec": {"owners": object.spec.owners.transformList(i, o, {?"role": self[?string(i)]})}}'}}]`)
}

func TestAFamilyIsAlwaysWritten(t *testing.T) {
	f := withFamily(t)
	in := job("v2", "{owners: [{name: a, role: admin}, {name: a}, {name: b, role: view}]}")
	there := f.hop(t, in, "v1")
	equal(t, "the annotations", object{roleOf + "0": "admin", roleOf + "2": "view"}, annotations(visible(there)))
	equal(t, "the way back", in, f.hop(t, there, "v2"))
}

func TestAnEditOfAFamilyWins(t *testing.T) {
	f := withFamily(t)
	there := f.hop(t, job("v2", "{owners: [{name: a, role: root}, {name: b, role: view}]}"), "v1")
	annotations(there)[roleOf+"0"], annotations(there)[roleOf+"7"] = "view", "later"
	delete(annotations(there), roleOf+"1")
	back := f.hop(t, there, "v2")
	equal(t, "the spec", job("v2", "{owners: [{name: a, role: view}, {name: b, role: admin}]}")["spec"], back["spec"])
	equal(t, "the annotations that no field stands for", object{roleOf + "7": "later"}, annotations(back))
}

func TestTheMemberOfADeletedItemGoesWithIt(t *testing.T) {
	f := withFamily(t)
	there := f.hop(t, job("v2", "{owners: [{name: a, role: root}, {name: b, role: view}]}"), "v1")
	there["spec"] = job("v1", "{owners: [{name: b}]}")["spec"]
	equal(t, "v2", job("v2", "{owners: [{name: b, role: view}]}"), f.hop(t, there, "v2"))
}

func TestMistakesInAFamily(t *testing.T) {
	const (
		cel   = `, cel: {paths: ["spec.a[*].b"], write: object, read: self}}`
		whole = `, rules: [{from: spec.a, to: spec.a, absent: {to: []}}]`
	)
	for keys, want := range map[string]string{
		`legacy: {annotation: "a.io/*", version: v2}`:              "a name that ends with * needs cel",
		`legacy: {annotation: "*", version: v2` + cel:              "can't be the name",
		`legacy: {annotation: "a.io/*", version: v2` + cel + whole: "lies in a value that its rule converts as a whole",
	} {
		_, problems := oneStep("a: "+list(props("b: S")), "a: "+list(props("b: S")), keys)
		expectProblems(t, problems[:min(1, len(problems))], want)
	}
}

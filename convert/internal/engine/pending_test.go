package engine

import (
	"slices"
	"testing"

	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/kept"
)

func TestEntriesGoOnlyWhereAValueHasNothingOfItsOwn(t *testing.T) {
	at := func(value string, path ...kept.Element) entry {
		return entry{Entry: kept.Entry{Path: path, Value: plan.ParseConstant([]byte(value))}, hop: &plan.Hop{}}
	}
	a, b, list := kept.Element{Name: "a"}, kept.Element{Name: "b"}, kept.Element{Name: "list"}
	entries := []entry{
		at(`"second"`, list, kept.Element{Name: "x", Item: true, Index: 1}),
		at(`"first"`, list, kept.Element{Name: "y", Item: true}),
		at(`1`, a, b),
	}
	slices.SortFunc(entries, compareEntries)
	for value, want := range map[string]string{
		`{}`:                      `{"a":{"b":1},"list":["first","second"]}`,
		`{"a":{"c":2},"list":[]}`: `{"a":{"b":1,"c":2},"list":[]}`,
		`{"a":{"b":2},"list":3}`:  `{"a":{"b":2},"list":3}`,
	} {
		got := pending{entries: entries}.graft(new(rawjson.Arena), plan.ParseConstant([]byte(value))).AppendSorted(nil)
		if string(got) != want {
			t.Errorf("%s gives %s, and should give %s", value, got, want)
		}
	}
	if below := (pending{entries: entries}).at([]string{"a", "b"}); len(below.here()) != 1 {
		t.Errorf("a.b has the entries %v", below)
	}
}

package digest_test

import (
	"testing"

	"github.com/crdferry/ferry/convert/internal/digest"
	"github.com/crdferry/ferry/convert/internal/plan"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/testing/schematest"
)

func parse(text string) *rawjson.Value { return plan.ParseConstant([]byte(text)) }

func spec() *plan.Field {
	version := schematest.Version("name: {type: string}, size: {type: number}, tier: {type: string}")
	f := plan.NewField(version.Root.Fields["spec"], nil, nil)
	f.Children["tier"].Defaults, f.Identity = []*rawjson.Value{parse(`"basic"`)}, [][]string{{"name"}}
	return f
}

func TestAGuardTellsAnEditFromWhatTheAPIServerDoes(t *testing.T) {
	d, fields := digest.Digester{Work: new(plan.Work)}, []*plan.Field{spec()}
	guard := d.Guard(fields, parse(`{"size":1.0,"name":null}`))
	for later, holds := range map[string]bool{
		`{"size":1}`: true, `{"tier":"basic","size":1}`: true,
		`{"size":2}`: false, `{"size":1,"tier":"gold"}`: false, `{"size":1,"name":""}`: false, `{}`: false,
	} {
		if d.Holds(guard, fields, parse(later)) != holds {
			t.Errorf("whether it holds for %s should be %t", later, holds)
		}
	}
}

func TestAnItemIsFoundAgainUnlessThatIsUncertain(t *testing.T) {
	d, items := digest.Digester{Work: new(plan.Work)}, spec()
	selector := d.Index(items, parse(`[{"name":"a","size":1},{"name":"b"}]`)).Selector(0)
	for list, want := range map[string]int{
		`[{"name":"b"},{"name":"a","size":1}]`:          1,
		`[{"name":"b"},{"name":"a","size":2}]`:          1,
		`[{"name":"c","size":1},{"name":"b"}]`:          -1,
		`[{"name":"a","size":2},{"name":"a","size":3}]`: -1,
	} {
		got, found := d.Index(items, parse(list)).Find(selector)
		if found != (want >= 0) || found && got != want {
			t.Errorf("in %s it is at %d (%t), and should be at %d", list, got, found, want)
		}
	}
}

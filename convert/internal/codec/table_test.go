package codec

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/crdferry/ferry/api/v1alpha1"
)

// A key that is in the type and not in the table would be taken for a move.
func TestEachKeyOfARuleIsInTheTableOrGoesWithAnyCodec(t *testing.T) {
	others := strings.Fields(`from to as copy omitEmpty ignoreEnum markParts otherwise round spelling fields absent
		identity alias fallback keep todo`)
	for field := range reflect.TypeFor[v1alpha1.Rule]().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		var rule v1alpha1.Rule
		for _, value := range []string{`"x"`, `[{}]`, `{}`, `true`} {
			if json.Unmarshal([]byte(`{"`+key+`":`+value+`}`), &rule) == nil {
				break
			}
		}
		want := key
		if slices.Contains(others, key) {
			want = ""
		}
		if got := One(&rule).Name; got != want || len(Of(&rule)) > 1 {
			t.Errorf("a rule with %s has the codec %q", key, got)
		}
	}
}

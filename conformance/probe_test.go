package conformance

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/crdferry/ferry/internal/testing/schematest"
)

func TestOnlyAProbeThatBlamesFieldsGoesOnAfterAFailure(t *testing.T) {
	crd := schematest.Parse(schematest.CRD("a: {type: string}", "b: {type: string}"))
	for blames, want := range map[bool][]string{false: nil, true: {"v1 1", "v1 2", "v2 1", "v2 2"}} {
		s := &session{Target: Target{Count: 2, Seed: 1}, ctx: t.Context(), crd: crd}
		var result Result
		err := s.try(&result, s.pairs(), false, func(one trial) error {
			if blames {
				one.faulty = append(one.faulty, fmt.Sprint(one.from.Name, " ", one.seed))
			}
			return errors.New("lost")
		})
		if fmt.Sprint(err) != "from v1 to v2: lost" || !slices.Equal(result.Fields, want) {
			t.Errorf("got %v with the fields %q, want %q", err, result.Fields, want)
		}
	}
}

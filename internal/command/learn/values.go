package learn

import (
	"slices"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/command/probe"
	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/schemas"
)

// fitValues makes a table. No table has the values that were made up for a field, so those must all be copied, or all
// give the same value.
func fitValues(r *rule, rows []row) bool {
	var otherwise [2]any
	var table []row
	for _, row := range rows {
		given, out := r.fields[row.given], row.values[1-row.given]
		switch {
		case isFinite(given) || given.Is(schemas.String) && !probe.IsMadeUp(row.values[row.given]):
			table = append(table, row)
		case row.isCopy:
		case otherwise[1-row.given] != nil && !jsondiff.Equal(out, otherwise[1-row.given]) || probe.HasToken(out):
			return false
		default:
			otherwise[1-row.given] = out
		}
	}
	r.Values = pairsFor(r.fields, table, otherwise)
	for side, value := range otherwise {
		if value != nil {
			r.Otherwise = withOtherwise(r.Otherwise, side, value)
		}
	}
	return r.Values != nil
}

func withOtherwise(before *v1alpha1.Otherwise, side int, value any) *v1alpha1.Otherwise {
	var otherwise v1alpha1.Otherwise
	if before != nil {
		otherwise = *before
	}
	if side == 0 {
		otherwise.From = asJSON(value)
	} else {
		otherwise.To = asJSON(value)
	}
	return &otherwise
}

// pairsFor returns the fewest pairs that give each row, in an order in which the first match is the right one.
func pairsFor(k link, rows []row, otherwise [2]any) (pairs []v1alpha1.ValuePair) {
	same := func(a, b row) bool { return jsondiff.Equal(a.values[:], b.values[:]) }
	isMutual := func(r row) bool {
		return slices.ContainsFunc(rows, func(other row) bool { return other.given != r.given && same(r, other) })
	}
	var chosen []row
	result := func(r row) any {
		for _, pair := range chosen {
			if jsondiff.Equal(pair.values[r.given], r.values[r.given]) {
				return pair.values[1-r.given]
			}
		}
		if otherwise[1-r.given] != nil {
			return otherwise[1-r.given]
		}
		return r.values[r.given]
	}
	// A pair answers for its other value too, so the row of that value must come before it.
	var add func(r row, depth int)
	add = func(r row, depth int) {
		for _, other := range rows {
			if other.given != r.given && jsondiff.Equal(other.values[other.given], r.values[other.given]) &&
				!isMutual(r) && depth < len(rows) {
				add(other, depth+1)
			}
		}
		if !slices.ContainsFunc(chosen, func(pair row) bool { return same(pair, r) }) {
			chosen = append(chosen, r)
		}
	}
	for _, r := range rows {
		if !jsondiff.Equal(result(r), r.values[1-r.given]) {
			add(r, 0)
		}
	}
	if chosen == nil && len(rows) > 0 && (isFinite(k[0]) || isFinite(k[1]) || otherwise != [2]any{}) {
		add(rows[0], 0)
	}
	for _, r := range chosen {
		pairs = append(pairs, v1alpha1.ValuePair{From: *asJSON(r.values[0]), To: *asJSON(r.values[1])})
	}
	return pairs
}

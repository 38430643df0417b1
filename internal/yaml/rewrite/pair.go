package rewrite

import "github.com/crdferry/ferry/internal/json/rawjson"

// keys are what an item is known by. An old and a new item are alike if they share one.
type keys func(name string, value *rawjson.Value) []string

// pairItems returns the old item for each new one, or nil. Either side may be a map in place of a list.
func pairItems(old []*entry, value *rawjson.Value) []*entry {
	paired, taken := make([]*entry, value.Len()), make([]bool, len(old))
	for _, by := range []struct{ old, new keys }{
		{byTexts, byMapKey}, {byMapKey, byTexts}, {byContent, byContent}, {byName, byName},
	} {
		waiting := map[string][]int{}
		for j, e := range old {
			if !taken[j] {
				for _, key := range by.old(e.name, e.value) {
					waiting[key] = append(waiting[key], j)
				}
			}
		}
		for i, m := range value.Members() {
			if paired[i] != nil || len(waiting) == 0 {
				continue
			}
			if j := firstFree(waiting, by.new(m.Name, m.Value), taken); j < len(old) {
				paired[i], taken[j] = old[j], true
			}
		}
	}
	return paired
}

// firstFree returns the first item that waits under one of the keys, or else the number of items.
func firstFree(waiting map[string][]int, keys []string, taken []bool) int {
	first := len(taken)
	for _, key := range keys {
		for len(waiting[key]) > 0 && taken[waiting[key][0]] {
			waiting[key] = waiting[key][1:]
		}
		if len(waiting[key]) > 0 {
			first = min(first, waiting[key][0])
		}
	}
	return first
}

func byName(name string, _ *rawjson.Value) []string { return []string{name} }

func byMapKey(name string, _ *rawjson.Value) []string {
	if name == "" {
		return nil
	}
	return []string{name}
}

// byTexts gives the strings in an item, one of which may be its key in a map.
func byTexts(_ string, value *rawjson.Value) (texts []string) {
	for _, m := range value.Members() {
		texts = append(texts, m.Value.Text())
	}
	return texts
}

func byContent(name string, value *rawjson.Value) []string {
	if value == nil { // that of a << key
		return nil
	}
	return []string{string(value.AppendCanonical(rawjson.AppendQuote(nil, name)))}
}

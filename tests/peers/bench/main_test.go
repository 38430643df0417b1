package main

import "testing"

func TestARatioIsOfTheMedians(t *testing.T) {
	for name, c := range map[string]struct {
		row
		peer, ferry []float64
		want        float64
	}{
		"an outlier doesn't count": {row{}, []float64{900, 8, 7}, []float64{2, 1, 3}, 4},
		"an even number of runs":   {row{}, []float64{4, 8}, []float64{1, 3}, 3},
		"an inverse row":           {row{inverse: true}, []float64{8}, []float64{2}, 0.25},
	} {
		if got := c.ratio(median(c.peer), median(c.ferry)); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

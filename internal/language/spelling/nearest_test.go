package spelling

import "testing"

func TestNearest(t *testing.T) {
	candidates := []string{"spec.replicas", "spec.run.image", "spec.stage", "status.replicas"}
	for name, want := range map[string]string{
		"spec.replcas":    "spec.replicas",
		"STATUS.REPLICAS": "status.replicas",
		"spec.image":      "spec.run.image",
	} {
		if got := Nearest(name, candidates); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestAlike(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"spec.timeout", "status.timeOut"}: true,
		{"size", "sizeInGB"}:               true,
		{"spec.size", "spec.colour"}:       false,
	} {
		if got := Alike(pair[0], pair[1]); got != want {
			t.Errorf("%v: got %t", pair, got)
		}
	}
}

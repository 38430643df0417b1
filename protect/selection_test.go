package protect

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdferry/ferry/api/v1alpha1"
)

func TestSelection(t *testing.T) {
	selection, problems := Compile(&v1alpha1.Protection{
		Spec: v1alpha1.ProtectionSpec{CRDs: []string{"*.example.com", "jobs.v?.io"}},
	})
	if problems != nil {
		t.Fatal(problems.Err())
	}
	for name, want := range map[string]bool{
		"a.example.com": true, "a.b.example.com": true, "jobs.v1.io": true,
		"a.example.com.au": false, "a.notexample.com": false, "a.example-com": false, "cronjobs.v1.io": false,
	} {
		if got := selection.Has(&metav1.ObjectMeta{Name: name}); got != want {
			t.Errorf("Has(%s) = %t", name, got)
		}
	}
	for _, globs := range [][]string{nil, {"backups"}, {"Backups.example.com"}, {`a.com") || ("`}} {
		_, problems := Compile(&v1alpha1.Protection{
			Spec: v1alpha1.ProtectionSpec{CRDs: globs},
		})
		if len(problems) != 1 {
			t.Errorf("%q: got %v, want one problem", globs, problems)
		}
	}
}

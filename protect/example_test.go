package protect_test

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/protect"
)

func ExampleSelection_Has() {
	selection, _ := protect.Compile(&v1alpha1.Protection{
		Spec: v1alpha1.ProtectionSpec{CRDs: []string{"*.example.com"}},
	})
	fmt.Println(selection.Has(&metav1.ObjectMeta{Name: "backups.example.com"}))
	// Output: true
}

package mutate_test

import (
	"context"
	"fmt"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/crdferry/ferry/admit"
	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/testing/schematest"
	"github.com/crdferry/ferry/mutate"
)

func ExampleMutator_Mutate() {
	version := schematest.Version("days: {type: integer}") // one of the Versions that schemas.New gives
	mutator, _ := mutate.Compile(version, &v1alpha1.Policy{Spec: v1alpha1.PolicySpec{
		Mutations: []v1alpha1.Mutation{{Path: "spec.days", Value: "7"}},
	}}, nil)
	write := admit.Request{Review: &admissionv1.AdmissionRequest{}, Object: map[string]any{}}
	fmt.Println(mutator.Mutate(context.Background(), write))
	// Output: map[spec:map[days:7]] <nil>
}

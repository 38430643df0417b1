package validate_test

import (
	"context"
	"fmt"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/crdferry/ferry/admit"
	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/testing/schematest"
	"github.com/crdferry/ferry/validate"
)

func ExampleValidator_Validate() {
	version := schematest.Version("days: {type: integer}") // one of the Versions that schemas.New gives
	validator, _ := validate.Compile(version, &v1alpha1.Policy{Spec: v1alpha1.PolicySpec{
		Validations: []v1alpha1.Validation{{Path: "spec.days", Rule: "self <= 365", Message: "a year at most"}},
	}}, nil)
	write := admit.Request{
		Review: &admissionv1.AdmissionRequest{Operation: admissionv1.Create},
		Object: map[string]any{"spec": map[string]any{"days": int64(400)}},
	}
	fmt.Println(validator.Validate(context.Background(), validate.Request{Request: write})[0].Error)
	// Output: spec.days: Invalid value: 400: a year at most
}

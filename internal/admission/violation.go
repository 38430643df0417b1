package admission

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/api/v1alpha1"
)

// Violation is one thing that is wrong with a write. It refuses the write if its Action is Deny.
type Violation struct {
	Action v1alpha1.Action
	Type   metav1.CauseType
	// Field is empty if no one field is at fault, and Policy if the violation is of the schema or the kept values.
	Field, Message, Policy string

	// cause is what a response to the API server is made from. Only Judge spends the time to word it as Message.
	cause *field.Error
}

func newViolation(cause *field.Error, action v1alpha1.Action, policy string) Violation {
	return Violation{
		Action: action, Type: metav1.CauseType(cause.Type), Field: cause.Field, Policy: policy, cause: cause,
	}
}

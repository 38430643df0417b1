package doctor

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"

	"github.com/crdferry/ferry/internal/command/survey"
)

// guard is a webhook or an admission policy, of any maker, that names the deletion of CRDs.
// What it answers can't be read.
type guard struct {
	selector   labels.Selector
	conditions []cel.Program
}

func readGuards(ctx context.Context, client dynamic.Interface) (guards []guard, err error) {
	env, err := cel.NewEnv(cel.OptionalTypes(), cel.Variable("request", cel.DynType),
		cel.Variable("object", cel.DynType), cel.Variable("oldObject", cel.DynType))
	if err != nil {
		return nil, err
	}
	add := func(
		rule registrationv1.RuleWithOperations, objects *metav1.LabelSelector,
		conditions []registrationv1.MatchCondition,
	) {
		deletes := slices.Contains(rule.Operations, registrationv1.Delete) ||
			slices.Contains(rule.Operations, registrationv1.OperationAll)
		if !deletes || !slices.Contains(rule.Resources, "customresourcedefinitions") {
			return
		}
		g := guard{selector: labels.Everything()}
		if selector, err := metav1.LabelSelectorAsSelector(objects); err == nil && objects != nil {
			g.selector = selector
		}
		for _, condition := range conditions {
			if checked, issues := env.Compile(condition.Expression); issues.Err() == nil {
				if program, err := env.Program(checked, cel.CostLimit(1_000_000)); err == nil {
					g.conditions = append(g.conditions, program)
				}
			}
		}
		guards = append(guards, g)
	}
	configurations, err := listAs[registrationv1.ValidatingWebhookConfigurationList](ctx, client,
		"validatingwebhookconfigurations")
	if err != nil {
		return nil, err
	}
	for _, configuration := range configurations.Items {
		for _, w := range configuration.Webhooks {
			for _, rule := range w.Rules {
				add(rule, w.ObjectSelector, w.MatchConditions)
			}
		}
	}
	policies, err := listAs[registrationv1.ValidatingAdmissionPolicyList](ctx, client, "validatingadmissionpolicies")
	var bindings registrationv1.ValidatingAdmissionPolicyBindingList
	if err == nil {
		bindings, err = listAs[registrationv1.ValidatingAdmissionPolicyBindingList](ctx, client,
			"validatingadmissionpolicybindings")
	}
	for _, policy := range policies.Items {
		denies := slices.ContainsFunc(bindings.Items, func(b registrationv1.ValidatingAdmissionPolicyBinding) bool {
			return b.Spec.PolicyName == policy.Name && slices.Contains(b.Spec.ValidationActions, registrationv1.Deny)
		})
		if match := policy.Spec.MatchConstraints; denies && match != nil {
			for _, rule := range match.ResourceRules {
				add(rule.RuleWithOperations, match.ObjectSelector, policy.Spec.MatchConditions)
			}
		}
	}
	if apierrors.IsNotFound(err) { // before Kubernetes 1.30
		err = nil
	}
	return guards, err
}

func listAs[T any](ctx context.Context, client dynamic.Interface, resource string) (typed T, err error) {
	list, err := client.Resource(registrationv1.SchemeGroupVersion.WithResource(resource)).
		List(ctx, metav1.ListOptions{})
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(list.UnstructuredContent(), &typed)
	}
	return typed, err
}

func (p *patient) examineProtection(instances survey.Tally) {
	if instances.Objects == 0 {
		return
	}
	if p.guardsErr != nil {
		p.unchecked("its protection", p.guardsErr)
		return
	}
	if !slices.ContainsFunc(p.guards, p.isGuardedBy) {
		p.report(Warning, "unprotected", fmt.Sprintf("nothing guards its deletion, and it has %s", instances),
			"deleting the CRD, as a failed Helm upgrade or a prune can, erases them all",
			fmt.Sprintf("apply a Protection with crds: [%s]", p.crd.Name))
	}
}

func (p *patient) isGuardedBy(g guard) bool {
	// The metadata was decoded from the same form.
	metadata, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&p.definition.ObjectMeta)
	deletion := map[string]any{
		"request":   map[string]any{"operation": "DELETE", "name": p.crd.Name},
		"object":    nil,
		"oldObject": map[string]any{"metadata": metadata},
	}
	for _, condition := range g.conditions {
		// A condition that needs more than this may hold.
		if result, _, _ := condition.Eval(deletion); result == types.False {
			return false
		}
	}
	return g.selector.Matches(labels.Set(p.definition.Labels))
}

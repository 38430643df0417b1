package schemas

import (
	"context"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	schemacel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"
)

type checker struct {
	openAPI validation.SchemaValidator
	rules   *schemacel.Validator // nil without any
}

func newChecker(s *structuralschema.Structural) *checker {
	return &checker{
		openAPI: validation.NewSchemaValidatorFromOpenAPI(s.ToKubeOpenAPI()),
		rules:   schemacel.NewValidator(s, true, celconfig.PerCallLimit),
	}
}

// Violations returns all that the schema has against an object: OpenAPI, list types and CEL.
// old, which may be nil, is for transition rules.
// Unlike the API server, it excuses nothing that old had too, and runs CEL whatever else is wrong.
func (v *Version) Violations(ctx context.Context, object, old map[string]any) field.ErrorList {
	c, s := v.checker(), v.Root.Structural
	violations := validation.ValidateCustomResource(nil, object, c.openAPI)
	violations = append(violations, listtype.ValidateListSetsAndMaps(nil, s, object)...)
	var before any
	if old != nil {
		before = old
	}
	ofRules, _ := c.rules.Validate(ctx, nil, s, object, before, celconfig.RuntimeCELCostBudget)
	return append(violations, ofRules...)
}

// UpdateViolations is Violations for an update, which the API server excuses for invalid values that it leaves alone.
//
// Deprecated: It is for Ferry's own use.
func (v *Version) UpdateViolations(ctx context.Context, object, old map[string]any) field.ErrorList {
	c, s := v.checker(), v.Root.Structural
	pair := common.NewCorrelatedObject(object, old, &model.Structural{Structural: s})
	violations := validation.ValidateCustomResourceUpdate(nil, object, old, c.openAPI, validation.WithRatcheting(pair))
	if len(listtype.ValidateListSetsAndMaps(nil, s, old)) == 0 {
		violations = append(violations, listtype.ValidateListSetsAndMaps(nil, s, object)...)
	}
	budget := int64(celconfig.RuntimeCELCostBudget)
	ofRules, _ := c.rules.Validate(ctx, nil, s, object, old, budget, schemacel.WithRatcheting(pair))
	return append(violations, ofRules...)
}

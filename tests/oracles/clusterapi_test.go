package oracles

import "github.com/crdferry/ferry/schemas"

var clusterAPIHints = []hint{
	{at: "**.{timeout,*Timeout}", fits: ofType(schemas.String), draw: durations},
	{at: "**.{infrastructureRef,controlPlaneRef,configRef,ref,remediationTemplate,templateRef}", draw: reference},
	{at: "**.openAPIV3Schema{,.**}.{additionalProperties,items,not}", draw: variableSchema},
	{at: "**.openAPIV3Schema{,.**}.{allOf,anyOf,oneOf}", draw: func(m *maker, s site) any {
		s.path += "[*]"
		return []any{variableSchema(m, s)}
	}},
	{at: "**.openAPIV3Schema{,.**}.properties", draw: func(m *maker, s site) any {
		s.path += "[*]"
		return object{"size": variableSchema(m, s)}
	}},
	uniqueNames(".{spec,status}.{patches,variables}[*].name"),
	uniqueNames(".status.variables[*].definitions[*].from"),
}

// reference names one of the made-up providers' kinds.
func reference(m *maker, s site) any {
	ref, provider := s.value.(object), m.crds.of(pick(m,
		"HarborCluster", "HarborMachine", "HarborMachineTemplate", "DockConfig", "DockConfigTemplate",
		"PierControlPlane"))
	ref["kind"], ref["name"] = provider.Kind, pick(m, "a", "name-1")
	if s.node.Fields["apiGroup"] != nil {
		ref["apiGroup"] = provider.Group
	} else {
		ref["apiVersion"] = provider.Group + "/" + pick(m, provider.Versions...).Name
	}
	if ref["namespace"] != nil && !m.oneIn(4) {
		ref["namespace"] = namespace
	}
	return ref
}

// variableSchema is seldom more than a type, since each schema has seven places for further ones.
func variableSchema(m *maker, s site) any {
	if !m.oneIn(4) {
		return object{"type": "string"}
	}
	return m.embedded(s.path, m.schemaOf("ClusterClass", "spec.variables[*].schema.openAPIV3Schema"))
}

var clusterAPIExcuses = []*excuse{
	nestedFalse(takeOver),
	nestedFalse(rollback),
	respeltTimes(),
	undeclaredFields(),
	unreadableValues(),
	{
		direction: up, refusal: "**failed to parse apiVersion**",
		reason: "Upstream refuses a reference whose `apiVersion` has more than one slash.",
	},
	{
		direction: down, refusal: "**failed to get apiVersion for kind**",
		reason: "Upstream refuses a reference to a kind that has no CRD with a contract label.",
	},
}

func nestedFalse(of check) *excuse {
	return &excuse{
		check: of, direction: down,
		at:     "**.openAPIV3Schema.{properties,items,not,allOf,anyOf,oneOf,additionalProperties}",
		when:   func(d difference) bool { return d.want == false && d.got == nil },
		reason: "In a nested schema of a variable, a `false` can become absent during a switch.",
	}
}

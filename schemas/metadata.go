package schemas

import structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

// objectMeta is the schema of a resource's metadata, which CRDs leave out. It lacks managedFields.
var objectMeta = func() structuralschema.Structural {
	type fields = map[string]structuralschema.Structural
	text, flag := ofType("string"), ofType("boolean")
	name, instant := text, text
	name.ValueValidation = &structuralschema.ValueValidation{MaxLength: new(int64(253))}
	instant.ValueValidation = &structuralschema.ValueValidation{Format: "date-time"}

	texts, finalizers := ofType("object"), ofType("array")
	texts.AdditionalProperties = &structuralschema.StructuralOrBool{Structural: &text, Bool: true}
	finalizers.Items, finalizers.XListType = &text, new("set")

	owner, owners := ofType("object"), ofType("array")
	owner.Properties = fields{"apiVersion": text, "kind": text, "name": text, "uid": text, "controller": flag, "blockOwnerDeletion": flag}
	owner.ValueValidation = &structuralschema.ValueValidation{Required: []string{"apiVersion", "kind", "name", "uid"}}
	owners.Items, owners.XListType, owners.XListMapKeys = &owner, new("map"), []string{"uid"}

	metadata := ofType("object")
	metadata.Properties = fields{
		"name": name, "generateName": name, "namespace": name, "uid": name, "resourceVersion": name, "generation": ofType("integer"),
		"creationTimestamp": instant, "deletionTimestamp": instant, "deletionGracePeriodSeconds": ofType("integer"),
		"labels": texts, "annotations": texts, "finalizers": finalizers, "ownerReferences": owners,
	}
	return metadata
}()

package expr

import (
	"cmp"

	admissionv1 "k8s.io/api/admission/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/crdferry/ferry/schemas"
)

// requestNode is the type of request. Each field is always present.
var requestNode = func() *schemas.Node {
	text := &schemas.Node{Type: schemas.String, Structural: &structuralschema.Structural{Generic: structuralschema.Generic{Type: "string"}}}
	flag := &schemas.Node{Type: schemas.Boolean, Structural: &structuralschema.Structural{Generic: structuralschema.Generic{Type: "boolean"}}}
	type fields = map[string]*schemas.Node
	object := func(f fields) *schemas.Node {
		return &schemas.Node{Type: schemas.Object, Fields: f, Structural: &structuralschema.Structural{}}
	}
	extra := &schemas.Node{Type: schemas.Map, Items: ListOf(text), Structural: &structuralschema.Structural{}}
	return object(fields{
		"operation": text, "name": text, "namespace": text, "subResource": text, "dryRun": flag,
		"kind":     object(fields{"group": text, "version": text, "kind": text}),
		"resource": object(fields{"group": text, "version": text, "resource": text}),
		"userInfo": object(fields{"username": text, "uid": text, "groups": ListOf(text), "extra": extra}),
	})
}()

// requestValue gives the kind and the resource that the client used, whichever version the API server sends.
func requestValue(r *admissionv1.AdmissionRequest) map[string]any {
	kind, resource := cmp.Or(r.RequestKind, &r.Kind), cmp.Or(r.RequestResource, &r.Resource)
	extra := map[string]any{}
	for name, values := range r.UserInfo.Extra {
		extra[name] = texts(values)
	}
	return map[string]any{
		"operation": string(r.Operation), "name": r.Name, "namespace": r.Namespace, "subResource": r.SubResource, "dryRun": r.DryRun != nil && *r.DryRun,
		"kind":     map[string]any{"group": kind.Group, "version": kind.Version, "kind": kind.Kind},
		"resource": map[string]any{"group": resource.Group, "version": resource.Version, "resource": resource.Resource},
		"userInfo": map[string]any{"username": r.UserInfo.Username, "uid": r.UserInfo.UID, "groups": texts(r.UserInfo.Groups), "extra": extra},
	}
}

func texts(values []string) []any {
	items := make([]any, len(values))
	for i, value := range values {
		items[i] = value
	}
	return items
}

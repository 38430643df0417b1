package v1alpha1

import apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

// Mutation changes the values at a path, by one of Default, Value, Remove, Append and AppendExpression.
type Mutation struct {
	// Path is the field to change. Missing parents are made.
	Path string `json:"path"`
	// When is CEL. The mutation applies only where it is true.
	When string `json:"when,omitempty"`
	// Default is set where the field is absent.
	Default *apiextensionsv1.JSON `json:"default,omitempty"`
	// Value is CEL whose result is set.
	Value string `json:"value,omitempty"`
	// Remove takes the field, or the item, away.
	Remove bool `json:"remove,omitempty"`
	// Append is added to the list, unless it has an item with the same keys.
	Append *apiextensionsv1.JSON `json:"append,omitempty"`
	// AppendExpression is Append with CEL in place of a literal.
	AppendExpression string `json:"appendExpression,omitempty"`
	// Keys are the fields that tell items apart. The default is the list's own keys, or else the whole item.
	Keys []string `json:"keys,omitempty"`
	// Reference finds an object that the mutation's CEL sees as referent. While there is none, the mutation waits.
	Reference *Target `json:"reference,omitempty"`
}

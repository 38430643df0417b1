package plans

import (
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdferry/ferry/api/v1alpha1"
)

// injectAnnotation is cert-manager's. It is spelt out so that a program which only converts needs no such module.
const injectAnnotation = "cert-manager.io/inject-ca-from"

// Released reports whether a CRD has the annotation that lets it leave Ferry.
func Released(crd metav1.Object) bool {
	return crd.GetAnnotations()[v1alpha1.ReleaseAnnotation] == "true"
}

// Mend changes an update of a CRD that calls Ferry, so that it either keeps all that Ferry has written there, or
// leaves Ferry cleanly. takeOver is that of the Conversion. It reports whether it has overruled a change of converter.
func Mend(old, updated *apiextensionsv1.CustomResourceDefinition, takeOver bool) (overruled bool) {
	before, after := WebhookOf(old), WebhookOf(updated)
	dropMergedAddress(before, after)
	stays := Plain(Describe(after)) == Plain(Describe(before))
	leaves := !stays && (Released(updated) || Describe(after) != "" && !takeOver)
	if leaves {
		leave(old, updated)
		return false
	}
	updated.Spec.Conversion = old.Spec.Conversion.DeepCopy()
	if stays && len(after.CABundle) > 0 { // an injector's, perhaps
		WebhookOf(updated).CABundle = after.CABundle
	}
	for name, value := range ferrysAnnotations(old) {
		_, given := updated.Annotations[name]
		if name == RecordAnnotation && !fits(value, updated.Annotations) {
			delete(updated.Annotations, name)
		} else if !given || name != injectAnnotation {
			metav1.SetMetaDataAnnotation(&updated.ObjectMeta, name, value)
		}
	}
	return !stays
}

// dropMergedAddress is for an apply, which leaves Ferry's Service beside a new URL, or its URL beside a new Service.
func dropMergedAddress(before, after *apiextensionsv1.WebhookClientConfig) {
	switch {
	case after == nil || after.URL == nil || after.Service == nil:
	case before.URL != nil:
		after.URL = nil
	default:
		after.Service = nil
	}
}

// leave removes what an apply or a patch can't, as Ferry owns it. The API server refuses None beside a webhook.
func leave(old, updated *apiextensionsv1.CustomResourceDefinition) {
	own := ferrysAnnotations(old)
	maps.DeleteFunc(updated.Annotations, func(name, value string) bool { return value != "" && own[name] == value })
	after := WebhookOf(updated)
	if after == nil {
		updated.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.NoneConverter}
		return
	}
	if after.Service != nil && after.Service.Path != nil {
		after.Service.Path = new(Plain(*after.Service.Path))
	}
	webhook := updated.Spec.Conversion.Webhook
	webhook.ConversionReviewVersions = slices.DeleteFunc(webhook.ConversionReviewVersions, func(version string) bool {
		return strings.HasPrefix(version, labelPrefix)
	})
}

// CertificateName is that of the Certificate that cert-manager issues for the named Ferry, and of its Secret.
func CertificateName(ferry string) string { return ferry + "-tls" }

func ferrysAnnotations(crd metav1.Object) map[string]string {
	ferry, _, _ := strings.Cut(crd.GetAnnotations()[MarkAnnotation], " ")
	own := maps.Clone(crd.GetAnnotations())
	maps.DeleteFunc(own, func(name, value string) bool {
		injects := name == injectAnnotation && strings.HasSuffix(value, "/"+CertificateName(ferry))
		return !injects && name != MarkAnnotation && name != RecordAnnotation
	})
	return own
}

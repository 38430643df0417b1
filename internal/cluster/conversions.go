package cluster

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/crdferry/ferry/internal/config"
)

// registerConversion takes the next step for one CRD, if there is one. reached says whether the API server can call Ferry.
func (r *Registrar) registerConversion(ctx context.Context, v *view, crd *apiextensionsv1.CustomResourceDefinition, reached func() error) (wrote bool, err error) {
	resource, current, ours := v.snapshot.Resources[crd.Name], webhookOf(crd), r.client.calls(crd, r.address)
	if crd.DeletionTimestamp != nil && !ours {
		return false, nil
	} else if resource == nil || resource.Converter == nil {
		if ours && crd.DeletionTimestamp == nil && len(crd.Spec.Versions) == 1 && v.snapshot.Outcomes[config.Key{Kind: "Conversion", Name: crd.Name}] == nil {
			return true, r.unregister(ctx, crd)
		}
		return false, nil
	}
	othersInject, arrived := r.injectedByOthers(crd), describe(current) == r.address.converter()
	trusted := current != nil && r.Keeper.TrustedBy(current.CABundle)
	switch {
	case current != nil && !ours && !resource.Conversion.Spec.TakeOver:
		return false, obstacle{"AnotherWebhook", fmt.Sprintf("the CRD points at another webhook, %s: to replace that, set spec.takeOver on the Conversion", describe(current))}
	case !arrived && unreached(resource) != "":
		return false, obstacle{"NoRoute", "the CRD is left as it is until the steps reach its version " + unreached(resource)}
	case !arrived && current != nil && !ours && len(v.snapshot.Outcomes[config.Key{Kind: "Conversion", Name: crd.Name}].Drift) > 0:
		return false, obstacle{"Drift", "the other webhook stays until the rules match the CRD"}
	case othersInject && !trusted && (current != nil || !r.UsersCertificate):
		return false, obstacle{"Untrusted", "cert-manager's injector writes the CRD's caBundle, and that doesn't trust Ferry's certificate: " +
			"serve the injected certificate, or remove the CRD's cert-manager.io/inject-ca-from annotation"}
	case !arrived:
		if err := reached(); err != nil {
			return false, obstacle{"Unreachable", "the CRD is left as it is until the API server can call Ferry: " + err.Error()}
		}
	}
	wanted, bundle := r.address.clientConfig("/convert"), r.Keeper.CABundle()
	switch {
	case current != nil && !arrived && !trusted:
		return true, r.merge(ctx, crd, jsonObject{}, jsonObject{"webhook": jsonObject{"clientConfig": jsonObject{"caBundle": slices.Concat(current.CABundle, []byte("\n"), bundle)}}})
	case current != nil && !arrived: // an apply would leave another manager's URL beside the Service
		return true, r.merge(ctx, crd, jsonObject{registeredAnnotation: r.mark()}, jsonObject{"webhook": jsonObject{
			"clientConfig": jsonObject{"url": wanted.URL, "service": wanted.Service}, "conversionReviewVersions": []string{"v1"},
		}})
	case !othersInject && r.injectFrom == "":
		wanted.CABundle = bundle
	}
	if !arrived || crd.Annotations[registeredAnnotation] != r.mark() || !r.injectionInStep(crd) || wanted.CABundle != nil && !bytes.Equal(bundle, current.CABundle) {
		return true, r.applyConversion(ctx, crd, wanted)
	} else if !trusted {
		return false, obstacle{"Untrusted", "cert-manager's injector has yet to write the CRD's caBundle"}
	}
	return false, nil
}

// unreached returns a served version that can't be converted, or "".
func unreached(resource *config.Resource) string {
	for _, v := range resource.CRD.Versions {
		if v.Served && !resource.Converter.Reaches(resource.CRD.Storage().Name, v.Name) {
			return v.Name
		}
	}
	return ""
}

func (r *Registrar) mark() string { return r.client.Name + " " + r.address.converter() }

func (r *Registrar) applyConversion(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition, client *apiextensionsv1.WebhookClientConfig) error {
	var body struct {
		metav1.PartialObjectMetadata `json:",inline"`
		Spec                         struct {
			Conversion apiextensionsv1.CustomResourceConversion `json:"conversion"`
		} `json:"spec"`
	}
	body.SetGroupVersionKind(crdResource.GroupVersion().WithKind("CustomResourceDefinition"))
	if body.Name, body.Annotations = crd.Name, (map[string]string{registeredAnnotation: r.mark()}); r.injectFrom != "" && !r.injectedByOthers(crd) {
		body.Annotations[injectAnnotation] = r.injectFrom
	}
	requireRevision(&body, revisionOf(crd))
	body.Spec.Conversion = apiextensionsv1.CustomResourceConversion{
		Strategy: apiextensionsv1.WebhookConverter, Webhook: &apiextensionsv1.WebhookConversion{ClientConfig: client, ConversionReviewVersions: []string{"v1"}},
	}
	_, err := patch(ctx, r.client.metadata.Resource(crdResource), crd.Name, types.ApplyPatchType, body)
	return err
}

// jsonObject is a part of a merge patch, where nil removes a field.
type jsonObject = map[string]any

// unregister is for a CRD with one version, which needs no converter.
func (r *Registrar) unregister(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition) error {
	annotations := jsonObject{registeredAnnotation: nil}
	if !r.injectedByOthers(crd) {
		annotations[injectAnnotation] = nil
	}
	return r.merge(ctx, crd, annotations, jsonObject{"strategy": apiextensionsv1.NoneConverter, "webhook": nil})
}

func (r *Registrar) merge(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition, annotations, conversion jsonObject) error {
	_, err := patch(ctx, r.client.metadata.Resource(crdResource), crd.Name, types.MergePatchType, jsonObject{
		"metadata": jsonObject{"resourceVersion": crd.ResourceVersion, "annotations": annotations}, "spec": jsonObject{"conversion": conversion},
	})
	return err
}

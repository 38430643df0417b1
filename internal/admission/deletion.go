package admission

import (
	"context"
	"errors"
	"net/http"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/crdferry/ferry/protect"
)

func (d Decider) validateDeletion(ctx context.Context, req admission.Request) admission.Response {
	// The name comes from oldObject, as request.name is empty in a collection delete.
	var crd apiextensionsv1.CustomResourceDefinition
	if utiljson.Unmarshal(req.OldObject.Raw, &crd) != nil || crd.Name == "" {
		return admission.Errored(http.StatusBadRequest, errors.New("the request's oldObject is missing, or is not a CRD"))
	}
	if !d.Snapshot.Protects(crd.Name) {
		return admission.Allowed("")
	}
	log := d.Log.With("crd", crd.Name, "user", req.UserInfo.Username)
	if err := protect.CheckDeletion(ctx, d.Lister, &crd); err != nil {
		log.Info("refused the deletion of a CRD")
		return admission.Denied(err.Error())
	}
	log.Info("allowed the deletion of a CRD", "overridden", protect.Overridden(&crd))
	return admission.Allowed("")
}

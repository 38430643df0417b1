package protect

import (
	"context"
	"errors"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/crdferry/ferry/api/v1alpha1"
)

func allowsDeletion(object metav1.Object) bool {
	return object.GetAnnotations()[v1alpha1.AllowDeleteAnnotation] == object.GetName()
}

func overrideCommand(kind, name string) string {
	return fmt.Sprintf("run `kubectl annotate --overwrite %s %s %s=%[2]s` and delete it again", kind, name,
		v1alpha1.AllowDeleteAnnotation)
}

// CheckDeletion judges the deletion of a CRD. seal, which may be nil, is called once no
// instance is found, and must keep any from being created; see Gate.Seal.
//
// Deprecated: It is for Ferry's own use.
func CheckDeletion(
	ctx context.Context, lister Lister, crd *apiextensionsv1.CustomResourceDefinition, seal func() error,
) Verdict {
	if crd.DeletionTimestamp != nil {
		return Verdict{} // its instances are being erased already
	}
	if allowsDeletion(crd) {
		return Verdict{Overridden: true}
	}
	found, err := instances(ctx, lister, crd)
	if found == "" && err == nil && seal != nil {
		err = seal()
		if err == nil {
			found, err = instances(ctx, lister, crd)
		}
	}
	override := overrideCommand("crd", crd.Name)
	switch wait, notYet := errors.AsType[notYetError](err); {
	case notYet:
		return objection("%s has no instances now, but %v. To delete it regardless, %s", crd.Name, wait, override)
	case err != nil:
		return objection("can't tell whether %s has instances, which deleting it would erase: %v. "+
			"Mend that, or to delete it regardless, %s", crd.Name, err, override)
	case found != "":
		return objection(
			"%s still has %s, which deleting it would erase. Delete the instances first, or to erase them with it, %s",
			crd.Name, found, override)
	}
	return Verdict{}
}

package register

import (
	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const injectAnnotation = cmapi.WantInjectAnnotation

func (r *Registrar) ownInjection() string { return r.Client.Home + "/" + r.Client.CertificateName() }

// injectedByOthers reports whether cert-manager's injector writes an object's caBundle at somebody else's request.
func (r *Registrar) injectedByOthers(object metav1.Object) bool {
	a := object.GetAnnotations()
	return a[injectAnnotation] != "" && a[injectAnnotation] != r.ownInjection() ||
		a[cmapi.WantInjectFromSecretAnnotation] != "" || a[cmapi.WantInjectAPIServerCAAnnotation] == "true"
}

func (r *Registrar) injectionInStep(object metav1.Object) bool {
	return r.injectedByOthers(object) || object.GetAnnotations()[injectAnnotation] == r.injectFrom
}

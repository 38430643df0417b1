package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"

	jsonpatch "github.com/evanphx/json-patch/v5"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/crdferry/ferry"
)

func inProcess(f *ferry.Ferry) admitter {
	return func(ctx context.Context, _ string, object, old []byte) ([]byte, error) {
		admitted, err := f.Admit(ctx, ferry.Write{Object: object, Old: old})
		return admitted.Object, err
	}
}

// overHTTPS calls the webhooks as the Kubernetes API server does. They leave the schema to their caller.
func overHTTPS(c *http.Client, url string) admitter {
	return func(ctx context.Context, resource string, object, old []byte) ([]byte, error) {
		request := &admissionv1.AdmissionRequest{
			UID: uuid.NewUUID(), Operation: admissionv1.Update,
			Resource: metav1.GroupVersionResource{Group: "storage.example.com", Version: "v1", Resource: resource},
		}
		request.Object.Raw, request.OldObject.Raw = object, old
		if old == nil {
			request.Operation = admissionv1.Create
		} else if object == nil {
			request.Operation = admissionv1.Delete
		}
		for _, route := range []string{"/mutate", "/validate"} {
			if err := review(ctx, c, url+route, request); err != nil {
				return nil, err
			}
		}
		return request.Object.Raw, nil
	}
}

// review applies the reply's patch to the request's object.
func review(ctx context.Context, c *http.Client, url string, request *admissionv1.AdmissionRequest) error {
	body, err := json.Marshal(admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"}, Request: request,
	})
	if err != nil {
		return err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	post.Header.Set("Content-Type", "application/json")
	answer, err := call[admissionv1.AdmissionReview](c, post)
	switch {
	case err != nil:
		return err
	case answer.Response == nil:
		return errors.New("there is no webhook at " + url)
	case !answer.Response.Allowed:
		return errors.New(answer.Response.Result.Message)
	case answer.Response.Patch == nil:
		return nil
	}
	patch, err := jsonpatch.DecodePatch(answer.Response.Patch)
	if err == nil {
		request.Object.Raw, err = patch.Apply(request.Object.Raw)
	}
	return err
}

package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/admission"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/json/rawjson"
)

// instantReview is a size that is converted long before any deadline, which is then not worth setting.
const instantReview = 512 << 10

func (s *Server) convert(x *exchange, r *http.Request) ([]byte, outcome, error) {
	dst, body, large := x.reply, x.body, 0
	admit := func(object string) error {
		large++
		return s.memory.claimValues(x, conversionCost, rawjson.CountValues(object)*min(large, runtime.GOMAXPROCS(0)), len(object) <= storable)
	}
	ctx, cancel := r.Context(), func() {}
	if len(body) > instantReview {
		ctx, cancel = withDeadline(r)
	}
	defer cancel()
	reviewer, err := s.reviewerFor(r)
	if err != nil {
		return dst, outcome{}, err
	}
	reply, subject, err := reviewer.Review(ctx, dst, body, admit)
	if _, refused := errors.AsType[refusal](err); refused || errors.Is(err, convert.ErrMalformed) {
		return dst, outcome{}, err
	}
	// The API server may know of a version, or another replica of a document, a moment before this one does.
	if loader := s.options.Decider.Loader; err != nil && loader != nil && ctx.Err() == nil {
		ctx, cancel := withDeadline(r)
		defer cancel()
		if _, behind := loader.CatchUp(ctx); behind == nil {
			reply, subject, err = cmp.Or(s.state.Load().at(r.URL.Path), reviewer).Review(ctx, dst, body, nil)
		}
	}
	if err != nil {
		s.options.Log.Error("a conversion failed", "error", err.Error())
		return reply, outcome{subject.CRD, subject.Version, "failed"}, nil
	}
	return reply, outcome{subject.CRD, subject.Version, "converted"}, nil
}

type decision func(admission.Decider, context.Context, webhook.AdmissionRequest) webhook.AdmissionResponse

type handlerFunc func(context.Context, webhook.AdmissionRequest) webhook.AdmissionResponse

func (f handlerFunc) Handle(ctx context.Context, req webhook.AdmissionRequest) webhook.AdmissionResponse {
	return f(ctx, req)
}

// admit calls the webhook's Handle and not its ServeHTTP, which caps a body at 7 MiB
// and answers a malformed one with 200.
func (s *Server) admit(decide decision) answerFunc {
	hook := &webhook.Admission{
		RecoverPanic: new(false), // it would put the panic's text in the reply
		Handler: handlerFunc(func(ctx context.Context, req webhook.AdmissionRequest) webhook.AdmissionResponse {
			return decide(s.state.Load().decider, ctx, req)
		}),
	}
	return func(x *exchange, r *http.Request) ([]byte, outcome, error) {
		dst, body := x.reply, x.body
		if len(body) > firstRead {
			if err := s.memory.claimValues(x, admissionCost, rawjson.CountValues(string(body)), len(body) <= 2*storable); err != nil {
				return dst, outcome{}, err
			}
		}
		review, err := readAdmissionReview(body)
		if err != nil {
			return dst, outcome{}, fmt.Errorf("malformed AdmissionReview: %w", err)
		}
		ctx, cancel := withDeadline(r)
		defer cancel()
		response := hook.Handle(ctx, webhook.AdmissionRequest{AdmissionRequest: *review.Request})
		result := s.outcomeOf(review.Request, response)
		x.hangUp = admission.AnswersProbe(response) // so that the next one may reach another replica
		review.Request, review.Response = nil, &response.AdmissionResponse
		reply, err := json.Marshal(review)
		return append(dst, reply...), result, err
	}
}

func (s *Server) outcomeOf(request *admissionv1.AdmissionRequest, response webhook.AdmissionResponse) (o outcome) {
	name := schema.GroupResource{Group: request.Resource.Group, Resource: request.Resource.Resource}.String()
	if r := s.state.Load().decider.Snapshot.Resources[name]; r != nil && r.CRD.Version(request.Resource.Version) != nil {
		o.crd, o.version = name, request.Resource.Version
	}
	switch {
	case !response.Allowed:
		o.name = "denied"
	case len(response.Patch) > 0:
		o.name = "patched"
	case len(response.Warnings) > 0:
		o.name = "warned"
	default:
		o.name = "allowed"
	}
	return o
}

// withDeadline ends the work before the API server gives up, so that the refusal and its cause arrive.
func withDeadline(r *http.Request) (context.Context, context.CancelFunc) {
	timeout, err := time.ParseDuration(r.URL.Query().Get("timeout"))
	if err != nil || timeout <= 0 {
		timeout = config.DefaultTimeoutSeconds * time.Second
	}
	return context.WithTimeout(r.Context(), timeout/5*4)
}

func readAdmissionReview(body []byte) (*admissionv1.AdmissionReview, error) {
	var arena rawjson.Arena
	root, err := arena.Parse(body)
	if err != nil {
		return nil, err
	}
	// The objects go around the decoder, whose limit on nesting is the one that they alone may reach.
	var objects [2][]byte
	for i, name := range []string{"object", "oldObject"} {
		path := []string{"request", name}
		if v := root.At(path); v.Kind() == rawjson.Object {
			objects[i] = v.AppendJSON(nil)
		} else if v.Kind() > rawjson.Null {
			return nil, fmt.Errorf("request.%s is not an object", name)
		}
		root = arena.Set(root, path, nil)
	}
	review := &admissionv1.AdmissionReview{}
	switch err := utiljson.Unmarshal(root.AppendJSON(nil), review); {
	case err != nil:
		return nil, err
	case review.GroupVersionKind() != admissionv1.SchemeGroupVersion.WithKind("AdmissionReview"):
		return nil, errors.New("want kind AdmissionReview and apiVersion " + admissionv1.SchemeGroupVersion.String())
	case review.Request == nil:
		return nil, errors.New("request is missing")
	case review.Request.UID == "":
		return nil, errors.New("request.uid is missing")
	case objects[0] == nil && (review.Request.Operation == admissionv1.Create || review.Request.Operation == admissionv1.Update):
		return nil, errors.New("request.object is missing")
	}
	review.Request.Object.Raw, review.Request.OldObject.Raw = objects[0], objects[1]
	return review, nil
}

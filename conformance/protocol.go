package conformance

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/crdferry/ferry/internal/json/jsondiff"
	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

var protocolChecks = []check{
	{"tls.trust", Required,
		"The API server calls only a webhook that speaks TLS 1.2 or later, with a certificate for its name from the " +
			"caBundle.", trusted},
	{"protocol.envelope", Required,
		"The API server takes only a ConversionReview of the version that it sent, with a response.",
		converting(envelope)},
	{"protocol.uid", Required, "The API server refuses a response whose uid isn't the request's.", converting(sameUID)},
	{"protocol.count", Required, "A list fails unless each object of the review comes back.", converting(sameCount)},
	{"protocol.order", Required,
		"The API server matches objects by their position, and refuses one whose name has changed.",
		converting(sameOrder)},
	{"protocol.api-version", Required,
		"The API server refuses an object that lacks the desired apiVersion, or has another kind.",
		converting(desiredVersion)},
	{"protocol.metadata", Required,
		"Only labels and annotations may change; any other change fails the read or is thrown away.",
		converting(sameMetadata)},
	{"protocol.mixed-versions", Required,
		"Objects that were stored at different times come in one review, each in its own version.",
		converting(mixedVersions)},
	{"protocol.same-version", Recommended,
		"A client that replays reviews may send an object that is already in the desired version.",
		converting(sameVersion)},
	{"protocol.errors", Recommended, "Only a failure that is stated in the result reaches the user with its cause.",
		converting(statedFailure)},
}

func trusted(s *session, _ *Result) error {
	if s.ConvertURL+s.ValidateURL+s.MutateURL == "" {
		return skip("there is no URL")
	}
	return s.distrust
}

func (s *session) pairs() (pairs [][2]*schemas.Version) {
	for _, from := range s.served() {
		for _, to := range s.served() {
			if from != to {
				pairs = append(pairs, [2]*schemas.Version{from, to})
			}
		}
	}
	return pairs
}

func converting(p probe) func(*session, *Result) error { return convertingSome(false, p) }

func convertingSome(partial bool, p probe) func(*session, *Result) error {
	return func(s *session, result *Result) error {
		if err := s.needs(s.ConvertURL, "conversion"); err != nil {
			return err
		}
		return s.try(result, s.pairs(), partial, p)
	}
}

const uid = "705ab4f5-6393-11e8-b7cc-42010a800002"

var conversionType = metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "ConversionReview"}

func (s *session) reviewOf(version string, objects ...object) apiextensionsv1.ConversionReview {
	request := &apiextensionsv1.ConversionRequest{UID: uid, DesiredAPIVersion: s.crd.Group + "/" + version}
	for _, o := range objects {
		request.Objects = append(request.Objects, runtime.RawExtension{Raw: encode(o)})
	}
	return apiextensionsv1.ConversionReview{TypeMeta: conversionType, Request: request}
}

func (s *session) ask(version string, objects ...object) (apiextensionsv1.ConversionReview, error) {
	return post(s, s.ConvertURL, s.reviewOf(version, objects...))
}

// convertAll returns the objects of a successful review, however many.
func (s *session) convertAll(to *schemas.Version, objects ...object) (converted []object, err error) {
	answer, err := s.ask(to.Name, objects...)
	if err != nil {
		return nil, err
	}
	if answer.Response == nil {
		return nil, errors.New("the answer has no response")
	}
	if result := answer.Response.Result; result.Status != metav1.StatusSuccess {
		return nil, fmt.Errorf("the conversion failed: %.300s", result.Message)
	}
	for _, raw := range answer.Response.ConvertedObjects {
		decoded, _ := rawjson.Decode(string(raw.Raw)) // what isn't an object is refused below
		o, isObject := decoded.(object)
		if !isObject {
			return nil, fmt.Errorf("a converted object is %.100s", raw.Raw)
		}
		converted = append(converted, o)
	}
	return converted, nil
}

// convert returns one object as it is answered. Its error is a skip: conversion.total is the check that fails for it.
func (s *session) convert(in object, to *schemas.Version) (object, error) {
	converted, err := s.convertAll(to, in)
	if err != nil || len(converted) != 1 {
		return nil, skip(fmt.Sprint("no object converts: ", cmp.Or(err, errors.New("the count is wrong"))))
	}
	return converted[0], nil
}

func envelope(t trial) error {
	answer, err := t.ask(t.to.Name, t.in)
	if err != nil {
		return err
	}
	if answer.TypeMeta != conversionType || answer.Response == nil {
		return fmt.Errorf("the answer is a %q of %q, or has no response", answer.Kind, answer.APIVersion)
	}
	return nil
}

func sameUID(t trial) error {
	answer, err := t.ask(t.to.Name, t.in)
	if err != nil || answer.Response == nil {
		return skip("there is no response")
	}
	if answer.Response.UID != uid {
		return fmt.Errorf("the uid is %q", answer.Response.UID)
	}
	return nil
}

var names = []string{"c", "a", "d", "b"}

// several returns the names in which copies of an object come back.
func (t trial) several() (got []string, err error) {
	if _, err := t.convert(t.in, t.to); err != nil {
		return nil, err
	}
	var copies []object
	for _, name := range names {
		copies = append(copies, withMetadata(t.in, object{"name": name}))
	}
	converted, err := t.convertAll(t.to, copies...)
	for _, o := range converted {
		got = append(got, fmt.Sprint(valueAt(o, []string{"metadata", "name"})))
	}
	return got, err
}

func sameCount(t trial) error {
	got, err := t.several()
	if err == nil && len(got) != len(names) {
		return fmt.Errorf("%d objects come back for %d", len(got), len(names))
	}
	return err
}

func sameOrder(t trial) error {
	got, err := t.several()
	if err != nil || len(got) != len(names) {
		return skip("not all objects come back")
	}
	if !slices.Equal(got, names) {
		return fmt.Errorf("the objects %v come back as %v", names, got)
	}
	return nil
}

func (t trial) isDesired(out object) error {
	if out["apiVersion"] != t.crd.Group+"/"+t.to.Name || out["kind"] != t.crd.Kind {
		return fmt.Errorf("an object comes back as a %v of %v", out["kind"], out["apiVersion"])
	}
	return nil
}

func desiredVersion(t trial) error {
	out, err := t.convert(t.in, t.to)
	if err != nil {
		return err
	}
	return t.isDesired(out)
}

func sameMetadata(t trial) error {
	in := withMetadata(t.in, object{
		"finalizers": []any{"example.com/a"}, "labels": object{"mine": "a"}, "annotations": object{"mine": "b"},
		"ownerReferences": []any{object{"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": uid}},
	})
	out, err := t.convert(in, t.to)
	if err != nil {
		return err
	}
	for _, d := range jsondiff.Differences(in["metadata"], out["metadata"]) {
		added := len(d.Path) == 2 && d.Before == nil && (d.Path[0] == "labels" || d.Path[0] == "annotations")
		if !added {
			return fmt.Errorf("metadata %v changes from %s to %s", d.Path, show(d.Before), show(d.After))
		}
	}
	return nil
}

// together requires that objects convert in one review as each does alone.
func (t trial) together(objects, alone []object) error {
	converted, err := t.convertAll(t.to, objects...)
	if err != nil {
		return err
	}
	if len(converted) != len(objects) {
		return skip("not all objects come back")
	}
	for i := range converted {
		found := jsondiff.Differences(alone[i]["spec"], converted[i]["spec"])
		if found != nil || t.isDesired(converted[i]) != nil && t.isDesired(alone[i]) == nil {
			return fmt.Errorf("the object of %v comes back otherwise than it should", objects[i]["apiVersion"])
		}
	}
	return nil
}

func mixedVersions(t trial) error {
	i := slices.IndexFunc(t.served(), func(v *schemas.Version) bool { return v != t.from && v != t.to })
	if i < 0 {
		return skip("with two versions, the only mix is that of protocol.same-version")
	}
	other, otherErr := t.convert(t.in, t.served()[i])
	first, firstErr := t.convert(t.in, t.to)
	second, secondErr := t.convert(other, t.to)
	if err := cmp.Or(otherErr, firstErr, secondErr); err != nil {
		return err
	}
	return t.together([]object{t.in, other}, []object{first, second})
}

func sameVersion(t trial) error {
	there, err := t.convert(t.in, t.to)
	if err != nil {
		return err
	}
	return t.together([]object{t.in, there}, []object{there, there})
}

func statedFailure(t trial) error {
	answer, err := t.ask("v0conformance", t.in)
	if err != nil {
		return fmt.Errorf("for an unknown version: %w", err)
	}
	if r := answer.Response; r == nil || r.Result.Status != metav1.StatusFailure || r.Result.Message == "" {
		return errors.New("for an unknown version, the result isn't a Failure with a message")
	}
	return nil
}

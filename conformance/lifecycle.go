package conformance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/crdferry/ferry/api/v1alpha1"
)

var lifeCycleChecks = []check{
	{"lifecycle.create", Required, "A new type must be usable, whatever guards it.",
		inCluster(func(*scratch) error { return nil })},
	{"lifecycle.protected", Required, "Deleting a CRD erases its instances, with no call for any of them.",
		inCluster(refusesDeletion)},
	{"lifecycle.collection", Required, "A deletion by collection has no name in its request, and erases as much.",
		inCluster(refusesCollection)},
	{"lifecycle.terminating", Required,
		"An instance that waits for its finalizer still has something outside to clean up.",
		inCluster(countsTerminating)},
	{"lifecycle.empty", Required, "A type with no instances must be removable, or nothing can be uninstalled.",
		inCluster(allowsEmpty)},
}

// scratch is a CRD of the suite's own, with one instance.
type scratch struct {
	ctx             context.Context
	name            string
	crds, instances dynamic.ResourceInterface
	// err is why it couldn't be set up.
	err error
}

const (
	instanceName = "only"
	// A guard may take a moment to learn of a type, and a strict one most of a minute to let it go.
	toTakeEffect, toLetGo = 10 * time.Second, 75 * time.Second
)

func inCluster(test func(*scratch) error) func(*session, *Result) error {
	return func(s *session, result *Result) error {
		if s.Cluster == nil {
			return skip("there is no cluster")
		}
		if s.scratch == nil {
			s.scratch = &scratch{ctx: s.ctx}
			s.scratch.err = s.scratch.install(s.Cluster, cmp.Or(s.ScratchGroup, s.crd.Group))
		}
		if s.scratch.err == nil {
			return test(s.scratch)
		}
		if result.ID != "lifecycle.create" {
			return skip("the scratch type can't be used")
		}
		return s.scratch.err
	}
}

// within tries until that succeeds, the time is up or the context ends, and returns the last try's error.
func within(ctx context.Context, limit time.Duration, try func() error) (err error) {
	_ = wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, limit, true, func(context.Context) (bool, error) {
		err = try()
		return err == nil, nil
	})
	return err
}

func (s *scratch) install(config *rest.Config, group string) error {
	config = rest.CopyConfig(config)
	config.QPS, config.Timeout, config.WarningHandler = 50, callTimeout, rest.NoWarnings{}
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	plural := "conformance" + rand.String(8)
	s.crds = client.Resource(apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions"))
	s.instances = client.Resource(schema.GroupVersionResource{Group: group, Version: "v1", Resource: plural})
	_, err = s.crds.Create(s.ctx, &unstructured.Unstructured{Object: object{
		"apiVersion": apiextensionsv1.SchemeGroupVersion.String(), "kind": "CustomResourceDefinition",
		"metadata": object{
			"name":        plural + "." + group,
			"annotations": object{apiextensionsv1.KubeAPIApprovedAnnotation: "unapproved, a scratch type"},
		},
		"spec": object{
			"group": group, "scope": "Cluster", "names": object{"plural": plural, "kind": "K" + plural},
			"versions": []any{object{
				"name": "v1", "served": true, "storage": true,
				"schema": object{"openAPIV3Schema": object{"type": "object"}},
			}},
		},
	}}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	s.name = plural + "." + group
	return within(s.ctx, toTakeEffect, func() error {
		_, err := s.instances.Create(s.ctx, &unstructured.Unstructured{Object: object{
			"apiVersion": group + "/v1", "kind": "K" + plural,
			"metadata": object{"name": instanceName, "finalizers": []any{"example.com/conformance"}},
		}}, metav1.CreateOptions{})
		return err
	})
}

var dryRun = metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}}

func (s *scratch) refused(what string, deletion func() error) error {
	return within(s.ctx, toTakeEffect, func() error {
		err := deletion()
		if err == nil {
			return fmt.Errorf("%s of %s is allowed; does the guard cover that name?", what, s.name)
		}
		if strings.Contains(err.Error(), "denied") {
			return nil
		}
		return err
	})
}

func refusesDeletion(s *scratch) error {
	return s.refused("the deletion", func() error { return s.crds.Delete(s.ctx, s.name, dryRun) })
}

func refusesCollection(s *scratch) error {
	return s.refused("the deletion by collection", func() error {
		return s.crds.DeleteCollection(s.ctx, dryRun, metav1.ListOptions{FieldSelector: "metadata.name=" + s.name})
	})
}

func countsTerminating(s *scratch) error {
	if err := s.instances.Delete(s.ctx, instanceName, metav1.DeleteOptions{}); err != nil {
		return skip(err.Error())
	}
	return refusesDeletion(s)
}

func allowsEmpty(s *scratch) error {
	s.empty(s.ctx)
	return within(s.ctx, toLetGo, func() error { return s.delete(s.ctx) })
}

// empty leaves it to the deletion of the CRD to say what failed.
func (s *scratch) empty(ctx context.Context) {
	_, _ = s.instances.Patch(ctx, instanceName, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`),
		metav1.PatchOptions{})
	_ = s.instances.Delete(ctx, instanceName, metav1.DeleteOptions{})
}

func (s *scratch) delete(ctx context.Context) error {
	err := s.crds.Delete(ctx, s.name, metav1.DeleteOptions{})
	if err == nil || apierrors.IsNotFound(err) {
		s.name = ""
		return nil
	}
	return err
}

// remove runs even after an interrupt. s may be nil.
func (s *scratch) remove() error {
	if s == nil || s.name == "" {
		return nil
	}
	ctx := context.WithoutCancel(s.ctx)
	s.empty(ctx)
	wayThrough := encode(object{"metadata": object{"annotations": object{v1alpha1.AllowDeleteAnnotation: s.name}}})
	_, _ = s.crds.Patch(ctx, s.name, types.MergePatchType, wayThrough, metav1.PatchOptions{})
	if err := within(ctx, toTakeEffect, func() error { return s.delete(ctx) }); err != nil {
		return errors.Join(fmt.Errorf("the scratch CRD %s is left in the cluster", s.name), err)
	}
	return nil
}

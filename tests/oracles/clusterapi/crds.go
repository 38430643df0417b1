package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// crdLabels stands in for the cluster from which Cluster API reads the labels of a CRD, by the CRD's name.
type crdLabels map[string]map[string]string

func readCRDs(file string) (crdLabels, error) {
	text, err := os.ReadFile(file)
	labels, documents := crdLabels{}, yaml.NewYAMLToJSONDecoder(bytes.NewReader(text))
	for err == nil {
		var crd metav1.PartialObjectMetadata
		err = documents.Decode(&crd)
		if errors.Is(err, io.EOF) {
			return labels, nil
		}
		labels[crd.Name] = crd.Labels
	}
	return nil, err
}

func (c crdLabels) Get(_ context.Context, key client.ObjectKey, crd client.Object, _ ...client.GetOption) error {
	labels, found := c[key.Name]
	if !found {
		return fmt.Errorf("there is no CRD %s", key.Name)
	}
	crd.SetLabels(labels)
	return nil
}

func (crdLabels) List(context.Context, client.ObjectList, ...client.ListOption) error {
	return errors.ErrUnsupported
}

package e2e

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/crdferry/ferry/internal/cluster"
	"github.com/crdferry/ferry/protect"
)

func TestFrozenDocumentsFitFerrysCRDs(t *testing.T) {
	var texts []string
	for _, file := range must(filepath.Glob("../frozen/*/documents.yaml")) {
		texts = append(texts, strings.Split(read(file), "\n---\n")...)
	}
	for _, text := range texts {
		written := parseObject(text)
		stored := must(documentsOf(written.GetKind()).Create(ctx, written, metav1.CreateOptions{DryRun: dryRun}))
		equal(t, written.GetKind(), written.Object["spec"], stored.Object["spec"])
	}
}

func TestAFrozenLeaseOpens(t *testing.T) {
	leases := client.Resource(schema.GroupVersionResource{
		Group: "coordination.k8s.io", Version: "v1", Resource: "leases",
	}).Namespace("default")
	must(leases.Create(ctx, parseObject(read("../frozen/1/lease.yaml")), metav1.CreateOptions{}))
	reader := must(cluster.NewClient(plane.Config, cluster.Scope{Name: "ferry", Home: "default"}))
	lease := must(reader.Lease(ctx, protect.CRDRef{UID: "3f0c9a52-7d1e-4b68-9c35-0e8a4d27b1f6"}))
	equal(t, "the Lease",
		protect.Lease{
			Revision:     lease.Revision,
			Sealed:       true,
			Registration: "r1",
			WindowEnd:    time.Date(2026, 1, 2, 3, 4, 5, 6000, time.UTC),
		}, lease)
}

package controlplane

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
)

func TestAVolumeChangesThroughOneLink(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "rules.yaml")
	for _, want := range []string{"first", "second"} {
		if err := project(map[string]string{"rules.yaml": want}, dir); err != nil {
			t.Fatal(err)
		}
		got, _ := os.ReadFile(file)
		target, _ := os.Readlink(file)
		if string(got) != want || target != "..data/rules.yaml" {
			t.Errorf("got %q through %q, want %q through ..data", got, target, want)
		}
	}
}

func TestAJobEndsAsItsContainerDid(t *testing.T) {
	for want, outcome := range map[batchv1.JobConditionType]error{
		batchv1.JobComplete: nil,
		batchv1.JobFailed:   errors.New("exit 1"),
	} {
		conditions := statusOf(outcome).Conditions
		if got := conditions[len(conditions)-1].Type; got != want {
			t.Errorf("after %v: got %s, want %s", outcome, got, want)
		}
	}
}

func TestAServiceTakesItsReadyPodsInTurn(t *testing.T) {
	for want, ready := range map[string][]*Ferry{
		"":     nil,
		"aaaa": {{address: "a"}},
		"baba": {{address: "a"}, {address: "b"}},
	} {
		service, got := &proxy{ready: ready}, ""
		for range 4 {
			got += service.next()
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

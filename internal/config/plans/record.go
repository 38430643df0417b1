// Package plans is what Ferry records on a CRD that calls it, and how that changes.
//
// The API server caches objects as they were converted, and a patch converts the cached one back. So the plan behind a
// path must not change while a cache that was filled through that path lives. A CRD's record says which plan each
// path stands for, and holds their steps, so that every replica answers alike whatever documents it has read.
package plans

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdferry/ferry/api/v1alpha1"
)

const (
	// MarkAnnotation holds the name of a Ferry, the address that it gave a CRD, and the id of the current plan.
	MarkAnnotation = v1alpha1.Group + "/registered"
	// RecordAnnotation holds a Record.
	RecordAnnotation = v1alpha1.Group + "/plans"
)

// Stage says how far a switch to another plan has come.
type Stage string

const (
	// Settled is no switch: the CRD calls the plain path, which has the current plan.
	Settled Stage = ""
	// Beginning has the CRD call the current plan's own path. It lasts until RenewAt.
	Beginning Stage = "beginning"
	// Overlapping lets the requests under way end with the earlier plans.
	Overlapping Stage = "overlapping"
	// Returning gives the plain path the current plan, and every replica the time to learn that.
	Returning Stage = "returning"
)

// State is a Record without its steps.
type State struct {
	// Label is in the CRD's conversionReviewVersions. The API server passes over a version that it doesn't know, but
	// drops its caches when the list changes. It is empty where the CRD has no record.
	Label string `json:"label"`
	// Current is the id of the plan that the CRD calls, and Plain that of the plan at the plain path.
	Current string `json:"current"`
	Plain   string `json:"plain"`
	Stage   Stage  `json:"stage,omitempty"`
}

// Record says how the calls for one CRD are answered.
type Record struct {
	State
	// Steps are by the id of their plan. One that isn't here follows a replica's own documents.
	Steps map[string][]v1alpha1.Step
}

type storedRecord struct {
	State
	// Steps is JSON in gzip.
	Steps []byte `json:"steps,omitempty"`
}

// ID names the plan of some steps for a CRD. Unlike the label, it is the same for every release.
func ID(crd string, steps []v1alpha1.Step) string {
	text, _ := json.Marshal(append([]v1alpha1.Step{}, steps...)) // steps that were decoded always encode
	return fmt.Sprintf("%.8x", sha256.Sum256(append(text, crd...)))
}

// Path is the one that the CRD is to call.
func (s State) Path() string {
	if s.Stage == Settled {
		return PlainPath
	}
	return PlainPath + "/" + s.Current
}

// ReviewVersions returns the CRD's conversionReviewVersions.
func (s State) ReviewVersions() []string {
	switch {
	case s.Label == "":
		return []string{"v1"}
	case s.Stage == Beginning: // so that its end changes the list again
		return []string{"v1", s.Label + "-" + string(Beginning)}
	}
	return []string{"v1", s.Label}
}

// Mark returns the value of MarkAnnotation. A leader from before plans were recorded writes it again without the id,
// and that voids the record, which such a leader doesn't keep up.
func (s State) Mark(ferry, plainAddress string) string {
	if s.Label == "" {
		return ferry + " " + plainAddress
	}
	return ferry + " " + plainAddress + "/" + s.Current
}

// Unrecorded is for a CRD that follows each replica's documents, whichever path it calls.
func Unrecorded(crd *apiextensionsv1.CustomResourceDefinition) *Record {
	return &Record{State: State{Current: idIn(Describe(WebhookOf(crd)))}}
}

// Read returns the record that the named Ferry keeps on a CRD, or else Unrecorded.
func Read(crd *apiextensionsv1.CustomResourceDefinition, ferry string) *Record {
	var stored storedRecord
	err := json.Unmarshal([]byte(crd.Annotations[RecordAnnotation]), &stored)
	mark := stored.Mark(ferry, Plain(Describe(WebhookOf(crd))))
	if err != nil || stored.Label == "" || crd.Annotations[MarkAnnotation] != mark {
		return Unrecorded(crd)
	}
	return &Record{stored.State, unpack(stored.Steps)}
}

// mostUnpacked is many times the 3 MiB that a document may take.
const mostUnpacked = 32 << 20

// unpack returns nil for steps that are damaged, or that only a later release can read.
func unpack(packed []byte) (steps map[string][]v1alpha1.Step) {
	text, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil
	}
	decoder := json.NewDecoder(io.LimitReader(text, mostUnpacked))
	decoder.DisallowUnknownFields()
	if decoder.Decode(&steps) != nil {
		return nil
	}
	return steps
}

// Text returns the value of RecordAnnotation.
func (r *Record) Text() string {
	var packed bytes.Buffer
	if r.Steps != nil {
		packer := gzip.NewWriter(&packed)
		_ = json.NewEncoder(packer).Encode(r.Steps) // as in ID, and a buffer takes any write
		_ = packer.Close()
	}
	text, _ := json.Marshal(storedRecord{r.State, packed.Bytes()})
	return string(text)
}

// room leaves a CRD's other annotations 8 KiB of their 256 to grow by.
const room = 248 << 10

func fits(record string, annotations map[string]string) bool {
	size := len(record)
	for name, value := range annotations {
		if name != RecordAnnotation {
			size += len(name) + len(value)
		}
	}
	return size <= room
}

// CurrentSteps returns those that some Ferry has recorded on a CRD, or nil.
func CurrentSteps(crd *apiextensionsv1.CustomResourceDefinition) []v1alpha1.Step {
	ferry, _, _ := strings.Cut(crd.Annotations[MarkAnnotation], " ")
	record := Read(crd, ferry)
	return record.Steps[record.Current]
}

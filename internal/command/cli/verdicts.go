package cli

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdferry/ferry/api/v1alpha1"
	"github.com/crdferry/ferry/internal/admission/offline"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/config/manifest"
	"github.com/crdferry/ferry/internal/language/spelling"
	"github.com/crdferry/ferry/internal/schema/builtin"
)

type validateReport struct {
	Refused    int               `json:"refused"`
	PassedOver int               `json:"passedOver"`
	Results    []validateResult  `json:"results"`
	Warnings   manifest.Findings `json:"warnings"`

	objects []json.RawMessage
	unknown kindsSeen
}

type validateResult struct {
	File       string `json:"file"`
	Line       int    `json:"line"`
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind,omitempty"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name,omitempty"`
	Allowed    bool   `json:"allowed"`
	// Errors refuse the object. Audits would go to the audit log.
	Errors   manifest.Findings `json:"errors"`
	Warnings manifest.Findings `json:"warnings"`
	Audits   manifest.Findings `json:"audits"`
	Object   json.RawMessage   `json:"object,omitempty"`

	title string
}

func newResult(at manifest.Finding, title string) validateResult {
	// Empty and not nil, so that JSON has lists.
	return validateResult{
		File: at.File, Line: at.Line, Errors: manifest.Findings{}, Warnings: manifest.Findings{},
		Audits: manifest.Findings{}, title: title,
	}
}

func newValidateReport(unreadable manifest.Findings) *validateReport {
	report := &validateReport{Refused: len(unreadable), Warnings: manifest.Findings{}, unknown: kindsSeen{}}
	for _, finding := range unreadable {
		result := newResult(finding, "unreadable text")
		result.Errors = append(result.Errors, finding)
		report.Results = append(report.Results, result)
	}
	return report
}

// takes reports whether there is something to judge an object by.
func (report *validateReport) takes(snapshot *config.Snapshot, doc *manifest.Document) bool {
	kind := doc.GroupVersionKind()
	name := builtin.NameOf(kind.GroupKind())
	r := snapshot.Resources[name]
	if name == "" && isMeantForACRD(doc, snapshot.Types.KindsOf(kind.Group)) || r != nil && r.Policies != nil {
		return true
	}
	isDocument := kind.Group == v1alpha1.Group || kind.Group == apiextensionsv1.GroupName
	if name == "" && !isDocument && report.unknown.isNews(doc) {
		report.Warnings = append(report.Warnings,
			doc.Finding(nil, describe(doc)+" is passed over: -f has no CRD for "+doc.APIVersion+" "+doc.Kind, ""))
	}
	report.PassedOver, report.objects = report.PassedOver+1, append(report.objects, doc.JSON)
	return false
}

// isMeantForACRD takes a kind that its group's CRDs lack for a mistake. But -f may have only some of the kinds that a
// folder holds, so there the kind must look like one of them.
func isMeantForACRD(doc *manifest.Document, kinds []string) bool {
	return slices.ContainsFunc(kinds, func(kind string) bool {
		return !doc.InFolder || spelling.OneSlip(kind, doc.Kind)
	})
}

func (report *validateReport) add(doc *manifest.Document, verdict *offline.Verdict, withObject bool) {
	result := newResult(doc.Finding(nil, "", ""), describe(doc))
	result.APIVersion, result.Kind, result.Namespace, result.Name = doc.APIVersion, doc.Kind, doc.Namespace, doc.Name
	result.Errors = append(result.Errors, doc.Findings(doc.RepeatedKeys())...)
	byAction := map[v1alpha1.Action]*manifest.Findings{
		v1alpha1.Deny: &result.Errors, v1alpha1.Warn: &result.Warnings, v1alpha1.Audit: &result.Audits,
	}
	for _, p := range verdict.Problems {
		var at *field.Path
		if p.Field != "" {
			at = field.NewPath(p.Field)
		}
		if p.Policy != "" {
			p.Message += " (policy " + p.Policy + ")"
		}
		*byAction[p.Action] = append(*byAction[p.Action], doc.Finding(at, p.Message, ""))
	}
	result.Errors.Sort()
	result.Allowed = len(result.Errors) == 0
	if !result.Allowed {
		report.Refused++
	} else if withObject {
		result.Object, _ = json.Marshal(verdict.Object) // decoded JSON always encodes
		report.objects = append(report.objects, result.Object)
	}
	report.Results = append(report.Results, result)
}

func (r validateResult) String() string {
	return listing("error", r.Errors) + listing("warning", r.Warnings) + listing("audit", r.Audits)
}

func (report *validateReport) String() string {
	var text strings.Builder
	text.WriteString(listing("warning", report.Warnings))
	for _, r := range report.Results {
		if details := r.String(); details != "" {
			fmt.Fprintf(&text, "%s is %s:\n%s\n",
				r.title, map[bool]string{true: "allowed", false: "refused"}[r.Allowed], details)
		}
	}
	fmt.Fprintf(&text, "%s validated: %d allowed, %d refused",
		count(len(report.Results), "object"), len(report.Results)-report.Refused, report.Refused)
	if report.PassedOver > 0 {
		fmt.Fprintf(&text, "; %d passed over", report.PassedOver)
	}
	return text.String() + "\n"
}

func (report *validateReport) cases() (cases []testCase) {
	for _, r := range report.Results {
		c := testCase{
			Name: r.title, Class: r.File, File: r.File, Line: r.Line,
			Output: listing("warning", r.Warnings) + listing("audit", r.Audits),
		}
		if !r.Allowed {
			c.Failure = &junitMessage{Message: r.Errors[0].String(), Text: r.Errors.Error()}
		}
		cases = append(cases, c)
	}
	return cases
}

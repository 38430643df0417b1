package cli

import (
	"slices"
	"strings"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/command/check"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/config/manifest"
)

type checkReport struct {
	Documents int               `json:"documents"`
	Objects   int               `json:"objects"`
	Errors    manifest.Findings `json:"errors"`
	Warnings  []checkWarning    `json:"warnings"`
	Accepted  []checkWarning    `json:"accepted"`
	Limits    manifest.Findings `json:"limits"`
	Generated []check.Report    `json:"generated"`

	// crds are those that were tested, in order.
	crds []string
}

type checkWarning struct {
	manifest.Finding
	// CRD is empty for a warning about the files.
	CRD    string       `json:"crd,omitempty"`
	Name   check.Name   `json:"name,omitempty"`
	Cases  []check.Case `json:"cases,omitempty"`
	Reason string       `json:"reason,omitempty"`

	exampleLine string
	// sharedCause is the same for the given objects that have one fault, and empty for any other warning.
	sharedCause string
}

func newCheckReport(documents int, snapshot *config.Snapshot, unread manifest.Findings) *checkReport {
	// Empty and not nil, so that JSON has lists.
	report := &checkReport{
		Documents: documents,
		Errors:    append(manifest.Findings{}, slices.Concat(snapshot.Errors, snapshot.Unreadable, unread)...),
		Warnings:  []checkWarning{},
		Accepted:  []checkWarning{},
		Limits:    append(manifest.Findings{}, snapshot.Limits...),
		Generated: []check.Report{},
	}
	for _, f := range snapshot.Warnings {
		report.warn(f)
	}
	return report
}

func (report *checkReport) warn(f manifest.Finding) {
	report.Warnings = append(report.Warnings, checkWarning{Finding: f})
}

func (report *checkReport) add(crd string, source *manifest.Document, found check.Finding, sharedCause string) {
	w := checkWarning{found.In(source), crd, found.Name, found.Cases, found.Reason, found.ExampleLine(), sharedCause}
	switch {
	case found.Broken:
		report.Errors = append(report.Errors, w.Finding)
	case found.Reason != "":
		report.Accepted = append(report.Accepted, w)
	default:
		report.Warnings = append(report.Warnings, w)
	}
}

func (report *checkReport) addGenerated(source *manifest.Document, generated check.Report) {
	report.crds = append(report.crds, generated.CRD)
	if generated.Objects > 0 {
		report.Objects, report.Generated = report.Objects+generated.Objects, append(report.Generated, generated)
	}
	for _, found := range slices.Concat(generated.Findings, generated.Accepted) {
		report.add(generated.CRD, source, found, "")
	}
}

func (report *checkReport) addGiven(snapshot *config.Snapshot, checkers []*check.Checker, docs []*manifest.Document) {
	before := report.Objects
	for _, doc := range docs {
		r, version := resourceOf(snapshot, doc)
		if r == nil {
			inGroup := func(c *convert.Converter) bool { return strings.HasPrefix(doc.APIVersion, c.CRD().Group+"/") }
			if !doc.InFolder && slices.ContainsFunc(snapshot.Converters(), inGroup) {
				report.warn(doc.Finding(nil, describe(doc)+" is passed over: no Conversion covers its kind", ""))
			}
			continue
		}
		report.Objects++
		checker := checkers[slices.IndexFunc(checkers, func(c *check.Checker) bool { return c.Resource == r })]
		for _, found := range checker.Given(doc.JSON, version) {
			cause := found.Message
			if found.Cases != nil { // the message may have the object's own value
				cause, _, _ = strings.Cut(cause, ":")
				cause += " " + string(found.Name) + " " + found.Cases[0].Path
			}
			found.Message = describe(doc) + ": " + found.Message
			report.add(r.CRD.Name, doc, found, cause)
		}
	}
	if len(docs) > 0 && report.Objects == before && len(snapshot.Errors) == 0 {
		report.warn(docs[0].Finding(nil, "no object in the files is of a kind that a Conversion covers", ""))
	}
}

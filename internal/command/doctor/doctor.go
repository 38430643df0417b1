// Package doctor finds what puts the custom resources of a cluster at risk. It only reads, and needs no Ferry there.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/crdferry/ferry/internal/cluster/paging"
	"github.com/crdferry/ferry/internal/command/survey"
	"github.com/crdferry/ferry/internal/kept"
	"github.com/crdferry/ferry/schemas"
)

// Severity is how urgent a finding is.
type Severity string

// An error does harm now, a warning may, and a note is worth knowing.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// Finding is one risk of one CRD.
type Finding struct {
	Severity Severity `json:"severity"`
	Check    string   `json:"check"`
	CRD      string   `json:"crd"`
	Message  string   `json:"message"`
	Risk     string   `json:"risk"`
	Fix      string   `json:"fix"`
}

// Report is all that was found.
type Report struct {
	CRDs     int       `json:"crds"`
	Findings []Finding `json:"findings"`
}

// Options say what to examine.
type Options struct {
	// Globs choose CRDs by name. Without any, all are examined.
	Globs []string
	// DialURLs and DialServices allow a TLS handshake with a converter, to see its certificate.
	DialURLs, DialServices bool
	// Timeout bounds each call.
	Timeout time.Duration
}

type doctor struct {
	Options
	objects  dynamic.Interface
	metadata metadata.Interface
	guards   []guard
	// guardsErr is why it can't be told which CRDs are protected.
	guardsErr error
}

// Examine reads the cluster.
func Examine(ctx context.Context, config *rest.Config, o Options) (report Report, err error) {
	config = rest.CopyConfig(config)
	config.QPS, config.Burst, config.Timeout, config.WarningHandler = 50, 100, o.Timeout, rest.NoWarnings{}
	crds, crdsErr := crdclient.NewForConfig(config)
	objects, objectsErr := dynamic.NewForConfig(config)
	meta, metaErr := metadata.NewForConfig(config)
	if err := errors.Join(crdsErr, objectsErr, metaErr); err != nil {
		return report, err
	}
	d := &doctor{Options: o, objects: objects, metadata: meta}
	d.guards, d.guardsErr = readGuards(ctx, objects)
	report.Findings = []Finding{}
	list := crds.CustomResourceDefinitions().List
	for page, err := range paging.Pages(ctx, list, metav1.ListOptions{Limit: 20}) {
		if err != nil {
			return report, fmt.Errorf("listing CRDs: %w", err)
		}
		var patients []*patient
		var group errgroup.Group
		group.SetLimit(5)
		for i := range page.Items {
			if p := (&patient{doctor: d, definition: &page.Items[i]}); d.wants(p.definition) {
				patients = append(patients, p)
				group.Go(func() error {
					p.examine(ctx)
					return ctx.Err()
				})
			}
		}
		if err := group.Wait(); err != nil {
			return report, err
		}
		for _, p := range patients {
			report.CRDs, report.Findings = report.CRDs+1, append(report.Findings, p.findings...)
		}
	}
	if report.CRDs == 0 && len(o.Globs) > 0 {
		return report, fmt.Errorf("the cluster has no CRD like %s", strings.Join(o.Globs, " or "))
	}
	return report, nil
}

func (d *doctor) wants(crd *apiextensionsv1.CustomResourceDefinition) bool {
	return len(d.Globs) == 0 || slices.ContainsFunc(d.Globs, func(glob string) bool {
		matches, _ := path.Match(glob, crd.Name) // a malformed glob matches nothing
		return matches
	})
}

// patient is one CRD.
type patient struct {
	*doctor
	definition *apiextensionsv1.CustomResourceDefinition
	crd        *schemas.CRD
	findings   []Finding
}

func (p *patient) report(severity Severity, check, message, risk, fix string) {
	p.findings = append(p.findings, Finding{severity, check, p.definition.Name, message, risk, fix})
}

func (p *patient) unchecked(what string, err error) {
	p.report(Warning, "unchecked", fmt.Sprintf("%s couldn't be checked: %v", what, err), "a fault there goes unseen",
		"mend that cause, and run this again")
}

func (p *patient) examine(ctx context.Context) {
	crd, problems := schemas.New(p.definition)
	p.crd = crd
	if crd == nil {
		p.unchecked("its schemas", problems[0])
		return
	}
	converts := p.examineConversion(ctx)
	stale := slices.DeleteFunc(slices.Clone(p.definition.Status.StoredVersions), func(v string) bool {
		return v == crd.Storage().Name
	})
	if len(stale) > 0 {
		p.report(Warning, "stored-versions",
			fmt.Sprintf("storedVersions still has %s, though %s is stored now",
				strings.Join(stale, ", "), crd.Storage().Name),
			"an upgrade that removes such a version is refused, and trimming the list by hand makes its objects "+
				"unreadable", "webhook migrate "+crd.Name)
	}
	if !converts {
		p.unchecked("its objects and its protection", errors.New("they are read through the converter"))
		return
	}
	if objects, err := survey.Take(ctx, p.metadata, crd); err != nil {
		p.unchecked("its objects", err)
	} else {
		p.examineUnserved(ctx, objects.Managers)
		p.examineObjects(objects)
		p.examineProtection(objects.All)
	}
}

func (p *patient) examineObjects(s *survey.Survey) {
	for _, version := range s.Managers.Versions() {
		if use := s.Managers[version]; p.crd.Version(version) == nil {
			p.report(Error, "managed-fields",
				fmt.Sprintf("the managedFields of %s name %s, which is removed, for %s",
					use.Tally, version, strings.Join(use.Names, ", ")),
				"server-side apply fails on those objects", "webhook migrate "+p.crd.Name)
		}
	}
	for _, version := range s.Kept.Versions() {
		use := s.Kept[version]
		message := fmt.Sprintf("values of %s are in the annotations of %s: %s",
			version, use.Tally, strings.Join(use.Names, ", "))
		if p.crd.Version(version) == nil {
			p.report(Note, "kept-values", message, "that version is removed, so no client sees those values",
				"copy out what you need, and remove the "+kept.Prefix+version+".* annotations")
		} else {
			p.report(Note, "kept-values", message,
				"a client that drops annotations erases those values, and without "+version+" no client sees them",
				"move them to fields of "+p.crd.Storage().Name+" before you remove "+version)
		}
	}
	if s.Crowded.Objects > 0 {
		p.report(Warning, "annotation-limit",
			fmt.Sprintf("the annotations of %s are near the limit of 256 KiB", s.Crowded),
			"writes that pass it are refused, and a converter that adds annotations can fail every list",
			"make the largest smaller; kubectl apply --server-side needs no last-applied-configuration")
	}
}

// Package ferryconvert serves Ferry's conversion webhook alone, inside another program. It builds about half as many
// packages as the package ferry, and none of the generic API server or of a Kubernetes client.
//
// Without /mutate and /validate, some of the laws of conversion don't hold. docs/library.md lists what is given up.
package ferryconvert

import (
	"cmp"
	"errors"
	"io/fs"
	"log/slog"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/config/manifest"
	"github.com/crdferry/ferry/internal/serve/front"
)

// Options configure Load. All may be left out.
type Options struct {
	// Funcs are the codecs that rules name with func.
	Funcs []convert.Func
	// Metrics is where the metrics are registered, such as controller-runtime's metrics.Registry.
	// Without it, none are shown. Handlers that share a registry add to the same metrics.
	Metrics prometheus.Registerer
	// MaxInFlightBytes bounds the memory of all requests under way. The default is half of GOMEMLIMIT, or without that
	// 2 GiB. Less than zero is no bound.
	MaxInFlightBytes int64
	// Log is slog's default unless given.
	Log *slog.Logger
}

// Load compiles the CRDs and Conversions in all YAML and JSON files of fsys. Its error names each mistake, with file
// and line. A Policy or a Protection is an error too, as nothing would enforce it, and so is the lack of a Conversion.
//
// The handler answers the POST of a ConversionReview at any path, and is safe for concurrent use.
// It runs nothing between requests, so there is nothing to stop.
func Load(fsys fs.FS, options Options) (http.Handler, error) {
	log := cmp.Or(options.Log, slog.Default())
	snapshot, err := config.CompileFS(fsys, options.Funcs, log)
	if err != nil {
		return nil, err
	}
	if len(snapshot.Outcomes) == 0 {
		return nil, errors.New("the files hold CRDs, but no Conversion: check the path that is embedded")
	}
	if findings := unenforced(snapshot); findings != nil {
		return nil, findings
	}
	registerer := cmp.Or[prometheus.Registerer](options.Metrics, prometheus.NewRegistry())
	f := front.New(front.LimitOrDefault(options.MaxInFlightBytes), registerer, log)
	reviewer := f.Reviewer(snapshot.Converters()...)
	mux := http.NewServeMux()
	mux.Handle("POST /", f.Converting(front.Conversion{
		MaxBytes: front.DefaultMaxConversionBytes,
		Reviewer: func(*http.Request) (*convert.Reviewer, error) { return reviewer, nil },
	}))
	return mux, nil
}

func unenforced(snapshot *config.Snapshot) (findings manifest.Findings) {
	for key, outcome := range snapshot.Outcomes {
		if key.Kind != "Conversion" {
			findings = append(findings, outcome.Source.Finding(nil,
				"the "+key.Kind+" "+key.Name+" needs admission, and ferryconvert only converts",
				"use ferry.Load, or leave the document out of these files"))
		}
	}
	findings.Sort()
	return findings
}

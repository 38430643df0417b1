// Package manifests holds Ferry's Helm chart, beside a kustomize base that is made from it.
package manifests

import "embed"

// Chart has the chart in its folder "chart".
//
//go:embed all:chart
var Chart embed.FS

// This program serves the OpenTelemetry operator's own conversion of OpenTelemetryCollectors.
package main

import (
	"context"
	"net/http"

	"github.com/open-telemetry/opentelemetry-operator/apis/v1alpha1"
	"github.com/open-telemetry/opentelemetry-operator/apis/v1beta1"
	"github.com/open-telemetry/opentelemetry-operator/internal/webhook"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/conversion"

	"github.com/crdferry/ferry/tests/oracles/serve"
)

type (
	older = v1alpha1.OpenTelemetryCollector
	newer = v1beta1.OpenTelemetryCollector
)

func main() { serve.Main(routes) }

func routes() (*http.ServeMux, error) {
	return serve.Routes(runtime.NewSchemeBuilder(v1alpha1.AddToScheme, v1beta1.AddToScheme), serve.Converters{
		{Group: "opentelemetry.io", Kind: "OpenTelemetryCollector"}: conversion.NewHubSpokeConverter(
			&newer{}, conversion.NewSpokeConverter(&older{}, down, up)),
	})
}

func up(_ context.Context, from *older, to *newer) error { return webhook.OtelColConvertTo(from, to) }

func down(_ context.Context, from *newer, to *older) error {
	return webhook.OtelColConvertFrom(to, from)
}

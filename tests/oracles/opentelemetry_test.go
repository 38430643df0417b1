package oracles

import (
	"cmp"
	"slices"

	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/yaml/yamltext"
	"github.com/crdferry/ferry/schemas"
)

const wholeConfig = `# A comment, and keys that aren't sorted.
receivers:
  otlp:
    protocols:
      grpc: {endpoint: "0.0.0.0:4317"}
      http:
processors:
  batch: {timeout: 10s, send_batch_size: 1000}
  probabilistic_sampler: {sampling_percentage: 0.5}
exporters:
  otlp/first: &exporter
    endpoint: ${env:BACKEND}
    tls: {insecure: true}
  otlp/second: *exporter
extensions:
  health_check: {}
service:
  extensions: [health_check]
  telemetry: {logs: {level: debug}}
  pipelines:
    traces: {receivers: [otlp], processors: [batch], exporters: [otlp/first, otlp/second]}
`

var configTexts = []string{
	wholeConfig, wholeConfig, wholeConfig,
	`{"receivers": {"otlp": {}}, "exporters": {"debug": {}}, "service": {"pipelines": {}}}`,
	"exporters: {debug: {country: NO, verbose: yes, version: '1.10', text: \"two\\nlines\"}}",
	// partial
	"receivers: {otlp: {}}", "service: {pipelines: {logs: {receivers: [otlp]}}}", "receivers:\nexporters:\n",
	wholeConfig + "undeclared: 1\n",
	// empty
	"", "# nothing\n", "{}",
	// not what upstream's types can read
	"receivers: [unclosed", "plain text", "receivers: {otlp: {a: 1}}\nservice: 5",
}

var openTelemetryHints = []hint{
	{at: ".spec.config", fits: ofType(schemas.String), draw: func(m *maker, _ site) any {
		return pick(m, configTexts...)
	}},
	{at: ".spec.config.{receivers,exporters,processors,connectors,extensions,service.telemetry}", draw: oneOf(
		`[{}, {debug: {}}, {otlp: {protocols: {grpc: null, http: {endpoint: "0.0.0.0:4318"}}}},
  {a/b: {ratio: 0.5, size: 1000000, enabled: false, list: [1, two], texts: ["yes", "010", "1e3", "", "a\nb"]}}]`)},
	{at: ".spec.config.service.pipelines", draw: oneOf(`[{}, {traces: {receivers: [otlp], exporters: [debug]}},
  {logs: {receivers: [a], processors: [b], exporters: []}, metrics/2: {receivers: [a], exporters: [c, d]}}]`)},
	{at: "**.{interval,timeout}", fits: ofType(schemas.String), draw: durations},
	// Most objects are invalid without these: the schema's CEL reads mode, and Go writes an empty upgradeStrategy.
	{at: ".spec", draw: func(_ *maker, s site) any {
		spec := s.value.(object)
		spec["mode"] = cmp.Or(spec["mode"], any("deployment"))
		spec["upgradeStrategy"] = cmp.Or(spec["upgradeStrategy"], any("automatic"))
		return spec
	}},
	{at: "**.filterStrategy", draw: func(m *maker, s site) any { return pick(m, "relabel-config", s.value) }},
}

const otherLayout = "Upstream lays out the text of `config` in another way. Once parsed, it is the same."

var openTelemetryExcuses = []*excuse{
	{direction: down, at: "spec.config", when: sameYAML, reason: otherLayout},
	{check: takeOver, direction: up, at: "spec.config", when: sameYAML, reason: otherLayout},
	{
		direction: down, at: "spec.config", when: sameYAMLButUndeclared,
		reason: "Going down, upstream leaves the keys that its Go types lack out of the text of `config`.",
	},
	{
		direction: up, at: "spec.config", when: emptiedForItsService,
		reason: "Upstream empties the whole of `config` if one part of the text has the wrong type.",
	},
	{at: "spec.serviceName", when: dropped, reason: "Upstream drops `serviceName`, which both versions have."},
	{
		at: "spec.targetAllocator.filterStrategy", when: dropped,
		reason: "Upstream drops any `filterStrategy` but `relabel-config`.",
	},
	respeltDurations("**.scrapeInterval"),
	respeltQuantities("**"),
	zeroDivisors(),
	respeltTimes(),
	undeclaredFields(),
	unreadableValues(),
}

// emptiedForItsService holds if upstream's config is empty, and the service in the input's text is no object.
func emptiedForItsService(d difference) bool {
	service := parsedYAML(valueAt(d.input, d.place[:2]))["service"]
	_, isObject := service.(object)
	return service != nil && !isObject && isEmpty(valueAt(d.wantedObject, d.place[:2]))
}

// parsedYAML is nil for anything but the text of an object.
func parsedYAML(value any) object {
	text, _ := value.(string)
	parsed, _ := rawjson.DecodeResource(yamltext.Core([]byte(text), nil))
	return parsed
}

// differencesOnceParsed takes an absent text for an empty one. It returns d itself if a side doesn't parse.
func differencesOnceParsed(d difference) []difference {
	want, got := parsedYAML(d.want), parsedYAML(cmp.Or(d.got, any("{}")))
	if want == nil || got == nil {
		return []difference{d}
	}
	return differences(want, got)
}

func sameYAML(d difference) bool { return len(differencesOnceParsed(d)) == 0 }

func sameYAMLButUndeclared(d difference) bool {
	return !slices.ContainsFunc(differencesOnceParsed(d), func(inner difference) bool {
		return !upstreamLacks(inner) || slices.Contains(configSections, inner.place[0])
	})
}

var configSections = []string{"receivers", "exporters", "processors", "connectors", "extensions", "service"}

package server

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/crdferry/ferry/convert"
)

type metrics struct {
	registry           *prometheus.Registry
	requests           *prometheus.CounterVec
	duration           *prometheus.HistogramVec
	problems           *prometheus.GaugeVec
	protections        *prometheus.CounterVec
	conversionFailures prometheus.Counter

	objects, kept, restored, leftOut, dropped *prometheus.CounterVec
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	return &metrics{
		registry: registry,
		requests: counter("ferry_requests_total", "Webhook requests, by route and HTTP status.", "route", "code"),
		duration: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "ferry_request_duration_seconds", Help: "Time to answer a webhook request.", Buckets: prometheus.ExponentialBuckets(16e-6, 4, 11),
		}, []string{"route"}),
		problems: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "ferry_config_problems", Help: "Errors in the documents, and drift between them and the cluster's CRDs.",
		}, []string{"kind"}),
		protections:        counter("ferry_protection_decisions_total", "Requests that protection objected to, or that an annotation let through.", "guard", "outcome"),
		conversionFailures: counter("ferry_conversion_failures_total", "Reviews that failed for an unknown kind or version.").WithLabelValues(),

		objects:  counter("ferry_conversion_objects_total", "Objects converted.", "crd"),
		kept:     counter("ferry_conversion_values_kept_total", "Values put in annotations.", "crd"),
		restored: counter("ferry_conversion_values_restored_total", "Values taken from annotations.", "crd"),
		leftOut:  counter("ferry_conversion_values_left_out_total", "Values that a rule couldn't express, and left out of the target.", "crd"),
		dropped:  counter("ferry_conversion_values_dropped_total", "Kept values given up: their list item couldn't be told, or there was no room.", "crd"),
	}
}

// The observers look their series up once, as that costs more than counting.

func (m *metrics) requestObserver(route string) func(int, time.Duration) {
	answered, duration := m.requests.WithLabelValues(route, "200"), m.duration.WithLabelValues(route)
	return func(status int, took time.Duration) {
		duration.Observe(took.Seconds())
		if status == http.StatusOK {
			answered.Inc()
		} else {
			m.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
		}
	}
}

func (m *metrics) observer(converters []*convert.Converter) convert.Observer {
	counters := map[*convert.Converter][]prometheus.Counter{}
	for _, c := range converters {
		for _, vector := range []*prometheus.CounterVec{m.objects, m.kept, m.restored, m.leftOut, m.dropped} {
			counters[c] = append(counters[c], vector.WithLabelValues(c.CRD().Name))
		}
	}
	return func(c *convert.Converter, report convert.Report) {
		for i, n := range [...]int{1, report.Kept, report.Restored, report.LeftOut, report.Dropped} {
			if n > 0 {
				counters[c][i].Add(float64(n))
			}
		}
	}
}

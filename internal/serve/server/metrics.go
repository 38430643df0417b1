package server

import (
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/crdferry/ferry/convert"
)

type metrics struct {
	registry       *prometheus.Registry
	requests       *prometheus.CounterVec
	problems       *prometheus.GaugeVec
	protections    *prometheus.CounterVec
	reviews        *prometheus.CounterVec
	reviewDuration *prometheus.HistogramVec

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
		problems: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "ferry_config_problems", Help: "Errors in the documents, and drift between them and the cluster's CRDs.",
		}, []string{"kind"}),
		protections: counter("ferry_protection_decisions_total", "Requests that protection objected to, or that an annotation let through.", "guard", "outcome"),
		reviews:     counter("ferry_reviews_total", "Reviews answered, by what became of them.", "route", "crd", "version", "outcome"),
		reviewDuration: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "ferry_review_duration_seconds", Help: "Time to read and answer a review.", Buckets: prometheus.ExponentialBuckets(16e-6, 4, 11),
		}, []string{"route", "crd", "version"}),

		objects:  counter("ferry_conversion_objects_total", "Objects converted.", "crd"),
		kept:     counter("ferry_conversion_values_kept_total", "Values put in annotations.", "crd"),
		restored: counter("ferry_conversion_values_restored_total", "Values taken from annotations.", "crd"),
		leftOut:  counter("ferry_conversion_values_left_out_total", "Values that a rule couldn't express, and left out of the target.", "crd"),
		dropped:  counter("ferry_conversion_values_dropped_total", "Kept values given up: their list item couldn't be told, or there was no room.", "crd"),
	}
}

// The observers look their series up once, as that costs more than counting.

func (m *metrics) requestObserver(route string) func(int, outcome, time.Duration) {
	type series struct {
		count    prometheus.Counter
		duration prometheus.Observer
	}
	var mutex sync.Mutex
	answered, known := m.requests.WithLabelValues(route, "200"), map[outcome]series{}
	return func(status int, o outcome, took time.Duration) {
		if status != http.StatusOK {
			m.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
			return
		}
		mutex.Lock()
		s, found := known[o]
		if !found {
			s = series{m.reviews.WithLabelValues(route, o.crd, o.version, o.name), m.reviewDuration.WithLabelValues(route, o.crd, o.version)}
			known[o] = s
		}
		mutex.Unlock()
		answered.Inc()
		s.count.Inc()
		s.duration.Observe(took.Seconds())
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

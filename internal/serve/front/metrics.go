package front

import (
	"errors"
	"log/slog"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/crdferry/ferry/convert"
)

// Registry makes metrics. One that is registered already is shared, so that a process may hold several Ferries.
type Registry struct {
	Registerer prometheus.Registerer
	Log        *slog.Logger
}

// Counter returns the counters of a name.
func (r Registry) Counter(name, help string, labels ...string) *prometheus.CounterVec {
	return register(r, prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels))
}

// Gauge returns the gauges of a name.
func (r Registry) Gauge(name, help string, labels ...string) *prometheus.GaugeVec {
	return register(r, prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels))
}

func register[C prometheus.Collector](r Registry, collector C) C {
	err := r.Registerer.Register(collector)
	already, _ := errors.AsType[prometheus.AlreadyRegisteredError](err)
	if shared, alike := already.ExistingCollector.(C); alike {
		return shared
	}
	if err != nil {
		r.Log.Warn("a metric can't be registered, and won't be shown", "error", err.Error())
	}
	return collector
}

type metrics struct {
	requests, reviews *prometheus.CounterVec
	reviewDuration    *prometheus.HistogramVec

	objects, kept, restored, leftOut, dropped *prometheus.CounterVec
}

func newMetrics(r Registry) *metrics {
	return &metrics{
		requests: r.Counter("ferry_requests_total", "Webhook requests, by route and HTTP status.", "route", "code"),
		reviews: r.Counter("ferry_reviews_total", "Reviews answered, by what became of them.",
			"route", "crd", "version", "outcome"),
		reviewDuration: register(r, prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "ferry_review_duration_seconds",
			Help:    "Time to read and answer a review.",
			Buckets: prometheus.ExponentialBuckets(16e-6, 4, 11),
		}, []string{"route", "crd", "version"})),

		objects:  r.Counter("ferry_conversion_objects_total", "Objects converted.", "crd"),
		kept:     r.Counter("ferry_conversion_values_kept_total", "Values put in annotations.", "crd"),
		restored: r.Counter("ferry_conversion_values_restored_total", "Values taken from annotations.", "crd"),
		leftOut: r.Counter("ferry_conversion_values_left_out_total",
			"Values that a rule couldn't express, and left out of the target.", "crd"),
		dropped: r.Counter("ferry_conversion_values_dropped_total",
			"Kept values given up: their list item couldn't be told, or there was no room.", "crd"),
	}
}

// The observers look their series up once, as that costs more than counting.

func (m *metrics) requestObserver(route string) func(int, Outcome, time.Duration) {
	type series struct {
		count    prometheus.Counter
		duration prometheus.Observer
	}
	var mutex sync.Mutex
	answered, known := m.requests.WithLabelValues(route, "200"), map[Outcome]series{}
	return func(status int, o Outcome, took time.Duration) {
		if status != http.StatusOK {
			m.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
			return
		}
		mutex.Lock()
		s, found := known[o]
		if !found {
			s = series{
				m.reviews.WithLabelValues(route, o.CRD, o.Version, o.Name),
				m.reviewDuration.WithLabelValues(route, o.CRD, o.Version),
			}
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

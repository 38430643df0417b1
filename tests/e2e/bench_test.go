package e2e

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
)

// alternate times two calls in turn, each going first half of the time, and returns their times in ms.
func alternate(b *testing.B, n int, calls [2]func(i int) error) (times [2][]float64) {
	for i := range n {
		for _, side := range [2]int{i % 2, 1 - i%2} {
			start := time.Now()
			check(b, calls[side](i))
			times[side] = append(times[side], time.Since(start).Seconds()*1000)
		}
	}
	return times
}

func report(b *testing.B, peer, own string, peerTime, ownTime float64) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(peerTime, "ms-"+peer)
	b.ReportMetric(ownTime, "ms-"+own)
	b.ReportMetric(ownTime/peerTime, "ratio")
}

// BenchmarkRefusal compares the median time to refuse a CRD's deletion with 10,000 instances to that with 10.
// The target is 2.
func BenchmarkRefusal(b *testing.B) {
	group := newGroup()
	var refuse [2]func(int) error
	for side, instances := range []int{10, 10_000} {
		r := install(b, simpleCRD(group, fmt.Sprint("n", instances, "s"), "Namespaced"))
		inParallel(b, instances, 16, func(i int) error {
			_, err := r.tryCreate("v1", fmt.Sprint("i", i), `{size: 1}`)
			return err
		})
		refuse[side] = func(int) error {
			return refusal(r.deleteCRD("All"), fmt.Sprintf("has %d instances", instances))
		}
	}
	startFerry(b, protection(allOf(group)))
	eventually(b, func() error { return refuse[0](0) })
	times := alternate(b, 500, refuse)
	median := func(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
	report(b, "with-10", "with-10000", median(times[0]), median(times[1]))
}

// BenchmarkStrictCreates compares the mean time of a create under strict to that behind a webhook that allows
// everything. The mean, so that the creates that renew a window count. The target is 1.1.
func BenchmarkStrictCreates(b *testing.B) {
	group := newGroup()
	peer := install(b, simpleCRD(group, "peers", "Namespaced"))
	strict := install(b, simpleCRD(group, "stricts", "Namespaced"))
	var calls atomic.Int64
	slowWebhook(b, func(*admissionv1.AdmissionRequest) { calls.Add(1) }).register("CREATE", group, "peers")
	strict.ferry = startFerry(b, protection("strict: true, crds: ["+strict.name+"]"))
	strict.awaitArmed()
	check(b, errors.Join(peer.dryCreate(), strict.dryCreate()))

	const creates = 5000
	create := func(r *resource) func(int) error {
		return func(i int) error { _, err := r.tryCreate("v1", fmt.Sprint("i", i), `{size: 1}`); return err }
	}
	times := alternate(b, creates, [2]func(int) error{create(peer), create(strict)})
	if calls.Load() < creates || strict.series(`ferry_requests_total{code="200",route="/validate/strict"}`) < creates {
		b.Fatal("some creates passed a webhook by")
	}
	mean := func(values []float64) (sum float64) {
		for _, v := range values {
			sum += v / float64(len(values))
		}
		return sum
	}
	report(b, "allow-all", "strict", mean(times[0]), mean(times[1]))
}

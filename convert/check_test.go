package convert_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/crdferry/ferry/internal/command/check"
	"github.com/crdferry/ferry/internal/config"
	"github.com/crdferry/ferry/internal/schema/generate"
	"github.com/crdferry/ferry/internal/testing/schematest"
)

// BenchmarkCheck times check on 10,000 ClusterQueues, and the oracle on as many, each from JSON to JSON.
func BenchmarkCheck(b *testing.B) {
	const each = 5000
	documents := must(config.Load([]string{schematest.Corpus(b, "clusterqueue.yaml"), "../examples/clusterqueue"}, nil))
	r := documents.Compile().SortedResources()[0]
	var ofOracle, ofCheck time.Duration
	for b.Loop() {
		for i, from := range r.CRD.Versions {
			o := newOracle(&fixture{crd: r.CRD, doc: r.Conversion}, from.Name, r.CRD.Versions[1-i].Name)
			g := generate.New(1)
			for range each {
				text := must(json.Marshal(g.Object(r.CRD, from)))
				start := time.Now()
				must(json.Marshal(o.convert(decode(text))))
				ofOracle += time.Since(start)
			}
		}
		start := time.Now()
		check.New(r).Generated(1, each)
		ofCheck += time.Since(start)
	}
	b.ReportMetric(ofCheck.Seconds()/float64(b.N), "check-s")
	b.ReportMetric(ofOracle.Seconds()/float64(b.N), "oracle-s")
	b.ReportMetric(ofCheck.Seconds()/ofOracle.Seconds(), "times-the-oracle")
}

// Bench prints how many times as fast as hand-written webhooks Ferry is.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"testing"
	"text/tabwriter"

	"github.com/crdferry/ferry/tests/peers"
)

// rounds alternate between the two, so that a busy moment of the machine falls on both.
const rounds = 7

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run() error {
	ferryHandler, ferryErr := peers.Ferry()
	kueueHandler, kueueErr := peers.Kueue()
	typedHandler, typedErr := peers.Typed()
	if err := errors.Join(ferryErr, kueueErr, typedErr); err != nil {
		return err
	}
	ferry, kueue := peers.NewCaller(ferryHandler, "/convert"), peers.NewCaller(kueueHandler, "/convert")
	cases, casesErr := peers.Cases(ferry)
	writes, writesErr := peers.Writes(ferry)
	if err := errors.Join(casesErr, writesErr); err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "One ClusterQueue a review\tbytes\tpeer\tFerry\tallocations\tratio\trange\ttarget")
	for _, c := range cases {
		if _, err := kueue.Convert(c.Objects[0], c.To); err != nil {
			return err
		}
		target := 8
		if c.Keeps {
			target = 4
		}
		measure(table, c.Name, len(c.Objects[0]), target, c.Benchmark(kueue), c.Benchmark(ferry))
	}
	for _, w := range writes {
		measure(table, w.Name, len(w.Reviews[0].Mutate), 1, w.Benchmark(typedHandler), w.Benchmark(ferryHandler))
	}
	fmt.Printf("Medians of %d rounds, in the handler; %s, %s/%s, %d cores\n", rounds, runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	return table.Flush()
}

func measure(table io.Writer, name string, bytes, target int, ofPeer, ofFerry func(*testing.B)) {
	fmt.Fprintf(os.Stderr, "measuring %s...\n", name)
	var theirs, ours, ratios []float64
	var peer, own testing.BenchmarkResult
	for range rounds {
		peer, own = testing.Benchmark(ofPeer), testing.Benchmark(ofFerry)
		theirs, ours = append(theirs, microseconds(peer)), append(ours, microseconds(own))
		ratios = append(ratios, microseconds(peer)/microseconds(own))
	}
	fmt.Fprintf(table, "%s\t%d\t%.0f µs\t%.1f µs\t%d / %d\t%.1fx\t%.1f to %.1f\t%dx\n", name, bytes,
		median(theirs), median(ours), peer.AllocsPerOp(), own.AllocsPerOp(), median(ratios), slices.Min(ratios), slices.Max(ratios), target)
}

func microseconds(r testing.BenchmarkResult) float64 { return r.T.Seconds() * 1e6 / float64(r.N) }

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

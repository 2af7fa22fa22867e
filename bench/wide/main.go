// Command wide times every feature through each interface that offers it, on one record, on a usual
// input and on ten times that. It fails if anything grows faster than its input.
//
//	go build ./cmd/threatlinker
//	go run ./bench/wide [-only REGEXP]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"time"
)

// mostGrowth is how much longer ten times the input may take, with room for noise.
const mostGrowth = 15

// A bench is one run, as its flags set it up.
type bench struct {
	binary, data, work string
	only               *regexp.Regexp
	// tooSteep names what grew faster than its input.
	tooSteep []string
}

// A feature is timed on inputs of 1, usual and ten times usual records.
type feature struct {
	name  string
	usual int
	// prepare returns what to time on so many records. What it starts ends with the context.
	prepare func(ctx context.Context, records int) (ways, error)
}

// ways holds a call for each interface, or nil where that does not offer the feature.
type ways struct{ cli, library, http func() error }

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "wide:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	b := &bench{}
	flag.StringVar(&b.binary, "binary", "./threatlinker", "the `program` to measure")
	flag.StringVar(&b.data, "data", "../shared/data", "the `folder` with mirror, reports and train")
	only := flag.String("only", "", "time only the features that match a `regexp`")
	flag.Parse()
	if b.only, err = regexp.Compile(*only); err != nil {
		return err
	}
	if b.work, err = os.MkdirTemp("", "threatlinker-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.work)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	fmt.Println("| Feature | Through | Usual records | One, ms | Usual, ms | Ten times, ms | Growth |\n|---|---|---|---|---|---|---|")
	for _, f := range b.features() {
		if b.only.MatchString(f.name) {
			if err := b.measure(ctx, f); err != nil {
				return fmt.Errorf("%s: %w", f.name, err)
			}
		}
	}
	if len(b.tooSteep) > 0 {
		return fmt.Errorf("these grow faster than their input: %q", b.tooSteep)
	}
	return nil
}

// timings holds milliseconds by interface and size.
type timings [3][3]float64

func isSteep(t [3]float64) bool { return t[2] > mostGrowth*t[1] }

func (b *bench) measure(ctx context.Context, f feature) error {
	times, err := timeAll(ctx, f)
	if err == nil && slices.ContainsFunc(times[:], isSteep) { // a busy moment does not come twice
		times, err = timeAll(ctx, f)
	}
	if err != nil {
		return err
	}
	for way, name := range []string{"CLI", "library", "HTTP"} {
		if t := times[way]; t[1] > 0 {
			fmt.Printf("| %s | %s | %d | %.1f | %.1f | %.0f | %.1f |\n", f.name, name, f.usual, t[0], t[1], t[2], t[2]/t[1])
			if isSteep(t) {
				b.tooSteep = append(b.tooSteep, f.name+" through "+name)
			}
		}
	}
	return nil
}

func timeAll(ctx context.Context, f feature) (times timings, err error) {
	for size, records := range []int{1, f.usual, 10 * f.usual} {
		ctx, cancel := context.WithCancel(ctx)
		w, err := f.prepare(ctx, records)
		for way, call := range []func() error{w.cli, w.library, w.http} {
			if call != nil && err == nil {
				times[way][size], err = fastest(call)
			}
		}
		if cancel(); err != nil {
			return times, errors.Join(fmt.Errorf("on %d records", records), err)
		}
	}
	return times, nil
}

// fastest returns the milliseconds of the best of three calls, or of fewer if they are slow.
func fastest(call func() error) (float64, error) {
	best := time.Hour
	for round, first := 0, time.Now(); round < 3 && time.Since(first) < 500*time.Millisecond; round++ {
		start := time.Now()
		if err := call(); err != nil {
			return 0, err
		}
		best = min(best, time.Since(start))
	}
	return best.Seconds() * 1000, nil
}

package input

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"

	"threatlinker"
)

// A Run reads several inputs as one: each distinct vulnerability once, where it
// first appears, with all its assets. Add the inputs, and then call Link once.
type Run struct {
	opts    Options
	inputs  []runInput
	assets  map[string]bool
	leftOut map[string]int
	// These two are set when reading starts.
	tellsOfAttack func(text string) bool
	idle          func()
}

type runInput struct {
	records iter.Seq2[Record, error]
	// path is empty for what is no file.
	path string
}

// NewRun returns a Run that reads with opts.
func NewRun(opts Options) *Run {
	r := &Run{opts: opts, assets: map[string]bool{}, leftOut: map[string]int{}}
	r.opts.scanned = func(asset string) { r.assets[asset] = true }
	return r
}

// AddFile adds the file at path.
func (r *Run) AddFile(path string) {
	r.inputs = append(r.inputs, runInput{records: ReadFile(path, r.opts), path: path})
}

// AddReader adds a whole document, such as an upload. It may be one description in prose.
func (r *Run) AddReader(name string, in io.Reader) {
	opts := r.opts
	opts.tellsOfAttack = func(text string) bool { return r.tellsOfAttack != nil && r.tellsOfAttack(text) }
	r.inputs = append(r.inputs, runInput{records: Read(name, in, opts)})
}

// AddPipe is AddReader for a stream whose writer may wait for each answer before it sends more.
func (r *Run) AddPipe(name string, in io.Reader) {
	r.AddReader(name, idleReader{in, func() { r.idle() }})
}

// Add adds one vulnerability.
func (r *Run) Add(v threatlinker.Vulnerability) {
	r.AddAll(func(yield func(threatlinker.Vulnerability, error) bool) { yield(v, nil) })
}

// AddAll adds vulnerabilities that need no reading.
func (r *Run) AddAll(vulns iter.Seq2[threatlinker.Vulnerability, error]) {
	r.inputs = append(r.inputs, runInput{records: func(yield func(Record, error) bool) {
		for v, err := range vulns {
			if !yield(Record{Vulnerability: v}, err) {
				return
			}
		}
	}})
}

// likelyLink is the score that shows a text to be about an attack.
const likelyLink = 0.25

// Link yields a result for each distinct vulnerability. It ends after the first
// error. The callbacks of Options are called on another goroutine.
func (r *Run) Link(ctx context.Context, linker *threatlinker.Linker) iter.Seq2[threatlinker.Result, error] {
	return func(yield func(threatlinker.Result, error) bool) {
		r.tellsOfAttack = func(text string) bool {
			result, err := linker.Link(ctx, threatlinker.Vulnerability{Description: text})
			links := slices.Concat(result.CWE, result.Techniques)
			// An error will come again, in its place.
			return err != nil || slices.ContainsFunc(links, func(link threatlinker.Link) bool { return link.Score >= likelyLink })
		}
		var readErr error
		vulns := func(yield func(threatlinker.Vulnerability) bool) { readErr = r.read(ctx, yield) }
		for result, err := range linker.LinkAll(ctx, vulns) {
			if !yield(result, err) || err != nil {
				return
			}
		}
		if readErr != nil {
			yield(threatlinker.Result{}, readErr)
		}
	}
}

// read holds vulnerabilities back while more of their assets may follow. Only the last input can stream, if it
// is no list, and only for as long as no record has had an asset: a large one, or a pipe whose writer waits.
func (r *Run) read(ctx context.Context, yield func(threatlinker.Vulnerability) bool) error {
	held := newMerger()
	defer held.close()
	var flushErr error
	hasAssets, mayStream, streaming := false, false, false
	stream := func() {
		if streaming = mayStream; streaming && flushErr == nil {
			flushErr = held.flush(yield)
		}
	}
	r.idle = stream
	var ahead lookahead
	defer ahead.wait()
	for i, in := range r.inputs {
		mayStream = false
		ahead.path = in.path
		for record, err := range in.records {
			if err = cmp.Or(flushErr, err, ctx.Err()); err != nil {
				return err
			}
			if err := r.hold(held, &record); err != nil {
				return err
			}
			large, lastFeed := held.size > streamAfter, i == len(r.inputs)-1 && !record.listed
			if hasAssets = hasAssets || len(record.Assets) > 0; !hasAssets && lastFeed && record.ownLine && held.size > streamAfter/8 {
				ahead.start()
				hasAssets = large && ahead.wait()
			}
			if mayStream = lastFeed && !hasAssets; streaming || large {
				stream()
			}
		}
	}
	if flushErr != nil {
		return flushErr
	}
	return held.flush(yield)
}

// hold adds a record to those held, or counts it as left out.
func (r *Run) hold(held *merger, record *Record) error {
	if record.Excluded != "" {
		r.leftOut[string(record.Excluded)]++
		return nil
	}
	repeat, err := held.add(record)
	if err != nil {
		return fmt.Errorf("setting records aside: %w", err)
	}
	if repeat && len(record.Assets) == 0 {
		r.leftOut[string(Repeated)]++
	}
	return nil
}

// Assets lists every asset that the reports cover, with findings or without, once Link has ended.
func (r *Run) Assets() []string { return slices.Sorted(maps.Keys(r.assets)) }

// LeftOut counts the entries that gave no result by their Reason, once Link has ended.
func (r *Run) LeftOut() map[string]int { return r.leftOut }

package transformer

import (
	"context"
	"iter"
	"runtime"

	"golang.org/x/sync/errgroup"

	"threatlinker/internal/kernel"
	"threatlinker/internal/nn"
)

// batchTokens is about how many tokens share a pass: enough to make reading
// the weights cheap, and few enough for the rest to stay in the processor's cache.
const batchTokens = 256

// An Input is a text's token ids. In a pair of texts, the last Second of them are of the second type.
type Input struct {
	IDs    []int32
	Second int
}

// Inputs makes an Input of each tokenized text.
func Inputs(texts [][]int32) []Input {
	inputs := make([]Input, len(texts))
	for i, ids := range texts {
		inputs[i].IDs = ids
	}
	return inputs
}

// Batches yields runs of inputs that have about so many tokens, each with its first one's index.
func Batches(inputs []Input, tokens int) iter.Seq2[int, []Input] {
	return func(yield func(int, []Input) bool) {
		for first, next := 0, 0; first < len(inputs); first = next {
			for n := 0; next < len(inputs) && n < tokens; next++ {
				n += len(inputs[next].IDs)
			}
			if !yield(first, inputs[first:next]) {
				return
			}
		}
	}
}

// flatten returns all inputs' ids in one list, and the place of each input's.
func flatten(inputs []Input) (ids []int32, spans []nn.Span) {
	for _, in := range inputs {
		spans = append(spans, nn.Span{First: len(ids), Rows: len(in.IDs)})
		ids = append(ids, in.IDs...)
	}
	return ids, spans
}

// A Pass takes a batch of texts through a network, and keeps its memory for the next batch.
type Pass struct {
	nn.Pass
	// share returns how many workers to use.
	share func() int
	// spans holds the rows of each text that was encoded.
	spans []nn.Span

	hidden, projected, mixed, wide, update nn.Tensor
	// firsts and queries hold a row for each text, where only its first token or its sum matters.
	firsts, queries, logits nn.Tensor
	// These are T5's. Memories holds each decoder layer's keys and values of the encoded texts.
	normed   nn.Tensor
	memories []nn.Tensor
}

// NewPass returns a Pass that uses all cores.
func NewPass() *Pass {
	return &Pass{CPU: kernel.Best(), share: func() int { return runtime.GOMAXPROCS(0) }}
}

// nextLayer comes before each layer.
func (p *Pass) nextLayer(ctx context.Context) error {
	p.Workers = p.share()
	return ctx.Err()
}

// attendSelf fills p.mixed from the keys and values that follow the queries in p.projected.
func (p *Pass) attendSelf(a nn.Attention, queries nn.Part, spans []nn.Span) {
	width := a.Heads * a.Size
	a.Queries = queries
	a.Keys = nn.Part{Tensor: &p.projected, Column: width, Spans: spans}
	a.Values = nn.Part{Tensor: &p.projected, Column: 2 * width, Spans: spans}
	p.Attend(&p.mixed, a)
}

// A Pool holds an idle Pass for each core. Callers beyond that wait, which bounds memory.
type Pool chan *Pass

// NewPool returns a Pool.
func NewPool() Pool {
	pool := make(Pool, runtime.GOMAXPROCS(0))
	for range cap(pool) {
		p := NewPass()
		p.share = func() int { return cap(pool) / (cap(pool) - len(pool)) } // the passes under way share the cores
		pool <- p
	}
	return pool
}

// Run calls fn for a few inputs at a time, on all idle cores. First is the index of the batch's first input.
func (pool Pool) Run(inputs []Input, fn func(p *Pass, first int, batch []Input) error) error {
	var group errgroup.Group
	group.SetLimit(cap(pool))
	for first, batch := range Batches(inputs, batchTokens) {
		group.Go(func() error {
			p := <-pool
			defer func() { pool <- p }()
			return fn(p, first, batch)
		})
	}
	return group.Wait()
}

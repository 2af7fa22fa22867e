// Package transformer runs networks from their Hugging Face files: sentence encoders
// and classifiers of the BERT, RoBERTa and MPNet families, and T5.
package transformer

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"threatlinker/internal/hub"
	"threatlinker/internal/kernel"
	"threatlinker/internal/nn"
)

// An Encoder turns texts into vectors. It is safe for concurrent use.
type Encoder struct {
	pipeline  pipeline
	maxTokens int
	network   *network
	pool      Pool
}

// Load reads an encoder.
func Load(files hub.Files, opts Options) (e *Encoder, err error) {
	e = &Encoder{pool: NewPool()}
	if e.pipeline, err = readPipeline(files); err != nil {
		return nil, err
	}
	if e.network, err = loadNetwork(e.pipeline.network, opts, func(*loader, *config) {}); err != nil {
		return nil, err
	}
	e.maxTokens = int(max(2, min(e.pipeline.MaxTokens, float64(e.network.MaxTokens))))
	return e, nil
}

// Size returns the length of an embedding.
func (e *Encoder) Size() int { return e.network.Hidden }

// Weights returns the network's weights, to which a caller may add layers of its own.
func (e *Encoder) Weights() *nn.Weights { return e.network.Weights }

// Sums returns the sum of each input's final vectors. It lasts until p is used again.
func (e *Encoder) Sums(ctx context.Context, p *Pass, inputs []Input) (*nn.Tensor, error) {
	hidden, err := e.network.forward(ctx, p, inputs, false)
	if err == nil {
		p.Sums(&p.firsts, hidden, p.spans)
	}
	return &p.firsts, err
}

// Fingerprint differs between encoders that give the same tokens different embeddings.
func (e *Encoder) Fingerprint() string {
	n := e.network
	return fmt.Sprintf("%s %08x %s %d %g %s", n.Type, n.Checksum, n.Weights.Precision, n.Heads, n.Epsilon, e.pipeline.pooling)
}

// Tokenize returns the ids of each text. One that is longer than the model's limit loses its end.
func (e *Encoder) Tokenize(texts ...string) [][]int32 {
	ids := make([][]int32, len(texts))
	for i, text := range texts {
		if e.pipeline.Lowercase {
			text = strings.ToLower(text)
		}
		ids[i] = e.network.Tokenizer.Encode(text, e.maxTokens)
	}
	return ids
}

// Embed returns a row of unit length for each tokenized text, and uses all idle cores.
// A text's row does not depend on the other texts. Done, if not nil, is told of each few texts finished.
func (e *Encoder) Embed(ctx context.Context, texts [][]int32, done func(texts int)) (kernel.Matrix, error) {
	embeddings := kernel.Dense(make([]float32, len(texts)*e.Size()), e.Size())
	return embeddings, e.pool.Run(Inputs(texts), func(p *Pass, first int, batch []Input) error {
		hidden, err := e.network.forward(ctx, p, batch, false)
		if err != nil {
			return err
		}
		for i, span := range p.spans {
			if !e.pipeline.pool.pool(embeddings.Row(first+i), hidden.View(span.First, 0, span.Rows, hidden.Cols)) {
				return errors.New("the encoder's result is not a number: its weights are damaged")
			}
		}
		if done != nil {
			done(len(batch))
		}
		return nil
	})
}

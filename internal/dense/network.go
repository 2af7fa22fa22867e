// Package dense is a small network over a text's terms: it adds up a vector for each, and passes the sum through one hidden layer.
package dense

import (
	"encoding/binary"
	"math"
	"slices"

	"threatlinker/internal/kernel"
	"threatlinker/internal/linear"
	"threatlinker/internal/nn"
)

// A Network is the form in which models store it.
type Network struct {
	Width, Outputs int
	// Vectors holds a row for each term, as signed multiples of Step.
	Vectors []byte
	Step    float32
	// Weights holds the parameters of the Layers, as little-endian float32.
	Weights []byte
}

// NewNetwork packs a trained table of vectors, and the parameters of its Layers.
func NewNetwork(vectors kernel.Matrix, outputs int, params []*nn.Param) *Network {
	n := &Network{Width: vectors.Cols, Outputs: outputs, Step: max(slices.Max(vectors.Data), -slices.Min(vectors.Data)) / math.MaxInt8}
	for _, v := range vectors.Data {
		n.Vectors = append(n.Vectors, byte(int8(math.Round(float64(v/n.Step)))))
	}
	for _, p := range params {
		n.Weights, _ = binary.Append(n.Weights, binary.LittleEndian, p.Data) // floats always encode
	}
	return n
}

// Fits reports whether the network is whole, and has so many terms and outputs.
func (n *Network) Fits(terms, outputs int) bool {
	return n.Width > 0 && n.Width <= len(n.Vectors) && len(n.Vectors) == terms*n.Width && n.Outputs == outputs && len(n.Weights) == 4*weightCount(n.Width, outputs)
}

// A Runner runs a Network. It is safe for concurrent use.
type Runner struct {
	*Network
	layers *Layers
}

// NewRunner readies the network for this processor.
func (n *Network) NewRunner() *Runner {
	cpu, rest := kernel.Best(), n.Weights
	next := func(shape ...int) *nn.Param {
		p := nn.NewParam(nil, shape...)
		read, _ := binary.Decode(rest, binary.LittleEndian, p.Data) // Fits has checked the length
		rest = rest[read:]
		return p
	}
	return &Runner{n, NewLayers(&nn.Weights{CPU: cpu, Precision: cpu.Fastest(false)}, n.Width, n.Outputs, next)}
}

// Run sets the pass's Outputs to a row for each text. A row does not depend on the others.
func (r *Runner) Run(p *Pass, texts [][]linear.Feature) {
	p.CPU = kernel.Best()
	p.Sums.Resize(len(texts), r.Width)
	for i, features := range texts {
		p.CPU.SumBytes(p.Sums.Row(i), r.Vectors, r.Step, features)
	}
	r.layers.Run(p)
}

// Prefetch starts to bring a text's vectors from memory.
func (n *Network) Prefetch(features []linear.Feature) {
	for _, f := range features {
		kernel.Prefetch(n.Vectors[int(f.Row)*n.Width:][:n.Width])
	}
}

// Package nn holds the steps that transformer networks are made of. A network is written once, as
// calls on a Pass. In training the Pass also records them, and takes the gradients back through them.
package nn

import (
	"runtime"

	"threatlinker/internal/kernel"
)

// A Param is an array of weights: one or more of a checkpoint's tensors, one after another.
type Param struct {
	Names []string
	// Shape is that of each tensor.
	Shape []int
	// Grad is nil unless the network is trainable.
	Data, Grad []float32

	decays bool
	// used marks the rows of a table that have ever had a gradient. The optimizer passes over the rest.
	used []bool
}

// NewParam returns a Param that is in no checkpoint. Without data, it holds zeros.
func NewParam(data []float32, shape ...int) *Param {
	if data == nil {
		size := 1
		for _, n := range shape {
			size *= n
		}
		data = make([]float32, size)
	}
	return &Param{Names: []string{""}, Shape: shape, Data: data}
}

func (p *Param) cols() int { return p.Shape[len(p.Shape)-1] }

func (p *Param) rowOf(data []float32, i int) []float32 { return data[i*p.cols():][:p.cols()] }

// Weights makes a network's layers, and lists their parameters if it is trainable.
type Weights struct {
	CPU       *kernel.CPU
	Precision kernel.Precision
	Trainable bool
	Params    []*Param

	// derived holds what must be computed anew when the parameters change.
	derived    []func()
	transposed kernel.Matrix
}

func (w *Weights) add(p *Param) *Param {
	if w.Trainable && p != nil {
		p.Grad = make([]float32, len(p.Data))
		w.Params = append(w.Params, p)
	}
	return p
}

func (w *Weights) derive(fn func()) {
	fn()
	if w.Trainable {
		w.derived = append(w.derived, fn)
	}
}

// Refresh must follow any change of the parameters.
func (w *Weights) Refresh() {
	for _, fn := range w.derived {
		fn()
	}
}

// A Table has a row for each token, position or the like.
type Table struct{ *Param }

// Table makes a table of a matrix.
func (w *Weights) Table(p *Param) Table {
	if w.Trainable {
		p.used = make([]bool, p.Shape[0])
	}
	return Table{w.add(p)}
}

// gradRow returns the gradient of a row, to add to.
func (t Table) gradRow(id int32) []float32 {
	t.used[id] = true
	return t.rowOf(t.Grad, int(id))
}

// A Norm is a layer normalization. T5's has no bias, and leaves the mean as it is.
type Norm struct {
	gain, bias *Param
	epsilon    float32
}

// Norm makes a normalization. Bias may be nil.
func (w *Weights) Norm(gain, bias *Param, epsilon float32) Norm {
	return Norm{w.add(gain), w.add(bias), epsilon}
}

// A Linear is a linear layer.
type Linear struct {
	weight, bias      *Param
	forward, backward *kernel.Weights
}

// Linear makes a layer of a matrix with a row for each output. Bias may be nil.
// A network that is not trainable keeps only a packed copy of the two.
func (w *Weights) Linear(weight, bias *Param) *Linear {
	l := &Linear{forward: w.CPU.NewWeights(w.Precision)}
	if w.Trainable {
		weight.decays = true
		l.weight, l.bias, l.backward = w.add(weight), w.add(bias), w.CPU.NewWeights(w.Precision)
	}
	var biases []float32
	if bias != nil {
		biases = bias.Data
	}
	w.derive(func() {
		m, workers := kernel.Dense(weight.Data, weight.cols()), runtime.GOMAXPROCS(0)
		l.forward.Pack(m, biases, workers)
		if w.Trainable {
			w.CPU.Transpose(&w.transposed, m, workers)
			l.backward.Pack(w.transposed.View(0, 0, m.Cols, m.Rows), nil, workers)
		}
	})
	return l
}

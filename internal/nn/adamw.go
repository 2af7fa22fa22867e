package nn

import (
	"errors"
	"math"
	"runtime"
	"slices"

	"threatlinker/internal/kernel"
)

// These are PyTorch's defaults for AdamW, and Hugging Face's limit on a gradient's length.
const (
	beta1, beta2 = 0.9, 0.999
	epsilon      = 1e-8
	weightDecay  = 0.01
	maxGradient  = 1
)

// AdamW updates a network's parameters. Only linear layers' matrices decay.
type AdamW struct {
	weights      *Weights
	mean, square [][]float32
	// rates holds the factor on the learning rate for each tensor of each parameter.
	rates [][]float64
}

// NewAdamW returns an optimizer. If relative is set, a tensor's learning rate is multiplied by its
// root mean square. T5 was trained that way, and its weights differ in size by a factor of 500.
func NewAdamW(w *Weights, relative bool) *AdamW {
	o := &AdamW{weights: w}
	for _, p := range w.Params {
		rates := slices.Repeat([]float64{1}, len(p.Names))
		if size := len(p.Data) / len(p.Names); relative {
			for i := range rates {
				rates[i] = max(1e-3, math.Sqrt(w.squares(p.Data[i*size:][:size])/float64(size)))
			}
		}
		o.rates = append(o.rates, rates)
		o.mean, o.square = append(o.mean, make([]float32, len(p.Data))), append(o.square, make([]float32, len(p.Data)))
	}
	return o
}

// squares returns the sum of squares, in pieces that float32 can add up.
func (w *Weights) squares(x []float32) (sum float64) {
	for piece := range slices.Chunk(x, 4096) {
		sum += float64(w.CPU.Dot(piece, piece))
	}
	return sum
}

// State returns all arrays that training changes. Call Restored after writing to them.
func (o *AdamW) State() [][]float32 {
	var state [][]float32
	for i, p := range o.weights.Params {
		state = append(state, p.Data, o.mean[i], o.square[i])
	}
	return state
}

// Restored takes up the State.
func (o *AdamW) Restored() {
	for i, p := range o.weights.Params {
		for row := range p.used {
			p.used[row] = p.rowOf(o.square[i], row)[0] != 0
		}
	}
	o.weights.Refresh()
}

// Step makes the n-th update, counting from 1, and clears the gradients.
func (o *AdamW) Step(n int, rate float64) error {
	w, squares := o.weights, 0.0
	for _, p := range w.Params {
		p.eachUsedRow(1, func(row int) { squares += w.squares(p.rowOf(p.Grad, row)) })
	}
	if math.IsNaN(squares) || math.IsInf(squares, 0) {
		return errors.New("the gradient is not a number; the learning rate is too high, or the weights are damaged")
	}
	correction := math.Sqrt(1 - math.Pow(beta2, float64(n)))
	corrected := rate * correction / (1 - math.Pow(beta1, float64(n)))
	common := kernel.AdamStep{
		GradScale: float32(min(1, maxGradient/(math.Sqrt(squares)+1e-6))),
		Beta1:     beta1, Beta2: beta2, Epsilon: float32(epsilon * correction), Keep: 1,
	}
	for i, p := range w.Params {
		rows := len(p.Data) / p.cols() / len(p.Names) // of each tensor
		p.eachUsedRow(runtime.GOMAXPROCS(0), func(row int) {
			step := common
			if step.Rate = float32(corrected * o.rates[i][row/rows]); p.decays {
				step.Keep -= float32(rate * weightDecay)
			}
			w.CPU.Adam(p.rowOf(p.Data, row), p.rowOf(p.Grad, row), p.rowOf(o.mean[i], row), p.rowOf(o.square[i], row), step)
		})
	}
	w.Refresh()
	return nil
}

func (p *Param) eachUsedRow(workers int, fn func(row int)) {
	kernel.Parallel(len(p.Data)/p.cols(), workers, func(from, to int) {
		for row := from; row < to; row++ {
			if p.used == nil || p.used[row] {
				fn(row)
			}
		}
	})
}

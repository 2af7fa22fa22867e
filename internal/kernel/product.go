package kernel

import (
	"fmt"
	"math"
	"sync"
)

// Weights is the right side of a product, packed into panels that the kernels read
// from start to end. Once packed, it is safe for concurrent use.
type Weights struct {
	cpu             *CPU
	precision       Precision
	inputs, outputs int
	depth           int // the inputs' number of lanes
	lanes           []uint32
}

// NewWeights returns empty weights. Packing again reuses their memory.
func (c *CPU) NewWeights(p Precision) *Weights { return &Weights{cpu: c, precision: p} }

// Like returns empty weights of the same precision.
func (w *Weights) Like() *Weights { return w.cpu.NewWeights(w.precision) }

// Outputs returns the number of columns in a product.
func (w *Weights) Outputs() int { return w.outputs }

func (w *Weights) shape(inputs, outputs int) {
	w.inputs, w.outputs, w.depth = inputs, outputs, w.precision.lanes(inputs)
	w.lanes = resize(w.lanes, w.cpu.Padded(outputs)*(w.depth+panelTrailer))
}

// panel returns the panel that starts at an output.
func (w *Weights) panel(output int) []uint32 {
	height := w.depth + panelTrailer
	return w.lanes[output*height:][:w.cpu.tileCols*height]
}

// Pack makes Apply compute x·mᵀ + bias: m has a row for each output, as in PyTorch. Bias may be nil.
func (w *Weights) Pack(m Matrix, bias []float32, workers int) {
	w.shape(m.Cols, m.Rows)
	cols := w.cpu.tileCols
	Parallel(divideUp(m.Rows, cols), workers, func(from, to int) {
		q := quantizer{CPU: w.cpu, precision: w.precision}
		var quantized Matrix // its lanes are moved as if they were float32
		for first := from * cols; first < to*cols; first += cols {
			panel, rows := Dense(cast[float32](w.panel(first)), cols), m.View(first, 0, min(cols, m.Rows-first), m.Cols)
			clear(panel.Data[w.depth*cols:])
			if bias != nil {
				copy(panel.Row(w.depth), bias[first:])
			}
			if w.precision != Float32 {
				quantized.Resize(rows.Rows, w.depth)
				for i := range rows.Rows {
					panel.Row(w.depth + 1)[i], panel.Row(w.depth + 2)[i] = q.weights(cast[uint32](quantized.Row(i)), rows.Row(i))
				}
				rows = quantized
			}
			w.cpu.transposeBlock(panel.View(0, 0, w.depth, cols), rows)
		}
	})
}

// PackTransposed makes Apply compute x·m: m has a column for each output. It takes only Float32.
func (w *Weights) PackTransposed(m Matrix) {
	if w.precision != Float32 {
		panic("kernel: PackTransposed needs Float32")
	}
	w.shape(m.Rows, m.Cols)
	clear(w.lanes)
	cols := w.cpu.tileCols
	for first := 0; first < m.Cols; first += cols {
		panel := cast[float32](w.panel(first))
		for k := range m.Rows {
			copy(panel[k*cols:][:cols], m.Row(k)[first:])
		}
	}
}

// Scratch is memory that Apply reuses from call to call. The zero value is ready.
type Scratch struct {
	lanes []uint32
}

// Apply stores the product of x and the weights in dst, on up to workers goroutines.
// Dst may be as wide as CPU.Padded allows, and then ends in zeros. A row's result
// does not depend on the other rows, nor on the number of workers.
func (w *Weights) Apply(dst, x Matrix, scratch *Scratch, workers int) {
	if x.Cols != w.inputs || dst.Rows != x.Rows || dst.Cols < w.outputs || dst.Cols > w.cpu.Padded(w.outputs) {
		panic(fmt.Sprintf("kernel: %dx%d times %dx%d is not %dx%d", x.Rows, x.Cols, w.inputs, w.outputs, dst.Rows, dst.Cols))
	}
	if dst.Rows == 0 || dst.Cols == 0 {
		return
	}
	_, _ = dst.Row(dst.Rows-1), x.Row(x.Rows-1) // the assembly checks no bounds

	a := operand{cast[uint32](x.Data), x.Stride}
	if w.precision != Float32 {
		a = w.quantize(x, scratch, workers)
	}
	cols := w.cpu.tileCols
	Parallel(divideUp(dst.Cols, cols), workers, func(from, to int) {
		for first := from * cols; first < to*cols; first += cols {
			w.applyPanel(dst.View(0, first, dst.Rows, min(cols, dst.Cols-first)), a, w.panel(first))
		}
	})
}

// An operand is the left side of a product, as the kernels read it.
type operand struct {
	lanes  []uint32
	stride int
}

func (w *Weights) quantize(x Matrix, scratch *Scratch, workers int) operand {
	stride := strideFor(w.depth + rowTrailer)
	scratch.lanes = resize(scratch.lanes, x.Rows*stride)
	Parallel(x.Rows, workers, func(from, to int) {
		q := quantizer{CPU: w.cpu, precision: w.precision}
		for i := from; i < to; i++ {
			lanes := scratch.lanes[i*stride:]
			step, zero := q.row(lanes, x.Row(i))
			lanes[w.depth], lanes[w.depth+1] = math.Float32bits(step), math.Float32bits(zero)
		}
	})
	return operand{scratch.lanes, stride}
}

// edges holds room for a product's last panel, where that is too narrow for a tile.
var edges = sync.Pool{New: func() any { return new(Matrix) }}

func (w *Weights) applyPanel(dst Matrix, a operand, panel []uint32) {
	tile, rows, cols := w.cpu.tiles[w.precision], w.cpu.tileRows, w.cpu.tileCols
	if dst.Cols < cols {
		whole := edges.Get().(*Matrix)
		defer edges.Put(whole)
		whole.Resize(dst.Rows, cols)
		w.applyPanel(*whole, a, panel)
		for i := range dst.Rows {
			copy(dst.Row(i), whole.Row(i))
		}
		return
	}
	if dst.Rows < rows {
		// With strides of zero, all of a tile's rows are the same one.
		for i := range dst.Rows {
			tile(dst.Row(i), 0, a.lanes[i*a.stride:], 0, panel, w.depth, 0)
		}
		return
	}
	for n := range divideUp(dst.Rows, rows) {
		i := min(n*rows, dst.Rows-rows)              // the last tile overlaps the one before
		ahead := len(panel) + min(n, 3)*len(panel)/4 // the first four fetch the next panel
		tile(dst.Data[i*dst.Stride:], dst.Stride, a.lanes[i*a.stride:], a.stride, panel, w.depth, ahead)
	}
}

// Parallel splits the numbers below n into a range for each of up to workers goroutines, and waits for them.
func Parallel(n, workers int, fn func(from, to int)) {
	workers = min(workers, n)
	if workers <= 1 {
		fn(0, n)
		return
	}
	var wg sync.WaitGroup
	for i := range workers {
		wg.Go(func() { fn(i*n/workers, (i+1)*n/workers) })
	}
	wg.Wait()
}

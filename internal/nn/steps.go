package nn

import (
	"math"

	"threatlinker/internal/kernel"
)

// Lookup stores some of a table's rows in dst.
func (p *Pass) Lookup(dst *Tensor, t Table, ids []int32) {
	p.overwrite(dst, len(ids), t.cols())
	for i, id := range ids {
		copy(dst.Row(i), t.rowOf(t.Data, int(id)))
	}
	if p.recording {
		p.onTheWayBack(func() {
			for i, id := range ids {
				p.CPU.Add(t.gradRow(id), dst.Grad().Row(i))
			}
		})
	}
}

// Bags stores the sum of each bag's shares in a row of dst.
func (p *Pass) Bags(dst *Tensor, t Table, bags [][]kernel.Feature) {
	p.overwrite(dst, len(bags), t.cols())
	p.eachRow(len(bags), func(i int) {
		clear(dst.Row(i))
		for _, s := range bags[i] {
			p.CPU.Mix(dst.Row(i), t.rowOf(t.Data, int(s.Row)), 1, s.Value, 0)
		}
	})
	if p.recording {
		p.onTheWayBack(func() {
			for i, bag := range bags {
				for _, s := range bag {
					p.CPU.Mix(t.gradRow(s.Row), dst.Grad().Row(i), 1, s.Value, 0)
				}
			}
		})
	}
}

// Match stores in dst the scaled inner products of x's rows with some of a table's.
func (p *Pass) Match(dst, x *Tensor, t Table, ids []int32, scale float32) {
	p.overwrite(dst, x.Rows, len(ids))
	p.eachRow(x.Rows, func(i int) {
		for j, id := range ids {
			dst.Row(i)[j] = scale * p.CPU.Dot(x.Row(i), t.rowOf(t.Data, int(id)))
		}
	})
	if !p.recording {
		return
	}
	input := p.keepCopy(x.Matrix)
	p.onTheWayBack(func() {
		for i := range input.Rows {
			for j, g := range dst.Grad().Row(i) {
				p.CPU.Mix(x.Grad().Row(i), t.rowOf(t.Data, int(ids[j])), 1, scale*g, 0)
				p.CPU.Mix(t.gradRow(ids[j]), input.Row(i), 1, scale*g, 0)
			}
		}
	})
}

// Firsts stores the first row of each span of x in dst.
func (p *Pass) Firsts(dst, x *Tensor, spans []Span) {
	p.overwrite(dst, len(spans), x.Cols)
	for i, s := range spans {
		copy(dst.Row(i), x.Row(s.First))
	}
	if p.recording {
		p.onTheWayBack(func() {
			for i, s := range spans {
				p.CPU.Add(x.Grad().Row(s.First), dst.Grad().Row(i))
			}
		})
	}
}

// Sums stores the sum of each span of x in dst.
func (p *Pass) Sums(dst, x *Tensor, spans []Span) {
	p.overwrite(dst, len(spans), x.Cols)
	for i, s := range spans {
		clear(dst.Row(i))
		p.addRows(dst.Row(i), x.View(s.First, 0, s.Rows, x.Cols))
	}
	if p.recording {
		p.onTheWayBack(func() {
			for i, s := range spans {
				for row := range s.Rows {
					p.CPU.Add(x.Grad().Row(s.First+row), dst.Grad().Row(i))
				}
			}
		})
	}
}

// Linear stores the layer's outputs for x in dst.
func (p *Pass) Linear(dst, x *Tensor, l *Linear) {
	p.overwrite(dst, x.Rows, l.forward.Outputs())
	l.forward.Apply(dst.Matrix, x.Matrix, &p.scratch, p.Workers)
	if !p.recording {
		return
	}
	inputs := p.keep()
	p.CPU.Transpose(inputs, x.Matrix, p.Workers)
	p.onTheWayBack(func() {
		p.learnLinear(l, *inputs, dst.Grad())
		p.addGrad(x, func(grad kernel.Matrix) { l.backward.Apply(grad, dst.Grad(), &p.scratch, p.Workers) })
	})
}

// learnLinear adds to a layer's gradients. The inputs have a column for each token.
func (p *Pass) learnLinear(l *Linear, inputs, grad kernel.Matrix) {
	if p.packed == nil {
		p.packed = l.forward.Like()
	}
	p.packed.Pack(inputs, nil, p.Workers)
	p.CPU.Transpose(&p.transposed, grad, p.Workers)
	p.spare.Resize(grad.Cols, inputs.Rows)
	p.packed.Apply(p.spare, p.transposed, &p.scratch, p.Workers)
	ones := p.onesFor(inputs.Cols)
	p.eachRow(grad.Cols, func(output int) {
		p.CPU.Add(l.weight.rowOf(l.weight.Grad, output), p.spare.Row(output))
		if l.bias != nil {
			l.bias.Grad[output] += p.CPU.Dot(p.transposed.Row(output), ones)
		}
	})
}

// Add adds y to x.
func (p *Pass) Add(x, y *Tensor) {
	p.eachRow(x.Rows, func(i int) { p.CPU.Add(x.Row(i), y.Row(i)) })
	if p.recording {
		p.onTheWayBack(func() { p.shareGrad(y, x) })
	}
}

func (p *Pass) shareGrad(to, from *Tensor) {
	source := from.Grad()
	p.addGrad(to, func(grad kernel.Matrix) {
		p.eachRow(grad.Rows, func(i int) { copy(grad.Row(i), source.Row(i)) })
	})
}

// Dropout zeroes a share of x, and scales up the rest. It does nothing outside training.
func (p *Pass) Dropout(x *Tensor) {
	if !p.recording {
		return
	}
	if masks := p.dropout.masks(x.Rows, x.Cols); masks != nil {
		mask := func(m kernel.Matrix) { p.eachRow(m.Rows, func(i int) { p.CPU.Multiply(m.Row(i), masks[i]) }) }
		mask(x.Matrix)
		p.onTheWayBack(func() { mask(x.Grad()) })
	}
}

// GELU applies the Gaussian error linear unit to x.
func (p *Pass) GELU(x *Tensor) { p.activate(x, p.CPU.GELU, p.CPU.GELUSlope) }

// ReLU zeroes the negative elements of x.
func (p *Pass) ReLU(x *Tensor) {
	// Signs are unpredictable, so these work on the sign bit and do not branch.
	positive := func(v float32) uint32 { return math.Float32bits(v)>>31 - 1 }
	p.activate(x, func(row []float32) {
		for i, v := range row {
			row[i] = math.Float32frombits(math.Float32bits(v) & positive(v))
		}
	}, func(row []float32) {
		for i, v := range row {
			row[i] = math.Float32frombits(math.Float32bits(1) & positive(v))
		}
	})
}

// Tanh applies the hyperbolic tangent to x.
func (p *Pass) Tanh(x *Tensor) {
	tanh := func(row []float32) {
		for i, v := range row {
			row[i] = float32(math.Tanh(float64(v)))
		}
	}
	p.activate(x, tanh, func(row []float32) {
		tanh(row)
		for i, v := range row {
			row[i] = 1 - v*v
		}
	})
}

// activate applies fn to each row. Slope turns a row into fn's derivatives there.
func (p *Pass) activate(x *Tensor, fn, slope func(row []float32)) {
	if p.recording {
		input := p.keepCopy(x.Matrix)
		p.onTheWayBack(func() {
			grad := x.Grad()
			p.eachRow(grad.Rows, func(i int) {
				slope(input.Row(i))
				p.CPU.Multiply(grad.Row(i), input.Row(i))
			})
		})
	}
	p.eachRow(x.Rows, func(i int) { fn(x.Row(i)) })
}

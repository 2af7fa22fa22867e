package kernel

import "math"

// Dot returns the inner product of x and y.
func (c *CPU) Dot(x, y []float32) float32 { return c.vectorsFor(x).dot(x, y[:len(x)]) }

// Multiply multiplies each element of x by y's.
func (c *CPU) Multiply(x, y []float32) { c.vectorsFor(x).multiply(x, y[:len(x)]) }

// Mix replaces x by a·x + b·y + offset.
func (c *CPU) Mix(x, y []float32, a, b, offset float32) {
	whole := len(x) / cacheLine * cacheLine
	c.vectorsFor(x[:whole]).mix(x[:whole], y[:whole], a, b, offset)
	mix(x[whole:], y[whole:len(x)], a, b, offset)
}

// GELUSlope replaces x by the derivative of GELU there.
func (c *CPU) GELUSlope(x []float32) { c.vectorsFor(x).geluSlope(x) }

// An AdamStep holds the factors of one update. Rate and Epsilon include the correction
// of the moments' bias, and Keep is what weight decay leaves.
type AdamStep struct{ GradScale, Beta1, Beta2, Rate, Epsilon, Keep float32 }

// Adam updates x and the running mean and square of its gradient, and clears the gradient.
func (c *CPU) Adam(x, grad, mean, square []float32, s AdamStep) {
	n := len(x)
	c.vectorsFor(x).adam(x, grad[:n], mean[:n], square[:n], s.GradScale, s.Beta1, s.Beta2, s.Rate, s.Epsilon, s.Keep)
}

// Transpose makes dst the transpose of x, with as many columns of zeros after it as make its rows fast to work on.
func (c *CPU) Transpose(dst *Matrix, x Matrix, workers int) {
	const block = 64 // columns of x, so that the rows being written stay in the cache
	dst.Resize(x.Cols, divideUp(x.Rows, cacheLine)*cacheLine)
	Parallel(divideUp(x.Cols, block), workers, func(from, to int) {
		for first := from * block; first < to*block; first += block {
			cols := min(block, x.Cols-first)
			c.transposeBlock(dst.View(first, 0, cols, dst.Cols), x.View(0, first, x.Rows, cols))
		}
	})
}

// stripRows is how many rows the assembly transposes at a time.
const stripRows = 8

func (c *CPU) transposeBlock(dst, x Matrix) {
	for i := range dst.Rows {
		clear(dst.Row(i)[x.Rows:])
	}
	if x.Rows < stripRows {
		transposeRows(dst, x)
		return
	}
	_ = x.Row(x.Rows - 1) // the assembly checks no bounds
	strip := c.vectorsFor(x.Row(0)).transpose
	for i := 0; i < x.Rows; i += stripRows {
		row := min(i, x.Rows-stripRows) // the last strip overlaps the one before
		strip(dst.Data[row:], dst.Stride, x.Row(row), x.Stride)
	}
}

func transposeRows(dst, x Matrix) {
	for i := range x.Rows {
		for j, v := range x.Row(i) {
			dst.Data[j*dst.Stride+i] = v
		}
	}
}

// transpose takes eight rows. X is the first, and the others lie in its capacity.
func transpose(dst []float32, dstStride int, x []float32, stride int) {
	transposeRows(Matrix{Data: dst, Stride: dstStride}, Matrix{Data: x[:cap(x)], Rows: stripRows, Cols: len(x), Stride: stride})
}

func dot(x, y []float32) (sum float32) {
	for i, v := range x {
		sum += v * y[i]
	}
	return sum
}

func multiply(x, y []float32) {
	for i := range x {
		x[i] *= y[i]
	}
}

func mix(x, y []float32, a, b, c float32) {
	for i, v := range x {
		x[i] = a*v + c + b*y[i]
	}
}

func geluSlope(x []float32) {
	for i, v := range x {
		t := float64(v) / math.Sqrt2
		x[i] = float32(0.5*math.Erfc(-t) + t*math.Exp(-t*t)/math.SqrtPi)
	}
}

func adam(x, grad, mean, square []float32, gradScale, beta1, beta2, rate, epsilon, keep float32) {
	for i, g := range grad {
		g = g*gradScale + 1e-16 // or the moments of an idle weight would decay into slow denormal numbers
		mean[i] = beta1*mean[i] + (1-beta1)*g
		square[i] = beta2*square[i] + (1-beta2)*g*g
		x[i] = keep*x[i] - rate*mean[i]/(float32(math.Sqrt(float64(square[i])))+epsilon)
	}
	clear(grad)
}

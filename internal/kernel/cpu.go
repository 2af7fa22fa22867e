package kernel

import "sync"

// A tileFunc multiplies a few rows of a by one panel of weights, over depth lanes, and
// stores the result in dst. A lane is 32 bits: one float32, two int16 or four int8.
//
// A panel has depth rows with one lane for each column, and then three rows of float32:
// each column's bias, scale and sum. A quantized row of a ends in its scale and zero point.
// Meanwhile it may prefetch a quarter of a panel, which starts ahead lanes after this one's start.
type tileFunc func(dst []float32, dstStride int, a []uint32, aStride int, panel []uint32, depth, ahead int)

// A CPU is a set of kernels for one instruction set.
type CPU struct {
	// Name names the instruction set.
	Name string
	// Integers tells whether the integer precisions are faster than Float32.
	Integers bool

	// narrowPairs means that two neighbouring 8-bit products are added in 16 bits, which costs the weights range.
	narrowPairs        bool
	tileRows, tileCols int
	tiles              [precisions]tileFunc
	// vectors holds the assembly for rows, the widest first.
	vectors []*vectorFuncs
}

// vectorFuncs serve the lengths that are a multiple of size, a power of two.
type vectorFuncs struct {
	size int

	add      func(x, y []float32)
	addBytes func(x []float32, y []byte, scale float32)
	maxima   func(x []float32) [Groups]float32
	reaching func(x []float32, floor float32) uint32
	addNorm  func(x, y, gain, bias []float32, epsilon float32)
	gelu     func(x []float32)
	softmax  func(x []float32, scale float32)
	measure  func(x []float32) (low, high, squares float32)
	rotate   func(dst, x []float32)
	quantize [precisions]quantizeFunc

	dot       func(x, y []float32) float32
	multiply  func(x, y []float32)
	mix       func(x, y []float32, a, b, c float32)
	geluSlope func(x []float32)
	adam      func(x, grad, mean, square []float32, gradScale, beta1, beta2, rate, epsilon, keep float32)
	transpose func(dst []float32, dstStride int, x []float32, stride int)
}

// A quantizeFunc stores the integers nearest to scale·x + zero.
type quantizeFunc func(dst []uint32, x []float32, scale, zero float32)

// Best returns the fastest kernels that this processor runs.
func Best() *CPU { return best() }

var best = sync.OnceValue(func() *CPU { return Supported()[0] })

// Supported returns all the kernels that this processor runs, from the fastest to plain Go.
func Supported() []*CPU { return append(accelerated(), &plain) }

// Fastest returns the precision in which to run a network: 16 bits or, if coarse, 8, where integers are faster.
func (c *CPU) Fastest(coarse bool) Precision {
	switch {
	case !c.Integers:
		return Float32
	case coarse:
		return Int8
	}
	return Int16
}

func (c *CPU) vectorsFor(x []float32) *vectorFuncs {
	for _, funcs := range c.vectors {
		if len(x) > 0 && len(x)&(funcs.size-1) == 0 {
			return funcs
		}
	}
	return &plainVectors
}

// Padded rounds a number of columns up to one that needs no slower handling of the edge.
func (c *CPU) Padded(cols int) int { return divideUp(cols, c.tileCols) * c.tileCols }

// Add adds y to x.
func (c *CPU) Add(x, y []float32) { c.vectorsFor(x).add(x, y[:len(x)]) }

// AddBytes adds scale times the signed bytes of y to x.
func (c *CPU) AddBytes(x []float32, y []byte, scale float32) {
	c.vectorsFor(x).addBytes(x, y[:len(x)], scale)
}

// Groups is the number of Maxima.
const Groups = 32

// Maxima deals x into groups in turn, and returns the greatest of each. X has at least Groups elements.
func (c *CPU) Maxima(x []float32) [Groups]float32 {
	whole := x[:len(x)/Groups*Groups]
	top := c.vectorsFor(whole).maxima(whole)
	for i, v := range x[len(whole):] {
		top[i] = max(top[i], v)
	}
	return top
}

// Reaching returns a bit for each of up to Groups elements, which is set unless it is less than floor.
func (c *CPU) Reaching(x []float32, floor float32) uint32 {
	if len(x) < Groups {
		return reaching(x, floor)
	}
	return c.vectorsFor(x[:Groups]).reaching(x[:Groups], floor)
}

// AddNorm adds y to x, and applies layer normalization to the sum.
func (c *CPU) AddNorm(x, y, gain, bias []float32, epsilon float32) {
	c.vectorsFor(x).addNorm(x, y[:len(x)], gain[:len(x)], bias[:len(x)], epsilon)
}

// GELU applies the Gaussian error linear unit to x.
func (c *CPU) GELU(x []float32) { c.vectorsFor(x).gelu(x) }

// Softmax replaces x by the softmax of scale·x. Scale is positive, and -Inf masks an element.
func (c *CPU) Softmax(x []float32, scale float32) { c.vectorsFor(x).softmax(x, scale) }

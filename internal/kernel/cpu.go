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
	addNorm  func(x, y, gain, bias []float32, epsilon float32)
	gelu     func(x []float32)
	softmax  func(x []float32, scale float32)
	measure  func(x []float32) (low, high, squares float32)
	rotate   func(dst, x []float32)
	quantize [precisions]quantizeFunc

	sumBytes func(x []float32, table []byte, step float32, features []Feature)
	expand   func(amounts []float32, tags, starts, cells []uint32, features []Feature, tag uint32)
	sift     func(keptX []float32, keptTags []uint32, x []float32, tags []uint32, s *[2][8]uint32, least float32) int
	maxima   func(x []float32) [Groups]float32
	ranks    func(x [Groups]float32, n int) [Groups]int32
	reaching func(x []float32, floor float32) (Positions, int)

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

func (c *CPU) widest() *vectorFuncs {
	if len(c.vectors) == 0 {
		return &plainVectors
	}
	return c.vectors[0]
}

// Padded rounds a number of columns up to one that needs no slower handling of the edge.
func (c *CPU) Padded(cols int) int { return divideUp(cols, c.tileCols) * c.tileCols }

// Add adds y to x.
func (c *CPU) Add(x, y []float32) { c.vectorsFor(x).add(x, y[:len(x)]) }

// AddNorm adds y to x, and applies layer normalization to the sum.
func (c *CPU) AddNorm(x, y, gain, bias []float32, epsilon float32) {
	c.vectorsFor(x).addNorm(x, y[:len(x)], gain[:len(x)], bias[:len(x)], epsilon)
}

// GELU applies the Gaussian error linear unit to x.
func (c *CPU) GELU(x []float32) { c.vectorsFor(x).gelu(x) }

// Softmax replaces x by the softmax of scale·x. Scale is positive, and -Inf masks an element.
func (c *CPU) Softmax(x []float32, scale float32) { c.vectorsFor(x).softmax(x, scale) }

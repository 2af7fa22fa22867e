package kernel

import (
	"math"
	"slices"
)

const plainRows, plainCols = 4, 16

// plain runs anywhere, and defines what the assembly must compute.
var plain = CPU{
	Name: "go", tileRows: plainRows, tileCols: plainCols,
	tiles: [...]tileFunc{Float32: tileFloat32, Int16: tileInteger[int16, int16], Int8: tileInteger[uint8, int8]},
}

var plainVectors = vectorFuncs{
	add: add, addNorm: addNorm, gelu: gelu, softmax: softmax, measure: measure, rotate: rotate,
	quantize: [precisions]quantizeFunc{Int16: quantizeInt16, Int8: quantizeInt8},
	sumBytes: sumBytes, expand: expand, sift: sift, maxima: maxima, ranks: ranks, reaching: reaching,
	dot: dot, multiply: multiply, mix: mix, geluSlope: geluSlope, adam: adam, transpose: transpose,
}

func tileFloat32(dst []float32, dstStride int, a []uint32, aStride int, panel []uint32, depth, _ int) {
	weights := cast[float32](panel)
	for row := range plainRows {
		for col := 0; col < plainCols; col += 4 {
			var s0, s1, s2, s3 float32
			for k, x := range cast[float32](a[row*aStride:][:depth]) {
				w := weights[k*plainCols+col:][:4]
				s0, s1, s2, s3 = s0+x*w[0], s1+x*w[1], s2+x*w[2], s3+x*w[3]
			}
			out, bias := dst[row*dstStride+col:][:4], weights[depth*plainCols+col:][:4]
			out[0], out[1], out[2], out[3] = s0+bias[0], s1+bias[1], s2+bias[2], s3+bias[3]
		}
	}
}

func tileInteger[A int16 | uint8, W int16 | int8](dst []float32, dstStride int, a []uint32, aStride int, panel []uint32, depth, _ int) {
	weights, trailer := cast[W](panel), cast[float32](panel[depth*plainCols:])
	perLane := len(weights) / len(panel)
	for row := range plainRows {
		lanes := a[row*aStride:][:depth+rowTrailer]
		scale, zero := math.Float32frombits(lanes[depth]), math.Float32frombits(lanes[depth+1])
		for col := range plainCols {
			var sum int32
			for k, x := range cast[A](lanes[:depth]) {
				sum += int32(x) * int32(weights[(k/perLane*plainCols+col)*perLane+k%perLane])
			}
			bias, colScale, colSum := trailer[col], trailer[plainCols+col], trailer[2*plainCols+col]
			dst[row*dstStride+col] = (float32(sum)-zero*colSum)*scale*colScale + bias
		}
	}
}

func add(x, y []float32) {
	for i := range x {
		x[i] += y[i]
	}
}

func addNorm(x, y, gain, bias []float32, epsilon float32) {
	add(x, y)
	var mean, variance float32
	for _, v := range x {
		mean += v
	}
	mean /= float32(len(x))
	for _, v := range x {
		variance += (v - mean) * (v - mean)
	}
	scale := float32(1 / math.Sqrt(float64(variance/float32(len(x))+epsilon)))
	for i, v := range x {
		x[i] = (v-mean)*scale*gain[i] + bias[i]
	}
}

// gelu takes erfc from Abramowitz and Stegun's 7.1.28, which is good to 3e-7 and far faster than math.Erf.
func gelu(x []float32) {
	for i, v := range x {
		abs := max(v, -v)
		t := abs / math.Sqrt2
		p := 1 + t*(0.0705230784+t*(0.0422820123+t*(0.0092705272+t*(0.0001520143+t*(0.0002765672+t*0.0000430638)))))
		p *= p
		p *= p
		p *= p
		x[i] = max(v, 0) - 0.5*abs/(p*p)
	}
}

func softmax(x []float32, scale float32) {
	top := slices.Max(x)
	var sum float32
	for i, v := range x {
		x[i] = float32(math.Exp(float64((v - top) * scale)))
		sum += x[i]
	}
	for i := range x {
		x[i] /= sum
	}
}

// measure returns the range of x, widened to hold zero, and the sum of its squares.
func measure(x []float32) (low, high, squares float32) {
	for _, v := range x {
		low, high, squares = min(low, v), max(high, v), squares+v*v
	}
	return low, high, squares
}

// rotate applies the Walsh-Hadamard transform to each block of x, and keeps its length.
func rotate(dst, x []float32) {
	for i, v := range x {
		dst[i] = v / 8 // √rotationBlock
	}
	for d := 1; d < rotationBlock; d *= 2 {
		for i := range x {
			if i&d == 0 {
				dst[i], dst[i+d] = dst[i]+dst[i+d], dst[i]-dst[i+d]
			}
		}
	}
}

func quantizeInt16(dst []uint32, x []float32, scale, zero float32) {
	out := cast[int16](dst)
	for i, v := range x {
		out[i] = int16(nearest(v*scale+zero, math.MinInt16, math.MaxInt16))
	}
}

func quantizeInt8(dst []uint32, x []float32, scale, zero float32) {
	out := cast[uint8](dst)
	for i, v := range x {
		out[i] = uint8(nearest(v*scale+zero, 0, math.MaxUint8))
	}
}

func nearest(v float32, low, high int32) int32 {
	return min(max(int32(math.RoundToEven(float64(v))), low), high)
}

// Package kernel holds the models' arithmetic: dense and sparse matrix products, the
// functions between them, and ranking. Each has a version in plain Go, and assembly
// that is chosen at run time where the processor has the instructions.
package kernel

//go:generate go -C gen run . -out ../kernel_amd64.s -stubs ../stubs_amd64.go -pkg kernel

import "unsafe"

// cacheLine is the number of 32-bit values in a line of the processor's cache.
const cacheLine = 16

// A Matrix is a view of numbers in rows. Row i starts at Data[i*Stride].
type Matrix struct {
	Data               []float32
	Rows, Cols, Stride int
}

// Dense views data as rows of cols numbers each.
func Dense(data []float32, cols int) Matrix {
	return Matrix{Data: data, Rows: len(data) / cols, Cols: cols, Stride: cols}
}

// Resize gives m a new shape and arbitrary contents, in its old memory if that is large enough.
func (m *Matrix) Resize(rows, cols int) {
	m.Rows, m.Cols, m.Stride = rows, cols, strideFor(cols)
	m.Data = resize(m.Data, rows*m.Stride)
}

// Row returns one row.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.Stride:][:m.Cols] }

// View returns the part of m that starts at a row and column, and has a shape.
func (m Matrix) View(row, col, rows, cols int) Matrix {
	return Matrix{Data: m.Data[row*m.Stride+col:], Rows: rows, Cols: cols, Stride: m.Stride}
}

// strideFor returns an odd number of cache lines, so that neighbouring rows never compete for a cache set.
func strideFor(cols int) int { return (divideUp(cols, cacheLine) | 1) * cacheLine }

func divideUp(n, by int) int { return (n + by - 1) / by }

func resize[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n)
	}
	return s[:n]
}

// cast views the memory of s as another type of number, of at most the same size.
func cast[To, From float32 | uint32 | int16 | int8 | uint8](s []From) []To {
	n := len(s) * int(unsafe.Sizeof(From(0))/unsafe.Sizeof(To(0)))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), n)
}

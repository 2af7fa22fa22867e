// Package linear holds sparse linear models over the terms of a text, and fits them.
package linear

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"threatlinker/internal/kernel"
)

// A Feature is one input: a row of a Matrix, and its value.
type Feature = kernel.Feature

// A Weight is what one row adds to one column.
type Weight struct {
	Column int32
	Value  float32
}

// MaxColumns is the most outputs that a Matrix can have.
const MaxColumns = 1 << kernel.ColumnBits

// Scores holds a value for each column. Its fixed size spares the inner loop a bounds check.
type Scores [MaxColumns]float32

// newCell puts a weight's column into its lowest bits, which leaves it three exact digits.
func newCell(w Weight) uint32 { return math.Float32bits(w.Value)&^(MaxColumns-1) | uint32(w.Column) }

// leastWeight is the size below which a weight is left out.
const leastWeight = 0.001

// A Matrix maps features to scores. Each row holds only its non-zero weights.
type Matrix struct{ sparse kernel.Sparse }

// NewMatrix packs rows of weights, each with distinct columns.
func NewMatrix(rows [][]Weight) *Matrix {
	starts, cells := make([]uint32, 1, len(rows)+1), []uint32{}
	for _, row := range rows {
		start := len(cells)
		for _, w := range row {
			if max(w.Value, -w.Value) >= leastWeight {
				cells = append(cells, newCell(w))
			}
		}
		slices.SortFunc(cells[start:], func(a, b uint32) int { return cmp.Compare(a%MaxColumns, b%MaxColumns) })
		starts = append(starts, uint32(len(cells)))
	}
	return &Matrix{kernel.Sparse{Starts: starts, Cells: slices.Grow(cells, kernel.Slack)}}
}

// Rows returns the number of rows.
func (m *Matrix) Rows() int { return len(m.sparse.Starts) - 1 }

// Prefetch starts to bring the features' rows from memory.
func (m *Matrix) Prefetch(features []Feature) {
	for _, f := range features {
		kernel.Prefetch(m.sparse.Cells[m.sparse.Starts[f.Row] : m.sparse.Starts[f.Row+1]+kernel.Slack])
	}
}

var errMatrix = errors.New("malformed matrix")

// MarshalBinary writes the number of rows, where each starts, and the cells, as little-endian words.
func (m *Matrix) MarshalBinary() ([]byte, error) {
	data := binary.LittleEndian.AppendUint32(nil, uint32(m.Rows()))
	for _, word := range slices.Concat(m.sparse.Starts, m.sparse.Cells) {
		data = binary.LittleEndian.AppendUint32(data, word)
	}
	return data, nil
}

// UnmarshalBinary reads what MarshalBinary wrote.
func (m *Matrix) UnmarshalBinary(data []byte) error {
	if len(data) < 8 || uint64(binary.LittleEndian.Uint32(data)) > uint64(len(data)/4-2) {
		return errMatrix
	}
	split := 4 * (2 + int(binary.LittleEndian.Uint32(data)))
	m.sparse = kernel.Sparse{Starts: words[uint32](data[4:split]), Cells: words[uint32](data[split:])}
	if !slices.IsSorted(m.sparse.Starts) || int(m.sparse.Starts[m.Rows()]) != len(m.sparse.Cells) {
		return errMatrix
	}
	return nil
}

func words[T ~uint32](data []byte) []T {
	out := make([]T, len(data)/4, len(data)/4+kernel.Slack)
	for i := range out {
		out[i] = T(binary.LittleEndian.Uint32(data[4*i:]))
	}
	return out
}

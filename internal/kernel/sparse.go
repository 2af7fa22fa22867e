package kernel

import "slices"

// A Feature is a multiple of one row of a table.
type Feature = struct {
	Row   int32
	Value float32
}

// SumBytes sets x to the sum of the features' rows, in a table whose signed bytes are multiples of step.
func (c *CPU) SumBytes(x []float32, table []byte, step float32, features []Feature) {
	for _, f := range features {
		_ = table[int(f.Row)*len(x):][len(x)-1] // the assembly checks no bounds
	}
	if len(x)%Groups != 0 || len(features) == 0 {
		sumBytes(x, table, step, features)
		return
	}
	c.vectorsFor(x).sumBytes(x, table, step, features)
}

func sumBytes(x []float32, table []byte, step float32, features []Feature) {
	clear(x)
	for _, f := range features {
		for i, b := range table[int(f.Row)*len(x):][:len(x)] {
			x[i] += f.Value * step * float32(int8(b))
		}
	}
}

const (
	// ColumnBits is how many of a cell's lowest bits are its column.
	ColumnBits = 13
	columnMask = 1<<ColumnBits - 1
	// Slack is how far past the end of a row Expand reads.
	Slack = cacheLine - 1
)

// A Sparse matrix holds its rows' cells one after another, with spare capacity for Slack more.
// A cell is a weight as a float32, whose lowest bits are its column.
type Sparse struct {
	Starts []uint32
	Cells  []uint32
}

// Products holds what each cell of some rows adds to its column. Loops over
// such a flat list are several times as fast as over the rows, whose lengths cannot be predicted.
type Products struct {
	Amounts []float32
	// Tags hold the position of the row's feature, above the column.
	Tags []uint32
}

// Expand appends the products of the features from first on.
func (c *CPU) Expand(p *Products, m Sparse, features []Feature, first int) {
	start, n := len(p.Tags), 0
	for _, f := range features[first:] {
		n += len(m.Cells[m.Starts[f.Row]:m.Starts[f.Row+1]])
	}
	if n == 0 {
		return
	}
	p.Amounts, p.Tags = slices.Grow(p.Amounts, n+Slack)[:start+n], slices.Grow(p.Tags, n+Slack)[:start+n]
	c.widest().expand(p.Amounts[start:], p.Tags[start:], m.Starts, m.Cells[:len(m.Cells)+Slack], features[first:], uint32(first)<<ColumnBits)
}

func expand(amounts []float32, tags, starts, cells []uint32, features []Feature, tag uint32) {
	weights, n := cast[float32](cells), 0
	for _, f := range features {
		for i := starts[f.Row]; i < starts[f.Row+1]; i++ {
			amounts[n], tags[n] = f.Value*weights[i], tag|cells[i]&columnMask
			n++
		}
		tag += 1 << ColumnBits
	}
}

// A Sieve lets a few columns through, and about one in a hundred others. It
// holds two sets of 256 bits: for the lowest 8 bits of a column, and for the highest.
type Sieve [2][8]uint32

const sieveShift = ColumnBits - 8

// Add lets a column through.
func (s *Sieve) Add(column int) {
	for i := range s {
		s[i][column>>5&7] |= 1 << 31 >> (column & 31)
		column >>= sieveShift
	}
}

func (s *Sieve) passes(tag uint32) bool {
	high := tag >> sieveShift
	return int32(s[0][tag>>5&7]<<(tag&31)&(s[1][high>>5&7]<<(high&31))) < 0
}

// Sift sets kept to those of p's products that are greater than least, which is not negative, and pass a sieve.
func (c *CPU) Sift(kept, p *Products, s *Sieve, least float32) {
	whole, n := divideUp(len(p.Tags), cacheLine)*cacheLine, 0 // Expand leaves room for that
	kept.Amounts, kept.Tags = slices.Grow(kept.Amounts[:0], whole), slices.Grow(kept.Tags[:0], whole)
	if whole > 0 {
		clear(p.Amounts[len(p.Tags):whole])
		n = c.widest().sift(kept.Amounts[:whole], kept.Tags[:whole], p.Amounts[:whole], p.Tags[:whole], (*[2][8]uint32)(s), least)
	}
	kept.Amounts, kept.Tags = kept.Amounts[:n], kept.Tags[:n]
}

func sift(keptX []float32, keptTags []uint32, x []float32, tags []uint32, s *[2][8]uint32, least float32) (n int) {
	for i, amount := range x {
		if amount > least && (*Sieve)(s).passes(tags[i]) {
			keptX[n], keptTags[n] = amount, tags[i]
			n++
		}
	}
	return n
}

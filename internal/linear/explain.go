package linear

import (
	"math"
	"slices"
)

// A Contribution is what one feature, by its position, adds to a score. Greater ones add more, or are earlier.
type Contribution uint64

func newContribution(feature int, amount float32) Contribution {
	return Contribution(math.Float32bits(amount))<<32 | Contribution(^uint32(feature))
}

// Feature returns the feature's position.
func (c Contribution) Feature() int { return int(^uint32(c)) }

// Amount returns what the feature adds.
func (c Contribution) Amount() float32 { return math.Float32frombits(uint32(c >> 32)) }

// An Explanation holds what lies behind one score.
type Explanation struct {
	// Terms holds the terms that add most, strongest first. Unused places have no amount.
	Terms [3]Contribution
	// Context holds each of the features that follow the terms.
	Context []Contribution
}

// An Explainer finds the features behind a few chosen scores. The zero value is ready.
type Explainer struct {
	// Explanations holds one for each wanted column, in order.
	Explanations []Explanation
	// place holds each column's place among them, counted from 1.
	place   [MaxColumns]uint16
	columns []int
	hits    []hit
}

// Want asks for a column's explanation.
func (e *Explainer) Want(column int) {
	n := len(e.columns)
	if n == cap(e.Explanations) {
		e.Explanations = append(e.Explanations, Explanation{})
	}
	e.Explanations = e.Explanations[:n+1]
	e.Explanations[n] = Explanation{Context: e.Explanations[n].Context[:0]}
	e.place[column], e.columns = uint16(n+1), append(e.columns, column)
}

// Explain finds the weights that add at least least to a wanted column.
func (e *Explainer) Explain(m *Matrix, vec *Vector, least float32) {
	for _, h := range e.find(m, vec.Features[:len(vec.Terms)], 0, least) {
		terms, c := &e.Explanations[e.place[h.column()]-1].Terms, h.contribution(vec)
		for rank := range terms {
			terms[rank], c = max(terms[rank], c), min(terms[rank], c)
		}
	}
	for _, h := range e.find(m, vec.Features, len(vec.Terms), least) {
		x := &e.Explanations[e.place[h.column()]-1]
		x.Context = append(x.Context, h.contribution(vec))
	}
}

// A hit is a cell of a wanted column, and the position of its row's feature.
type hit struct {
	cell
	feature int32
}

func (h hit) contribution(vec *Vector) Contribution {
	return newContribution(int(h.feature), vec.Features[h.feature].Value*h.weight())
}

// find returns the hits of the features from first on. It writes every cell, and counts only
// the wanted ones, since a branch on that could not be predicted.
func (e *Explainer) find(m *Matrix, features []Feature, first int, least float32) []hit {
	hits := e.hits[:0]
	for i := first; i < len(features); i++ {
		floor, row := cell(math.Float32bits(least/features[i].Value)), m.row(features[i].Row)
		hits = slices.Grow(hits, len(row))
		room, n := hits[:cap(hits)], len(hits)
		for _, c := range row {
			if c < floor {
				break
			}
			room[n] = hit{c, int32(i)}
			n += (int(e.place[c.column()]) + math.MaxUint16) >> 16
		}
		hits = room[:n]
	}
	e.hits = hits
	return hits
}

// Reset forgets all wanted columns.
func (e *Explainer) Reset() {
	for _, c := range e.columns {
		e.place[c] = 0
	}
	e.columns, e.Explanations = e.columns[:0], e.Explanations[:0]
}

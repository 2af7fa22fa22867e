package linear

import (
	"math"
	"slices"

	"threatlinker/internal/kernel"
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

// wanted holds the columns to explain.
type wanted struct {
	columns []int
	// explanations has one for each of them, after one for all others that pass the sieve.
	explanations []Explanation
	// place holds each column's place among the explanations.
	place  [MaxColumns]uint16
	sieve  kernel.Sieve
	sifted kernel.Products
}

func (w *wanted) reset() {
	for _, c := range w.columns {
		w.place[c] = 0
	}
	w.columns, w.sieve = w.columns[:0], kernel.Sieve{}
}

// Want asks for a column's explanation.
func (s *Sum) Want(column int) {
	w := &s.wanted
	w.columns = append(w.columns, column)
	w.place[column] = uint16(len(w.columns))
	w.sieve.Add(column)
}

// Explain finds the features that added more than least to a wanted column. The first so many are terms.
func (s *Sum) Explain(terms int, least float32) {
	w, p := &s.wanted, &s.wanted.sifted
	w.explanations = slices.Grow(w.explanations[:0], len(w.columns)+1)[:len(w.columns)+1]
	explanations := w.explanations
	for i := range explanations {
		explanations[i].Terms, explanations[i].Context = [3]Contribution{}, explanations[i].Context[:0]
	}
	kernel.Best().Sift(p, &s.products, &w.sieve, least)
	for i, tag := range p.Tags {
		x, feature := &explanations[w.place[tag%MaxColumns]], int(tag/MaxColumns)
		if c := newContribution(feature, p.Amounts[i]); feature < terms {
			first, second, third := x.Terms[0], x.Terms[1], x.Terms[2]
			x.Terms[0], x.Terms[1], x.Terms[2] = max(first, c), max(second, min(first, c)), max(third, min(second, c))
		} else {
			x.Context = append(x.Context, c)
		}
	}
}

// Explanation returns what lies behind a wanted column's score.
func (s *Sum) Explanation(column int) *Explanation {
	return &s.wanted.explanations[s.wanted.place[column]]
}

package linear

import "threatlinker/internal/kernel"

// A Sum holds scores, and all that was added to them, so that it can explain them. The zero value is ready.
type Sum struct {
	Scores Scores

	products kernel.Products
	// added is the number of features behind the products.
	added  int
	wanted wanted
}

// Start sets the first scores, and forgets all else.
func (s *Sum) Start(scores []float32) {
	copy(s.Scores[:], scores)
	s.products.Amounts, s.products.Tags, s.added = s.products.Amounts[:0], s.products.Tags[:0], 0
	s.wanted.reset()
}

// Add adds the weights of those features that have joined the list since Start or the last Add.
func (s *Sum) Add(m *Matrix, features []Feature) {
	start := len(s.products.Tags)
	kernel.Best().Expand(&s.products, m.sparse, features, s.added)
	s.added = len(features)
	scatter(&s.Scores, s.products.Amounts[start:], s.products.Tags[start:])
}

// scatter adds eight amounts at a time, which saves a third of its instructions.
func scatter(scores *Scores, amounts []float32, tags []uint32) {
	i := 0
	for ; i+8 <= len(tags); i += 8 {
		a, t := (*[8]float32)(amounts[i:i+8]), (*[8]uint32)(tags[i:i+8])
		scores[t[0]%MaxColumns] += a[0]
		scores[t[1]%MaxColumns] += a[1]
		scores[t[2]%MaxColumns] += a[2]
		scores[t[3]%MaxColumns] += a[3]
		scores[t[4]%MaxColumns] += a[4]
		scores[t[5]%MaxColumns] += a[5]
		scores[t[6]%MaxColumns] += a[6]
		scores[t[7]%MaxColumns] += a[7]
	}
	for ; i < len(tags); i++ {
		scores[tags[i]%MaxColumns] += amounts[i]
	}
}

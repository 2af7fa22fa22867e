package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomFeatures(r *rand.Rand, rows int) []Feature {
	features := make([]Feature, r.IntN(40))
	for i := range features {
		features[i] = Feature{r.Int32N(int32(rows)), r.Float32()}
	}
	return features
}

func TestSumBytesMatchesDefinition(t *testing.T) {
	const rows, step = 9, 0.01
	for _, c := range Supported() {
		r := rand.New(rand.NewPCG(1, 2))
		for _, width := range slices.Repeat([]int{2, 16, 32, 96}, 20) {
			table, features, got := cast[uint8](random(r, rows, width).Data), randomFeatures(r, rows), random(r, 1, width).Row(0)
			c.SumBytes(got, table, step, features)
			for i, v := range got {
				var want float64
				for _, f := range features {
					want += step * float64(f.Value) * float64(int8(table[int(f.Row)*width+i]))
				}
				near(t, c.Name, v, want, 1e-4)
			}
		}
	}
}

func randomSparse(r *rand.Rand, rows int) Sparse {
	m := Sparse{Starts: []uint32{0}}
	for range rows {
		for range r.IntN(3) * r.IntN(40) {
			m.Cells = append(m.Cells, math.Float32bits(r.Float32()-0.5)&^columnMask|r.Uint32N(columnMask+1))
		}
		m.Starts = append(m.Starts, uint32(len(m.Cells)))
	}
	m.Cells = slices.Grow(m.Cells, Slack)
	return m
}

func TestExpandAndSiftMatchDefinitionAndTwin(t *testing.T) {
	const rows, least = 20, 0.05
	equal := func(a, b Products) bool { return slices.Equal(a.Amounts, b.Amounts) && slices.Equal(a.Tags, b.Tags) }
	for _, c := range Supported() {
		r := rand.New(rand.NewPCG(3, 4))
		for range 200 {
			m, features := randomSparse(r, rows), randomFeatures(r, rows)
			var got, want Products
			half := len(features) / 2
			c.Expand(&got, m, features[:half], 0)
			c.Expand(&got, m, features, half)
			for i, f := range features {
				for _, cell := range m.Cells[m.Starts[f.Row]:m.Starts[f.Row+1]] {
					want.Amounts, want.Tags = append(want.Amounts, f.Value*math.Float32frombits(cell)), append(want.Tags, uint32(i)<<ColumnBits|cell&columnMask)
				}
			}
			if !equal(got, want) {
				t.Fatalf("%s expands to %v, want %v", c.Name, got, want)
			}

			var sieve Sieve
			for i := 0; i < len(want.Tags); i += 30 {
				sieve.Add(int(want.Tags[i] & columnMask))
			}
			var kept, twin Products
			c.Sift(&kept, &got, &sieve, least)
			plain.Sift(&twin, &got, &sieve, least)
			if !equal(kept, twin) || len(kept.Tags) > len(want.Tags)/10+3 {
				t.Fatalf("%s keeps %v of %d, and its twin %v", c.Name, kept, len(want.Tags), twin)
			}
			for i := 0; i < len(want.Tags); i += 30 {
				if want.Amounts[i] > least && !slices.Contains(kept.Tags, want.Tags[i]) {
					t.Fatalf("%s drops product %d", c.Name, i)
				}
			}
		}
	}
}

func TestRankingMatchesTwin(t *testing.T) {
	for _, c := range Supported() {
		r := rand.New(rand.NewPCG(5, 6))
		for length := 1; length < 200; length++ {
			x := make([]float32, length)
			for i := range x {
				x[i] = float32(r.IntN(50))
			}
			floor := float32(30 + r.IntN(20))
			got, n := c.Reaching(x, floor)
			if want, wantN := reaching(x, floor); min(n, Groups+1) != wantN || !slices.Equal(got[:wantN], want[:wantN]) {
				t.Fatalf("%s: %v reach %v, want %v", c.Name, got[:n], floor, want[:wantN])
			}
			if length < Groups {
				continue
			}
			if c.Maxima(x) != maxima(x) {
				t.Fatalf("%s: the maxima of %v are %v", c.Name, x, c.Maxima(x))
			}
			if first, n := [Groups]float32(x), 1+length%Groups; c.Ranks(first, n) != ranks(first, n) {
				t.Fatalf("%s: among %d, the ranks of %v are %v", c.Name, n, first, c.Ranks(first, n))
			}
		}
	}
}

package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func random(r *rand.Rand, rows, cols int) Matrix {
	var m Matrix
	m.Resize(rows, cols)
	for i := range m.Data {
		m.Data[i] = float32(r.NormFloat64())
	}
	return m
}

func eachKernel(t *testing.T, test func(t *testing.T, c *CPU, p Precision)) {
	for _, c := range Supported() {
		for p := range precisions {
			t.Run(c.Name+"/"+p.String(), func(t *testing.T) { test(t, c, p) })
		}
	}
}

func product(c *CPU, p Precision, x, m Matrix, bias []float32, workers int) Matrix {
	w := c.NewWeights(p)
	w.Pack(m, bias, workers)
	var dst Matrix
	dst.Resize(x.Rows, m.Rows)
	w.Apply(dst, x, new(Scratch), workers)
	return dst
}

func exactDot(x, y []float32) (sum float64) {
	for i := range x {
		sum += float64(x[i]) * float64(y[i])
	}
	return sum
}

func near(t *testing.T, what string, got float32, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(float64(got)-want) <= tolerance) {
		t.Fatalf("%s = %v, want %v ± %v", what, got, want, tolerance)
	}
}

// tolerances is the error allowed for each unit of the product of two vectors' lengths.
var tolerances = [precisions]float64{Float32: 1e-6, Int16: 1e-4, Int8: 2e-2}

func TestProductMatchesDefinitionAndTwin(t *testing.T) {
	eachKernel(t, func(t *testing.T, c *CPU, p Precision) {
		r, inGo := rand.New(rand.NewPCG(1, 2)), plain
		inGo.narrowPairs = c.narrowPairs
		for range 150 {
			rows, inputs, outputs := 1+r.IntN(20), 1+r.IntN(70), 1+r.IntN(70)
			if r.IntN(2) == 0 {
				inputs = 8 * (1 + r.IntN(20))
			}
			x, m, bias := random(r, rows, inputs), random(r, outputs, inputs), random(r, 1, outputs).Row(0)
			got, twin := product(c, p, x, m, bias, 1+r.IntN(3)), product(&inGo, p, x, m, bias, 1)
			for i := range rows {
				for j := range outputs {
					what := fmt.Sprintf("%dx%dx%d at %d,%d", rows, inputs, outputs, i, j)
					size := 1 + math.Sqrt(exactDot(x.Row(i), x.Row(i))*exactDot(m.Row(j), m.Row(j)))
					near(t, what, got.Row(i)[j], exactDot(x.Row(i), m.Row(j))+float64(bias[j]), tolerances[p]*size)
					near(t, what+" against the twin", got.Row(i)[j], float64(twin.Row(i)[j]), 2e-5*size)
				}
			}
		}
	})
}

// Equal and opposite vectors give the largest sums, which must neither wrap nor saturate.
func TestProductDoesNotOverflow(t *testing.T) {
	const inputs = 4096
	var x Matrix
	x.Resize(6, inputs)
	for k := range inputs {
		x.Row(0)[k], x.Row(1)[k], x.Row(2)[k] = 3, -3, float32(k%2)
	}
	x.Row(3)[7] = 1e6
	rotate(x.Row(4), x.Row(0)) // 8 bits rotate it back; row 5 stays zero
	eachKernel(t, func(t *testing.T, c *CPU, p Precision) {
		got := product(c, p, x, x, nil, 1)
		for i := range x.Rows {
			for j := range x.Rows {
				size := math.Sqrt(exactDot(x.Row(i), x.Row(i)) * exactDot(x.Row(j), x.Row(j)))
				near(t, fmt.Sprint(i, j), got.Row(i)[j], exactDot(x.Row(i), x.Row(j)), 0.01*size)
			}
		}
	})
}

func TestRowsAreIndependent(t *testing.T) {
	eachKernel(t, func(t *testing.T, c *CPU, p Precision) {
		r := rand.New(rand.NewPCG(3, 4))
		x, m := random(r, 19, 64), random(r, 40, 64)
		all := product(c, p, x, m, nil, 3)
		for i := range x.Rows {
			if alone := product(c, p, x.View(i, 0, 1, x.Cols), m, nil, 1); !slices.Equal(alone.Row(0), all.Row(i)) {
				t.Fatalf("row %d differs when it is alone", i)
			}
		}
	})
}

func TestTransposedProductStaysInItsView(t *testing.T) {
	for _, c := range Supported() {
		r := rand.New(rand.NewPCG(5, 6))
		w := c.NewWeights(Float32)
		for _, n := range []int{70, 32, 9, 1} {
			x, m, whole := random(r, n, 11), random(r, 11, n), random(r, n+2, n+2)
			want := slices.Clone(whole.Data)
			for i := range n {
				for j := range n {
					at := &want[(i+1)*whole.Stride+j+1]
					*at = 0
					for k, v := range x.Row(i) {
						*at += v * m.Row(k)[j]
					}
				}
			}
			w.PackTransposed(m)
			w.Apply(whole.View(1, 1, n, n), x, nil, 1)
			for i, v := range whole.Data {
				near(t, fmt.Sprint(c.Name, " ", n, " at ", i), v, float64(want[i]), 1e-5)
			}
		}
	}
}

func TestVectorFunctions(t *testing.T) {
	for _, c := range Supported() {
		r := rand.New(rand.NewPCG(7, 8))
		for _, n := range []int{2, 7, 8, 16, 100, 384} {
			m := random(r, 4, n)
			x, y, gain, bias := m.Row(0), m.Row(1), m.Row(2), m.Row(3)
			check := func(name string, apply func(x []float32), want func(i int) float64) {
				got := slices.Clone(x)
				apply(got)
				for i, v := range got {
					near(t, fmt.Sprintf("%s %s of %d at %d", c.Name, name, n, i), v, want(i), 5e-6)
				}
			}
			sum := func(i int) float64 { return float64(x[i]) + float64(y[i]) }
			check("Add", func(x []float32) { c.Add(x, y) }, sum)

			var mean, variance float64
			for i := range n {
				mean += sum(i) / float64(n)
			}
			for i := range n {
				variance += math.Pow(sum(i)-mean, 2) / float64(n)
			}
			check("AddNorm", func(x []float32) { c.AddNorm(x, y, gain, bias, 0.01) }, func(i int) float64 {
				return (sum(i)-mean)/math.Sqrt(variance+0.01)*float64(gain[i]) + float64(bias[i])
			})

			x[0], x[1] = 1e4, -1e4
			check("GELU", c.GELU, func(i int) float64 {
				return float64(x[i]) * (1 + math.Erf(float64(x[i])/math.Sqrt2)) / 2
			})

			x[0], x[1] = 1, float32(math.Inf(-1))
			var total float64
			for _, v := range x {
				total += math.Exp(3 * float64(v))
			}
			check("Softmax", func(x []float32) { c.Softmax(x, 3) }, func(i int) float64 {
				return math.Exp(3*float64(x[i])) / total
			})
		}
	}
}

func BenchmarkProduct(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 2))
	for p := range precisions {
		for _, shape := range [][3]int{{48, 384, 64}, {240, 384, 1536}, {240, 1536, 384}, {240, 768, 3072}, {240, 3072, 768}} {
			rows, inputs, outputs := shape[0], shape[1], shape[2]
			b.Run(fmt.Sprintf("%s/%dx%dx%d", p, rows, inputs, outputs), func(b *testing.B) {
				x, dst, w := random(r, rows, inputs), random(r, rows, outputs), Best().NewWeights(p)
				w.Pack(random(r, outputs, inputs), nil, 1)
				var scratch Scratch
				for b.Loop() {
					w.Apply(dst, x, &scratch, 1)
				}
				b.ReportMetric(float64(2*rows*inputs*outputs*b.N)/float64(b.Elapsed()), "GFLOP/s")
			})
		}
	}
}

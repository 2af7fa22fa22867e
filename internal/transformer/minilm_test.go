package transformer_test

import (
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"threatlinker/internal/hub"
	"threatlinker/internal/kernel"
	"threatlinker/internal/testenv"
	"threatlinker/internal/transformer"
)

const description = "SQL injection in the café's login form (v2.1) lets remote attackers read users' password hashes."

// miniLM takes the model from the cache. Only CI downloads it.
func miniLM(tb testing.TB, p kernel.Precision) *transformer.Encoder {
	tb.Helper()
	const name = "sentence-transformers/all-MiniLM-L6-v2"
	files, err := hub.Open(tb.Context(), name, hub.Options{Offline: os.Getenv("CI") == ""})
	if err != nil {
		testenv.Missing(tb, "needs "+name+": "+err.Error())
	}
	e, err := transformer.Load(files, transformer.Options{Precision: p})
	if err != nil {
		tb.Fatal(err)
	}
	return e
}

// The expected values are what sentence-transformers gives.
func TestMiniLMMatchesSentenceTransformers(t *testing.T) {
	tokens := []int32{101, 29296, 13341, 1999, 1996, 7668, 1005, 1055, 8833, 2378, 2433, 1006, 1058, 2475, 1012, 1015, 1007, 11082, 6556, 17857, 3191, 5198, 1005, 20786, 23325, 2229, 1012, 102}
	start := []float64{0.0203456, 0.0024535, -0.0740320, -0.0213741, -0.0423945, 0.0236377, 0.1035292, -0.0430624}
	for p, tolerance := range []float64{kernel.Float32: 2e-6, kernel.Int16: 2e-4, kernel.Int8: 1e-2} {
		e := miniLM(t, kernel.Precision(p))
		if got := e.Tokenize(description)[0]; !slices.Equal(got, tokens) {
			t.Fatalf("tokens %v, want %v", got, tokens)
		}
		for i, got := range embed(t, e, description).Row(0)[:len(start)] {
			if math.Abs(float64(got)-start[i]) > tolerance {
				t.Errorf("%s: element %d is %v, want %v", kernel.Precision(p), i, got, start[i])
			}
		}
	}
}

func BenchmarkMiniLM(b *testing.B) {
	var texts []string
	for i := range 32 {
		texts = append(texts, strings.Repeat(description, 1+i%5))
	}
	for _, p := range []kernel.Precision{kernel.Float32, kernel.Int16, kernel.Int8} {
		b.Run(p.String()+"/load", func(b *testing.B) {
			for b.Loop() {
				miniLM(b, p)
			}
		})
		for name, texts := range map[string][]string{"one": texts[2:3], "many": texts} {
			b.Run(p.String()+"/"+name, func(b *testing.B) {
				e := miniLM(b, p)
				for b.Loop() {
					embed(b, e, texts...)
				}
			})
		}
	}
}

package linear

import (
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"threatlinker/internal/testenv"
)

func near(a, b float32, tolerance float64) bool { return math.Abs(float64(a-b)) <= tolerance }

func TestActivationsMatchTheirDefinitions(t *testing.T) {
	testenv.Check(t, func(t *rapid.T) {
		scores := rapid.SliceOfN(rapid.Float32Range(-100, 100), 1, 20).Draw(t, "scores")
		var total float64
		for _, s := range scores {
			total += math.Exp(float64(s))
		}
		got := append([]float32(nil), scores...)
		Softmax(got)
		for i, s := range scores {
			if !near(got[i], float32(math.Exp(float64(s))/total), 1e-4) || !near(Sigmoid(s), float32(1/(1+math.Exp(float64(-s)))), 1e-4) {
				t.Fatalf("score %v: softmax %v, sigmoid %v", s, got[i], Sigmoid(s))
			}
		}
	})
}

func TestMatrixSurvivesPackingAndExplainsItsScores(t *testing.T) {
	testenv.Check(t, func(t *rapid.T) {
		const columns = 6
		weight := rapid.Custom(func(t *rapid.T) Weight {
			return Weight{rapid.Int32Range(0, columns-1).Draw(t, "column"), rapid.Float32Range(-5, 5).Draw(t, "value")}
		})
		fit := &Fit{Rows: rapid.SliceOfN(rapid.SliceOfNDistinct(weight, 0, 5, func(w Weight) int32 { return w.Column }), 1, 8).Draw(t, "rows")}
		data, _ := NewMatrix(fit.Rows).MarshalBinary()
		var m Matrix
		if err := m.UnmarshalBinary(data); err != nil {
			t.Fatal(err)
		}
		var features []Feature
		var positive float32
		for r, row := range fit.Rows {
			features = append(features, Feature{Row: int32(r), Value: 0.5})
			for _, w := range row {
				if w.Column == 0 {
					positive += 0.5 * max(0, w.Value)
				}
			}
		}
		var sum Sum
		want := make([]float32, columns)
		sum.Add(&m, features[:1])
		sum.Add(&m, features)
		fit.Scores(want, features)
		for c := range want {
			if !near(sum.Scores[c], want[c], 0.03) {
				t.Fatalf("column %d is %v, want %v", c, sum.Scores[c], want[c])
			}
		}
		sum.Want(0)
		sum.Explain(0, 0)
		for _, c := range sum.Explanation(0).Context {
			positive -= c.Amount()
		}
		if !near(positive, 0, 0.03) {
			t.Fatalf("%v of column 0 is unexplained", positive)
		}
	})
}

// Row r speaks for column r%3, and row 9 is in every example.
func toyExamples() []Example {
	var examples []Example
	for i := range int32(90) {
		examples = append(examples, Example{Features: []Feature{{i % 9, 1}, {9, 0.3}}, Targets: []Weight{{i % 3, 1}}, Weight: 1})
	}
	return examples
}

func TestFitLearnsAndRepeats(t *testing.T) {
	for _, exclusive := range []bool{true, false} {
		plan := Plan{Rows: 10, Columns: 3, Exclusive: exclusive, Epochs: 30, Rate: 0.5, Dropout: 0.1, Prune: 0.01, Seed: 7}
		fit, err := plan.Fit(t.Context(), toyExamples())
		if err != nil {
			t.Fatal(err)
		}
		scores := make([]float32, 3)
		for _, e := range toyExamples() {
			fit.Scores(scores, e.Features)
			if Activate(scores, exclusive); scores[e.Targets[0].Column] < 0.9 {
				t.Fatalf("exclusive %v: %v gives %v", exclusive, e.Features, scores)
			}
		}
		if again, _ := plan.Fit(t.Context(), toyExamples()); !reflect.DeepEqual(fit, again) {
			t.Error("the same seed gives other weights")
		}
	}
}

func TestCellKeepsItsColumnAndThreeDigits(t *testing.T) {
	testenv.Check(t, func(t *rapid.T) {
		w := Weight{rapid.Int32Range(0, MaxColumns-1).Draw(t, "column"), rapid.Float32Range(leastWeight, 500).Draw(t, "size")}
		if rapid.Bool().Draw(t, "negative") {
			w.Value = -w.Value
		}
		if c := newCell(w); c%MaxColumns != uint32(w.Column) || !near(math.Float32frombits(c)/w.Value, 1, 0.001) {
			t.Fatalf("%v became column %d with %v", w, c%MaxColumns, math.Float32frombits(c))
		}
	})
}

func TestNetworkLearnsWhatNoLineCan(t *testing.T) {
	// The right candidate has exactly one of two signals.
	candidates := []Signals{{0, 0}, {1, 1}, {0, 1}, {1, 0}}
	lists := make([]List, 200)
	for i := range lists {
		lists[i] = List{candidates, []float32{0, 0, 0.5, 0.5, 0}, 1}
	}
	if p := FitNetwork(lists, 10, 0.1, 1).NewChooser().Choose(nil, candidates); p[2]+p[3] < 0.9 {
		t.Errorf("probabilities are %v", p)
	}
}

func TestCalibrateFindsTheLine(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	points := make([]Point, 20000)
	for i := range points {
		score := 10*rng.Float32() - 5
		points[i] = Point{score, rng.Float32() < Sigmoid(0.6*score+1), 1}
	}
	if slope, intercept := Calibrate(points); !near(slope, 0.6, 0.05) || !near(intercept, 1, 0.08) {
		t.Errorf("got %v·x + %v", slope, intercept)
	}
}

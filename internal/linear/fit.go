package linear

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
)

// An Example is one labelled input.
type Example struct {
	Features []Feature
	// Targets holds the probability of each column that has any.
	Targets []Weight
	Weight  float32
	// Offsets, if any, are the scores of another model, which the fit corrects.
	Offsets []float32
}

// A Plan says how to fit a logistic regression.
type Plan struct {
	Rows, Columns int
	// Exclusive means that the columns compete in a softmax. Otherwise each is a yes or no.
	Exclusive bool
	Epochs    int
	Rate      float32
	// Dropout is the share of features hidden at each step. It is the only regularisation.
	Dropout float32
	// Support is how many examples must show a row with a column for the pair to get a weight.
	// With 0, every row that occurs gets every column.
	Support int
	// Prune drops, halfway, the weights whose worth is less than this. The rest make up for them.
	Prune float32
	// NoBias leaves an input without features at its offsets.
	NoBias bool
	// Done, if set, is called after each epoch.
	Done func()
	Seed uint64
}

// A Fit is a fitted regression.
type Fit struct {
	Rows [][]Weight
	Bias []float32
}

// Scores sets scores to the fit's output before the softmax or sigmoid.
func (f *Fit) Scores(scores []float32, features []Feature) {
	copy(scores, f.Bias)
	for _, x := range features {
		for _, w := range f.Rows[x.Row] {
			scores[w.Column] += x.Value * w.Value
		}
	}
}

// Take replaces some columns by those of another fit of the same shape.
func (f *Fit) Take(other *Fit, columns []int32) {
	taken := make([]bool, len(f.Bias))
	for _, c := range columns {
		taken[c], f.Bias[c] = true, other.Bias[c]
	}
	for r, row := range other.Rows {
		f.Rows[r] = slices.DeleteFunc(f.Rows[r], func(w Weight) bool { return taken[w.Column] })
		for _, w := range row {
			if taken[w.Column] {
				f.Rows[r] = append(f.Rows[r], w)
			}
		}
	}
}

// Fit runs stochastic gradient descent. The same plan and examples give the same weights.
func (p Plan) Fit(ctx context.Context, examples []Example) (*Fit, error) {
	fit := &Fit{Rows: p.support(examples), Bias: p.prior(examples)}
	rng := rand.New(rand.NewPCG(p.Seed, 0))
	errs := make([]float32, p.Columns, p.Columns+lanes)
	var kept []Feature
	for epoch := range p.Epochs {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if p.Prune > 0 && epoch == p.Epochs/2 {
			p.prune(fit, examples)
		}
		for step, i := range rng.Perm(len(examples)) {
			done := (float32(epoch) + float32(step)/float32(len(examples))) / float32(p.Epochs)
			kept = p.drop(kept[:0], examples[i].Features, rng)
			p.errors(errs, fit, kept, &examples[i])
			fit.step(kept, errs, p.Rate*(1-done)*examples[i].Weight, p.NoBias)
		}
		if p.Done != nil {
			p.Done()
		}
	}
	return fit, nil
}

func (p Plan) drop(kept, features []Feature, rng *rand.Rand) []Feature {
	for _, f := range features {
		if rng.Float32() >= p.Dropout {
			kept = append(kept, Feature{Row: f.Row, Value: f.Value / (1 - p.Dropout)})
		}
	}
	return kept
}

// errors sets errs to the predicted probabilities less the targets.
func (p Plan) errors(errs []float32, fit *Fit, features []Feature, e *Example) {
	fit.Scores(errs, features)
	for c, offset := range e.Offsets {
		errs[c] += offset
	}
	Activate(errs, p.Exclusive)
	for _, t := range e.Targets {
		errs[t.Column] -= t.Value
	}
}

// biasRate slows the bias, which every example moves.
const biasRate = 0.01

func (f *Fit) step(features []Feature, errs []float32, rate float32, noBias bool) {
	for _, x := range features {
		row, size := f.Rows[x.Row], rate*x.Value
		for i := range row {
			row[i].Value -= size * errs[row[i].Column]
		}
	}
	if !noBias {
		for c, e := range errs {
			f.Bias[c] -= biasRate * rate * e
		}
	}
}

// prior returns the biases that predict each column's frequency.
func (p Plan) prior(examples []Example) []float32 {
	bias := make([]float32, p.Columns)
	if p.NoBias {
		return bias
	}
	var total float32
	for _, e := range examples {
		total += e.Weight
		for _, t := range e.Targets {
			bias[t.Column] += e.Weight * t.Value
		}
	}
	for c, count := range bias {
		if share := (count + 0.5) / (total + 1); p.Exclusive {
			bias[c] = float32(math.Log(float64(share)))
		} else {
			bias[c] = Logit(share)
		}
	}
	return bias
}

// Package distil fine-tunes a sentence encoder on several tasks at once, and teaches its answers to a small network.
package distil

import (
	"runtime"
	"slices"

	"threatlinker/internal/kernel"
	"threatlinker/internal/linear"
	"threatlinker/internal/model"
	"threatlinker/internal/nn"
)

// A Head is a run of a network's outputs that answers one question.
type Head struct {
	model.Span
	// Exclusive means that the outputs compete in a softmax. Otherwise each is a yes or no.
	Exclusive bool
	// Base, if set, is the head that this one corrects, for a labeller with ways of its own.
	Base *Head
	// Slope and Intercept, if set, are a line that the small network's outputs go through once it is trained.
	Slope, Intercept float32
}

// Heads lays heads side by side.
type Heads []*Head

// Columns returns the number of outputs.
func (hs Heads) Columns() int {
	if len(hs) == 0 {
		return 0
	}
	return hs[len(hs)-1].End
}

// Add appends a head of so many outputs.
func (hs *Heads) Add(outputs int, exclusive bool) *Head {
	h := &Head{Start: hs.Columns(), End: hs.Columns() + outputs, Exclusive: exclusive}
	*hs = append(*hs, h)
	return h
}

// Correct appends a head that corrects another.
func (hs *Heads) Correct(base *Head) *Head {
	h := hs.Add(base.Len(), base.Exclusive)
	h.Base = base
	return h
}

// correction slows a correcting head, so that its base learns what the two have in common.
const correction = 0.3

// Probabilities returns the head's answer, given all outputs. It reuses buf.
func (h *Head) Probabilities(buf, outputs []float32) []float32 {
	buf = append(slices.Grow(buf[:0], len(outputs)), outputs[h.Start:h.End]...)
	if h.Base != nil {
		for i, base := range outputs[h.Base.Start:h.Base.End] {
			buf[i] = base + correction*buf[i]
		}
	}
	linear.Activate(buf, h.Exclusive)
	return buf
}

// A Lesson is a text with the right answers of some heads.
type Lesson struct {
	Text string
	// Features are the text as the small network reads it.
	Features []linear.Feature
	Answers  []Answer
}

// An Answer holds the probability of each of a head's outputs that has any.
type Answer struct {
	Head    *Head
	Targets []linear.Weight
	Weight  float32
}

// addGradients adds weight times the gradient of the answers' cross-entropy to the outputs', which have a row for each lesson.
func addGradients(outputs *nn.Tensor, lessons []*Lesson, weight float32) {
	cpu, grads := kernel.Best(), outputs.Grad()
	kernel.Parallel(outputs.Rows, runtime.GOMAXPROCS(0), func(from, to int) {
		var errs []float32
		for i := from; i < to; i++ {
			for _, a := range lessons[i].Answers {
				errs = a.Head.Probabilities(errs, outputs.Row(i))
				for _, t := range a.Targets {
					errs[t.Column] -= t.Value
				}
				grad, size := grads.Row(i), weight*a.Weight
				if base := a.Head.Base; base != nil {
					cpu.Mix(grad[base.Start:base.End], errs, 1, size, 0)
					size *= correction
				}
				cpu.Mix(grad[a.Head.Start:a.Head.End], errs, 1, size, 0)
			}
		}
	})
}

// priors returns the biases at which the yes-or-no heads predict each output's frequency.
func priors(heads Heads, lessons []*Lesson) []float32 {
	bias, totals := make([]float32, heads.Columns()), map[*Head]float32{}
	for _, l := range lessons {
		for _, a := range l.Answers {
			totals[a.Head] += a.Weight
			for _, t := range a.Targets {
				bias[a.Head.Start+int(t.Column)] += a.Weight * t.Value
			}
		}
	}
	for _, h := range heads {
		for c := h.Start; c < h.End; c++ {
			if bias[c] = linear.Logit((bias[c] + 0.5) / (totals[h] + 1)); h.Exclusive || h.Base != nil {
				bias[c] = 0
			}
		}
	}
	return bias
}

package finetune

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"threatlinker/internal/atomicfile"
	"threatlinker/internal/hub"
	"threatlinker/internal/kernel"
)

// A Rehearsal describes the first steps of a run, so that another framework can repeat them.
type Rehearsal struct {
	// Texts are the examples as the tokenizer gets them, and Tokens what it makes of them.
	Texts  []string
	Tokens [][]int32
	Steps  []RehearsedStep
}

// A RehearsedStep is one update.
type RehearsedStep struct {
	Lessons             []RehearsedLesson
	Rate, Loss, Seconds float64
}

// A RehearsedLesson is one input, of which the last Second tokens have the second type, with its right outputs.
type RehearsedLesson struct {
	IDs    []int32
	Second int
	Right  []int
	Shift  float32
}

// Rehearse makes up to so many steps. It leaves in dir the untrained model, and beside its
// weights the first step's gradients.safetensors, and the last one's trained.safetensors.
func Rehearse(ctx context.Context, files hub.Files, examples []Example, opts Options, precision kernel.Precision, steps int, dir string) (*Rehearsal, error) {
	t, err := prepare(files, examples, opts, precision)
	if err != nil {
		return nil, err
	}
	r := &Rehearsal{}
	for _, e := range examples {
		r.Texts, r.Tokens = append(r.Texts, t.wording(e.Text)), append(r.Tokens, t.tokenize(e.Text))
	}
	batches := slices.Collect(slices.Chunk(t.lessons(0), opts.BatchSize))
	if err := t.writeStart(ctx, batches[0], dir); err != nil {
		return nil, err
	}
	for _, batch := range batches[:min(steps, len(batches), t.steps)] {
		s, start := RehearsedStep{Rate: t.rate()}, time.Now()
		if err := t.step(ctx, batch); err != nil {
			return nil, err
		}
		s.Seconds, s.Loss, t.Loss = time.Since(start).Seconds(), t.Loss, 0
		for _, l := range batch {
			s.Lessons = append(s.Lessons, RehearsedLesson{l.input.IDs, l.input.Second, l.right, l.shift})
		}
		r.Steps = append(r.Steps, s)
	}
	return r, atomicfile.Write(filepath.Join(dir, "trained.safetensors"), t.network.WriteWeights)
}

func (t *trainer) writeStart(ctx context.Context, batch []lesson, dir string) error {
	files, err := t.files()
	if err != nil {
		return err
	}
	if err := writeFiles(dir, files); err != nil {
		return err
	}
	if _, err := t.gradient(ctx, batch); err != nil {
		return err
	}
	// Twice the weights and their gradients change places.
	for _, name := range []string{"model.safetensors", "gradients.safetensors"} {
		if err := atomicfile.Write(filepath.Join(dir, name), t.network.WriteWeights); err != nil {
			return err
		}
		for _, p := range t.network.Weights.Params {
			p.Data, p.Grad = p.Grad, p.Data
		}
	}
	for _, p := range t.network.Weights.Params {
		clear(p.Grad)
	}
	return nil
}

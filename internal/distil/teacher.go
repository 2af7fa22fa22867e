package distil

import (
	"context"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"

	"threatlinker/internal/hub"
	"threatlinker/internal/kernel"
	"threatlinker/internal/nn"
	"threatlinker/internal/progress"
	"threatlinker/internal/transformer"
)

const (
	teacherBatch = 32
	teacherRate  = 1.5e-4
	// passTokens is about how many tokens go forward and back together.
	passTokens = 640
	// A longer text keeps its first headTokens and its last tailTokens, which often name the consequence.
	headTokens, tailTokens = 80, 32
	// tokenDropout is the share of tokens hidden in training.
	tokenDropout = 0.07
	// gain multiplies the embedding and divides the last layer's weights, which makes that layer learn so much faster.
	gain = 5
)

// Options holds what both trainings share.
type Options struct {
	Seed     uint64
	Progress io.Writer
}

// A Teacher is an encoder under one linear layer.
type Teacher struct {
	Options
	encoder *transformer.Encoder
	norm    nn.Norm
	output  *nn.Linear
}

// FineTune takes an encoder through the lessons in order. Names holds a text for each output, or nothing. An output
// starts as the cosine with its text, so that labels with few lessons are still found by their meaning.
func FineTune(ctx context.Context, files hub.Files, heads Heads, names []string, lessons []*Lesson, opts Options) (*Teacher, error) {
	encoder, err := transformer.Load(files, transformer.Options{Precision: kernel.Best().Fastest(false), Trainable: true})
	if err != nil {
		return nil, err
	}
	t := &Teacher{Options: opts, encoder: encoder}
	if err := t.addOutput(ctx, heads, names, priors(heads, lessons)); err != nil {
		return nil, err
	}

	steps := (len(lessons) + teacherBatch - 1) / teacherBatch
	bar := progress.New(opts.Progress, "fine-tuning the encoder", int64(steps))
	defer bar.Done()
	optimizer, p, random := nn.NewAdamW(encoder.Weights(), false), transformer.NewPass(), rand.New(rand.NewPCG(opts.Seed, 2))
	for step := range steps {
		if err := t.learn(ctx, p, lessons[step*teacherBatch:min(len(lessons), (step+1)*teacherBatch)], random); err != nil {
			return nil, err
		}
		if err := optimizer.Step(step+1, teacherRate*nn.Schedule(step, steps)); err != nil {
			return nil, err
		}
		bar.Add(1)
	}
	return t, nil
}

func (t *Teacher) addOutput(ctx context.Context, heads Heads, names []string, bias []float32) error {
	ids := make([][]int32, len(names))
	for i, name := range names {
		ids[i] = t.tokenize(name)
	}
	weights, err := t.encoder.Embed(ctx, ids, nil)
	if err != nil {
		return err
	}
	w := t.encoder.Weights()
	for _, h := range heads {
		for c := h.Start; c < h.End; c++ {
			scale := float32(1) / gain
			if names[c] == "" {
				scale = 0
			} else if !h.Exclusive {
				scale, bias[c] = 0.4*scale, bias[c]-1 // all cosines are somewhat positive
			}
			w.CPU.Mix(weights.Row(c), weights.Row(c), scale, 0, 0)
		}
	}
	t.norm = w.Norm(nn.NewParam(slices.Repeat([]float32{gain}, weights.Cols), weights.Cols), nil, 1e-6)
	t.output = w.Linear(nn.NewParam(weights.Data, weights.Rows, weights.Cols), nn.NewParam(bias, len(bias)))
	return nil
}

// version matches version numbers, which say nothing and take many tokens.
var version = regexp.MustCompile(`\b[vV]?\d+(\.\w+)+\b,?`)

func (t *Teacher) tokenize(s string) []int32 {
	ids := t.encoder.Tokenize(version.ReplaceAllString(s[:min(len(s), 2000)], ""))[0]
	if len(ids) > headTokens+tailTokens {
		ids = slices.Delete(ids, headTokens, len(ids)-tailTokens)
	}
	return ids
}

func (t *Teacher) forward(ctx context.Context, p *transformer.Pass, inputs []transformer.Input) (*nn.Tensor, error) {
	sums, err := t.encoder.Sums(ctx, p, inputs)
	if err != nil {
		return nil, err
	}
	var normed, outputs nn.Tensor
	p.RMSNorm(&normed, sums, t.norm)
	p.Linear(&outputs, &normed, t.output)
	return &outputs, nil
}

// learn adds a batch's gradient to the parameters'.
func (t *Teacher) learn(ctx context.Context, p *transformer.Pass, batch []*Lesson, random *rand.Rand) error {
	inputs := make([]transformer.Input, len(batch))
	for i, l := range batch {
		ids := t.tokenize(l.Text)
		for j, id := range ids {
			if j == 0 || j == len(ids)-1 || random.Float32() >= tokenDropout {
				inputs[i].IDs = append(inputs[i].IDs, id)
			}
		}
	}
	for first, some := range transformer.Batches(inputs, passTokens) {
		p.Record(0, 0)
		outputs, err := t.forward(ctx, p, some)
		if err != nil {
			return err
		}
		addGradients(outputs, batch[first:], 1/float32(len(batch)))
		p.Backward()
	}
	return nil
}

// Answer calls use with the outputs for each lesson's text, on all cores.
func (t *Teacher) Answer(ctx context.Context, lessons []*Lesson, use func(l *Lesson, outputs []float32)) error {
	bar := progress.New(t.Progress, "asking the encoder", int64(len(lessons)))
	defer bar.Done()
	inputs := make([]transformer.Input, len(lessons))
	for i, l := range lessons {
		inputs[i].IDs = t.tokenize(l.Text)
	}
	return transformer.NewPool().Run(inputs, func(p *transformer.Pass, first int, batch []transformer.Input) error {
		outputs, err := t.forward(ctx, p, batch)
		if err != nil {
			return err
		}
		for i := range batch {
			use(lessons[first+i], outputs.Row(i))
		}
		bar.Add(int64(len(batch)))
		return nil
	})
}

package distil

import (
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"

	"threatlinker/internal/dense"
	"threatlinker/internal/kernel"
	"threatlinker/internal/nn"
	"threatlinker/internal/progress"
)

const (
	studentWidth  = 64
	studentEpochs = 6
	studentBatch  = 1024
	studentRate   = 0.006
	// termDropout is the share of a text's terms hidden at each step.
	termDropout = 0.25
	// firstSpread is the size of the vectors' random starting values.
	firstSpread = 0.015
)

type student struct {
	weights *nn.Weights
	vectors nn.Table
	layers  *dense.Layers
	pass    dense.Pass
	random  *rand.Rand
}

// Teach trains a small network on lessons whose features have rows below terms.
func Teach(ctx context.Context, heads Heads, terms int, lessons []*Lesson, opts Options) (*dense.Network, error) {
	s := newStudent(terms, priors(heads, lessons), opts.Seed)
	lessons = slices.Clone(lessons)
	step, steps := 0, studentEpochs*((len(lessons)+studentBatch-1)/studentBatch)
	bar := progress.New(opts.Progress, "distilling the encoder", int64(steps))
	defer bar.Done()
	optimizer := nn.NewAdamW(s.weights, false)
	for range studentEpochs {
		nn.Shuffle(lessons, s.random)
		for batch := range slices.Chunk(lessons, studentBatch) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			s.learn(batch)
			if err := optimizer.Step(step+1, studentRate*nn.Schedule(step, steps)); err != nil {
				return nil, err
			}
			step++
			bar.Add(1)
		}
	}
	for _, h := range heads {
		if h.Slope != 0 {
			s.rescale(h)
		}
	}
	return dense.NewNetwork(kernel.Dense(s.vectors.Data, studentWidth), heads.Columns(), s.weights.Params[1:]), nil
}

func (s *student) rescale(h *Head) {
	last := s.weights.Params[len(s.weights.Params)-2:]
	weights, bias := last[0].Data[h.Start*studentWidth:h.End*studentWidth], last[1].Data[h.Start:h.End]
	s.pass.CPU.Mix(weights, weights, h.Slope, 0, 0)
	s.pass.CPU.Mix(bias, bias, h.Slope, 0, h.Intercept)
}

func newStudent(terms int, bias []float32, seed uint64) *student {
	cpu := kernel.Best()
	s := &student{weights: &nn.Weights{CPU: cpu, Precision: cpu.Fastest(false), Trainable: true}, random: rand.New(rand.NewPCG(seed, 4))}
	s.pass.CPU, s.pass.Workers = cpu, runtime.GOMAXPROCS(0)
	s.vectors = s.weights.Table(s.randomParam(firstSpread, terms, studentWidth))
	s.layers = dense.NewLayers(s.weights, studentWidth, len(bias), func(shape ...int) *nn.Param {
		switch {
		case len(shape) == 1:
			return nn.NewParam(nil, shape...)
		case shape[0] == 1: // a normalization's gain
			return nn.NewParam(slices.Repeat([]float32{1}, shape[1]), shape...)
		}
		return s.randomParam(0.6/math.Sqrt(float64(shape[1])), shape...)
	})
	copy(s.weights.Params[len(s.weights.Params)-1].Data, bias)
	s.weights.Refresh()
	return s
}

func (s *student) randomParam(spread float64, shape ...int) *nn.Param {
	p := nn.NewParam(nil, shape...)
	for i := range p.Data {
		p.Data[i] = float32(spread * s.random.NormFloat64())
	}
	return p
}

// learn adds a batch's gradient to the parameters'.
func (s *student) learn(batch []*Lesson) {
	bags := make([][]kernel.Feature, len(batch))
	for i, l := range batch {
		for _, f := range l.Features {
			if s.random.Float32() >= termDropout {
				bags[i] = append(bags[i], f)
			}
		}
	}
	p := &s.pass
	p.Record(0, 0)
	p.Bags(&p.Sums, s.vectors, bags)
	s.layers.Run(p)
	addGradients(&p.Outputs, batch, 1/float32(len(batch)))
	p.Backward()
}

package finetune

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"threatlinker/internal/hub"
	"threatlinker/internal/kernel"
	"threatlinker/internal/nn"
	"threatlinker/internal/progress"
	"threatlinker/internal/transformer"
)

const (
	// passTokens is about how many tokens go forward and back together. A batch
	// takes as many passes as it needs, so memory does not grow with its size.
	passTokens = 512
	saveEvery  = 2 * time.Minute
)

// Train fine-tunes the network in files, and writes the epoch that validates best to the new folder dir.
// Until then its state is in a folder beside that. After an interruption, the same call goes on
// from there, and gives the same weights as a run without one.
func Train(ctx context.Context, files hub.Files, examples []Example, dir string, opts Options) error {
	work, err := newWorkspace(dir)
	if err != nil {
		return err
	}
	t, err := prepare(files, examples, opts, kernel.Best().Fastest(false))
	if err != nil {
		return err
	}
	if _, err := t.files(); err != nil { // it must not fail hours from now
		return err
	}
	if err := work.resume(t); err != nil {
		return err
	}
	if err := t.run(ctx, work); err != nil {
		if ctx.Err() != nil {
			t.notef("the same command resumes at step %d of %d", t.Step, t.steps)
			return errors.Join(err, work.save(t))
		}
		return err
	}
	t.Threshold = t.Best.Threshold
	t.notef("kept epoch %d: %s", t.BestEpoch, t.Best)
	return work.finish(t.Model)
}

type trainer struct {
	*Model
	position
	opts                 Options
	examples, validation []example
	optimizer            *nn.AdamW
	pass                 *transformer.Pass
	epochSteps, steps    int
}

// A position is how far training has come.
type position struct {
	// Step counts the updates made, and Validated the epochs scored.
	Step, Validated int
	// Loss is the sum over this epoch's steps.
	Loss      float64
	Best      score
	BestEpoch int
}

func newTrainer(m *Model, opts Options, examples, validation []example) *trainer {
	t := &trainer{
		Model: m, opts: opts, examples: examples, validation: validation,
		optimizer: nn.NewAdamW(m.network.Weights, m.Head == T5), pass: transformer.NewPass(),
	}
	t.epochSteps = (len(t.lessons(0))-1)/opts.BatchSize + 1
	t.steps = int(math.Ceil(opts.Epochs * float64(t.epochSteps)))
	return t
}

func (t *trainer) notef(format string, args ...any) {
	if t.opts.Progress != nil {
		_, _ = fmt.Fprintf(t.opts.Progress, format+"\n", args...)
	}
}

// lessons returns an epoch's lessons in order. Like all chance in training, that follows from the seed and the position.
func (t *trainer) lessons(epoch int) []lesson {
	random := rand.New(rand.NewPCG(t.opts.Seed, 1+uint64(epoch)))
	lessons := t.head.lessons(t.examples, t.opts.Negatives, random)
	nn.Shuffle(lessons, random)
	return lessons
}

func (t *trainer) run(ctx context.Context, work workspace) error {
	t.notef("training on %d records and validating on %d, for %d labels, in %d steps", len(t.examples), len(t.validation), len(t.Labels), t.steps)
	if t.Step > 0 {
		t.notef("resuming at step %d", t.Step)
	}
	epochs, started, firstStep := (t.steps-1)/t.epochSteps+1, time.Now(), t.Step
	for t.Validated < epochs {
		if err := t.runEpoch(ctx, work, fmt.Sprintf("epoch %d of %d", t.Validated+1, epochs)); err != nil {
			return err
		}
		s, err := t.validate(ctx)
		if err != nil {
			return err
		}
		if s.F1 >= t.Best.F1 {
			if err := work.keepBest(t.Model); err != nil {
				return err
			}
			t.Best, t.BestEpoch = s, t.Validated+1
		}
		loss := t.Loss / float64(t.Step-t.Validated*t.epochSteps)
		t.Validated, t.Loss = t.Validated+1, 0
		if err := work.save(t); err != nil {
			return err
		}
		left := time.Since(started) / time.Duration(max(t.Step-firstStep, 1)) * time.Duration(t.steps-t.Step)
		t.notef("epoch %d of %d: loss %.4f, %s; %s left", t.Validated, epochs, loss, s, left.Round(time.Second))
	}
	return nil
}

func (t *trainer) runEpoch(ctx context.Context, work workspace, label string) error {
	lessons, saved := t.lessons(t.Validated), time.Now()
	last := min((t.Validated+1)*t.epochSteps, t.steps)
	bar := progress.New(t.opts.Progress, label, int64(last-t.Step))
	defer bar.Done()
	for t.Step < last {
		batch := lessons[t.Step%t.epochSteps*t.opts.BatchSize:]
		if err := t.step(ctx, batch[:min(len(batch), t.opts.BatchSize)]); err != nil {
			return err
		}
		bar.Add(1)
		if time.Since(saved) > saveEvery {
			if err := work.save(t); err != nil {
				return err
			}
			saved = time.Now()
		}
	}
	return nil
}

// step makes one update. If it fails, the weights and the position are as they were.
func (t *trainer) step(ctx context.Context, batch []lesson) error {
	loss, err := t.gradient(ctx, batch)
	if err != nil {
		return err
	}
	if err := t.optimizer.Step(t.Step+1, t.rate()); err != nil {
		return err
	}
	t.Step, t.Loss = t.Step+1, t.Loss+loss
	return nil
}

// rate returns the next step's learning rate.
func (t *trainer) rate() float64 { return t.opts.Rate * nn.Schedule(t.Step, t.steps) }

// gradient returns a batch's mean loss, and adds its gradient to the parameters'.
func (t *trainer) gradient(ctx context.Context, batch []lesson) (float64, error) {
	random, total := rand.New(rand.NewPCG(^t.opts.Seed, uint64(t.Step))), 0.0
	for first, inputs := range transformer.Batches(inputsOf(batch), passTokens) {
		t.pass.Record(t.opts.Dropout, random.Uint64())
		loss, err := t.head.loss(ctx, t.pass, batch[first:][:len(inputs)], 1/float32(len(batch)))
		if err != nil {
			return 0, err
		}
		t.pass.Backward()
		total += loss
	}
	return total / float64(len(batch)), nil
}

package finetune

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"threatlinker/internal/catalog"
	"threatlinker/internal/hub"
	"threatlinker/internal/kernel"
	"threatlinker/internal/nn"
	"threatlinker/internal/transformer"
)

// An Example is a description with its right labels, each once.
type Example struct {
	Text   string
	Labels []*catalog.Entry
}

// Options configures training. Start from Defaults.
type Options struct {
	Head string
	// LongLabels has TARS read a tactic's goal after its name.
	LongLabels bool
	// Negatives is how many wrong texts TARS pairs a label with in an epoch, for each right one.
	Negatives float64
	// Layers, if not 0, keeps only so many of the network's layers. MaxTokens, if not 0, cuts texts short.
	Layers, MaxTokens int
	// Epochs may be a fraction.
	Epochs    float64
	BatchSize int
	// Rate is the peak learning rate. With 0 it is chosen to suit the network.
	Rate    float64
	Dropout float32
	// Holdout is the share of the examples that serve for validation alone.
	Holdout float64
	Seed    uint64
	// Progress receives a bar, and a line for each epoch.
	Progress io.Writer `json:"-"`
}

// Defaults returns the options of an ordinary run.
func Defaults() Options {
	return Options{Head: Classifier, Negatives: 2, Epochs: 4, BatchSize: 16, Dropout: 0.1, Holdout: 0.1, Seed: 1}
}

// Check returns an error for options that make no sense.
func (o *Options) Check() error {
	for _, c := range []struct {
		ok      bool
		problem string
	}{
		{slices.Contains(Heads(), o.Head), "the head must be classifier, tars or t5"},
		{!o.LongLabels || o.Head == TARS, "only the tars head reads long labels"},
		{o.Negatives > 0, "the number of negatives must be positive"},
		{o.Layers >= 0, "the number of layers must be positive"},
		{o.MaxTokens == 0 || o.MaxTokens >= MinTokens, "the token limit must be at least " + strconv.Itoa(MinTokens)},
		{o.Epochs > 0 && o.Epochs <= 10_000, "the number of epochs must be above 0 and at most 10,000"},
		{o.BatchSize > 0, "the batch size must be positive"},
		{o.Rate >= 0 && o.Rate < 1, "the learning rate must lie between 0 and 1"},
		{o.Dropout >= 0 && o.Dropout < 1, "the dropout must be at least 0 and below 1"},
		{o.Holdout > 0 && o.Holdout < 1, "the holdout must lie between 0 and 1"},
	} {
		if !c.ok {
			return errors.New(c.problem)
		}
	}
	return nil
}

// prepare loads the network, and splits the examples.
func prepare(files hub.Files, examples []Example, opts Options, precision kernel.Precision) (*trainer, error) {
	if err := opts.Check(); err != nil {
		return nil, err
	}
	s := Settings{Version: settingsVersion, Head: opts.Head, LongLabels: opts.LongLabels, Clean: true, MaxTokens: opts.MaxTokens}
	labels, counts := labelsOf(examples)
	if len(examples) < 2 || len(labels) < 2 {
		return nil, errors.New("fine-tuning needs at least two labelled records and two labels, and does well from some hundreds of records on")
	}
	last := transformer.Head{Seed: opts.Seed}
	for _, e := range labels {
		s.addLabel(e)
		// Starting at a label's log-odds spares the first epoch from learning how rare most are.
		last.Bias = append(last.Bias, float32(math.Log(float64(counts[e])/float64(len(examples)-counts[e]+1))))
	}
	if s.Head == TARS {
		last.Bias = []float32{last.Bias[len(labels)/4]}
	}
	// A model that has these very outputs goes on with them. A config.json that cannot be read fails below.
	if old := (config{}); files.JSON("config.json", &old) == nil && maps.Equal(old.Labels, s.numberedOutputs()) {
		last.Bias = nil
	}
	m, err := open(files, s, last, transformer.Options{Precision: precision, Trainable: true, Layers: opts.Layers})
	if err != nil {
		return nil, err
	}

	all := make([]example, len(examples))
	for i, e := range examples {
		all[i].text = m.tokenize(e.Text)
		for _, label := range e.Labels {
			all[i].labels = append(all[i].labels, slices.Index(labels, label))
		}
		slices.Sort(all[i].labels)
	}
	nn.Shuffle(all, rand.New(rand.NewPCG(opts.Seed, 0)))
	held := max(1, int(opts.Holdout*float64(len(all))))
	opts.Rate = cmp.Or(opts.Rate, m.usualRate())
	return newTrainer(m, opts, all[held:], all[:held]), nil
}

// labelsOf returns the examples' labels, the commonest first, and how many examples have each.
func labelsOf(examples []Example) ([]*catalog.Entry, map[*catalog.Entry]int) {
	counts := map[*catalog.Entry]int{}
	for _, e := range examples {
		for _, label := range e.Labels {
			counts[label]++
		}
	}
	return slices.SortedFunc(maps.Keys(counts), func(a, b *catalog.Entry) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(a.ID, b.ID))
	}), counts
}

// usualRate is the paper's for networks of its size. Narrower ones learn far faster at a higher one.
func (m *Model) usualRate() float64 {
	switch {
	case m.Head == T5:
		return 3e-3 // relative to each weight's size
	case m.network.Width <= 512:
		return 2e-4
	}
	return 3e-5
}

func (s *Settings) numberedOutputs() map[string]string {
	numbered := map[string]string{}
	for i, name := range s.outputs() {
		numbered[strconv.Itoa(i)] = name
	}
	return numbered
}

// files returns all of the model's folder but its weights.
func (m *Model) files() (map[string][]byte, error) {
	more := map[string]any{"threatlinker": m.Settings}
	if m.Head != T5 {
		numbers := map[string]int{}
		for i, name := range m.outputs() {
			numbers[name] = i
		}
		more["id2label"], more["label2id"], more["problem_type"] = m.numberedOutputs(), numbers, "multi_label_classification"
	}
	return m.network.Files(more)
}

// Package train makes models: the default one from the publishers' data, and adapters from a user's labels.
// The same input and seed always give the same weights.
package train

import (
	"context"
	"hash/crc32"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"threatlinker/internal/catalog"
	"threatlinker/internal/hub"
	"threatlinker/internal/input"
	"threatlinker/internal/linear"
	"threatlinker/internal/method/learned"
	"threatlinker/internal/model"
	"threatlinker/internal/progress"
	"threatlinker/internal/text"
)

// Options holds what all training shares.
type Options struct {
	Seed uint64
	// AsGiven keeps Adapt from also learning each record without its CWE and vector.
	AsGiven bool
	// Encoder, if set, is the sentence encoder that Model fine-tunes, and distils into a small network.
	Encoder hub.Files
	// Progress receives progress bars.
	Progress io.Writer
}

// A trainer builds a model in two stages, since patterns and techniques are learnt on top of the predicted context.
type trainer struct {
	Options
	corpus *Corpus
	// labelled holds the records of each labelled file.
	labelled   [][]input.Record
	wording    *wording
	vectorizer *vectorizer

	model  *model.Model
	layout model.Layout
	// parts are the fits so far.
	parts []part
}

// A part is a fit and the column of the model at which it starts.
type part struct {
	fit    *linear.Fit
	column int
}

// Model trains a whole model on a corpus and on labelled files, whose records all have descriptions.
func Model(ctx context.Context, corpus *Corpus, labelled [][]input.Record, opts Options) (*model.Model, error) {
	patterns := corpus.Catalog.Live(catalog.KindPattern)
	t := &trainer{Options: opts, corpus: corpus, labelled: labelled, wording: readWording(patterns)}
	t.model = &model.Model{
		Catalog: corpus.Catalog.WithoutProse(), Phrases: t.wording.phrases,
		Examples: make([]float32, len(patterns)), Techniques: t.findTechniques(),
	}
	t.model.Vocabulary = t.vocabulary(patterns)
	t.layout, t.vectorizer = t.model.Layout(), newVectorizer(t.model.Vocabulary)
	if opts.Encoder != nil {
		if err := t.distil(ctx); err != nil {
			return nil, err
		}
	}
	if err := t.fitContext(ctx); err != nil {
		return nil, err
	}

	// The network has seen the labels of every fold, so it has no say in what is cross-validated.
	if t.model.Network != nil {
		t.model.Shares.CWE = networkShares.CWE
	}
	base := learned.New(t.assemble())
	var techniques part
	var patternParts []part
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		techniques, err = t.fitTechniques(ctx, base.NewReader())
		return err
	})
	group.Go(func() (err error) {
		patternParts, err = t.fitPatterns(ctx, base.NewReader())
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if t.model.Network != nil {
		t.model.Shares = networkShares
	}
	return t.assemble(append(patternParts, techniques)...), nil
}

// leastCount is how many CVEs must hold a term. Rarer ones add size and no accuracy.
const leastCount = 8

func (t *trainer) vocabulary(patterns []*catalog.Entry) *linear.Vocabulary {
	bar := progress.New(t.Progress, "counting words", int64(len(t.corpus.CVEs)))
	defer bar.Done()
	var counts linear.Counts
	doc := new(text.Document)
	add := func(s string, times int) {
		doc.ReadClaims(s)
		counts.Add(doc, times)
	}
	for _, cve := range t.corpus.CVEs {
		add(cve.Description, 1)
		bar.Add(1)
	}
	// The words for a rare attack matter however few CVEs use them.
	for i, p := range patterns {
		add(sentences(t.wording.phrases[i], []string{p.Name}), leastCount)
		add(sentences(t.wording.examples[i], []string{p.Prose.Description}), leastCount/2)
	}
	for _, w := range t.corpus.Catalog.Live(catalog.KindWeakness) {
		add(w.Name, leastCount)
	}
	add(sentences(t.wording.ordinary), leastCount-1)
	return counts.Vocabulary(leastCount)
}

// assemble returns the model with the fits so far and some more.
func (t *trainer) assemble(more ...part) *model.Model {
	m := *t.model
	m.Matrix, m.Bias = join(t.layout.Rows(), t.layout.Columns(), slices.Concat(t.parts, more))
	return &m
}

// join puts fits side by side, and returns their weights and biases.
func join(rowCount, columns int, parts []part) (*linear.Matrix, []float32) {
	rows, bias := make([][]linear.Weight, rowCount), make([]float32, columns)
	for _, p := range parts {
		copy(bias[p.column:], p.fit.Bias)
		for r, row := range p.fit.Rows {
			for _, w := range row {
				rows[r] = append(rows[r], linear.Weight{Column: w.Column + int32(p.column), Value: w.Value})
			}
		}
	}
	return linear.NewMatrix(rows), bias
}

// fit runs a plan with a progress bar.
func (o Options) fit(ctx context.Context, label string, plan linear.Plan, examples []linear.Example) (*linear.Fit, error) {
	bar := progress.New(o.Progress, label, int64(plan.Epochs))
	defer bar.Done()
	plan.Seed, plan.Done = o.Seed, func() { bar.Add(1) }
	return plan.Fit(ctx, examples)
}

const (
	folds = 4
	// calibratedRanks is how many of each held-out answer's links calibrate the scores: those that users see.
	calibratedRanks = 5
)

// foldOf gives the same fold to all records of a group.
func foldOf(group string) int { return int(crc32.ChecksumIEEE([]byte(group)) / 7 % folds) }

package train

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"threatlinker/internal/catalog"
	"threatlinker/internal/cvss"
	"threatlinker/internal/input"
	"threatlinker/internal/linear"
	"threatlinker/internal/method/learned"
	"threatlinker/internal/model"
)

// fitContext fits the outputs that terms alone feed: weaknesses, CVSS facts and the gate.
func (t *trainer) fitContext(ctx context.Context) error {
	v := t.vectorizer
	rows := t.layout.TermRows.Len()
	jobs := []struct {
		label    string
		columns  model.Span
		examples []linear.Example
		plan     linear.Plan
	}{
		{"learning weaknesses", t.layout.CWE, v.examples(t.weaknessLabels()), linear.Plan{Exclusive: true, Epochs: 12, Rate: 1.2, Dropout: 0.2, Support: 1, Prune: 0.026}},
		{"learning CVSS", t.layout.Facts, v.examples(t.factLabels()), linear.Plan{Epochs: 4, Rate: 0.5, Dropout: 0.2, Prune: 0.06}},
		{"learning what a vulnerability is", t.layout.Gate, t.gateExamples(), linear.Plan{Epochs: 10, Rate: 2, Dropout: 0.4, Prune: 0.005, NoBias: true}},
	}
	t.parts = make([]part, len(jobs))
	group, ctx := errgroup.WithContext(ctx)
	for i, job := range jobs {
		group.Go(func() error {
			job.plan.Rows, job.plan.Columns = rows, job.columns.Len()
			fit, err := t.fit(ctx, job.label, job.plan, job.examples)
			t.parts[i] = part{fit, job.columns.Start}
			return err
		})
	}
	return group.Wait()
}

const (
	// Mapping practice has changed: a label's weight halves for every halfLife years before recentYear.
	recentYear, halfLife = 2021, 3
	// simplifiedShare is the part of a label that goes to its ancestor in NVD's short list,
	// since NVD's analysts give that where a CNA gives the child.
	simplifiedShare = 0.4
)

// weaknessLabels gathers the CWE ids of the corpus, of the labelled files, and of the catalog's own words.
func (t *trainer) weaknessLabels() []label {
	at := positions(t.layout.Weaknesses)
	var labels []label
	add := func(r *input.Record, ids []string, weight float32) {
		var targets []linear.Weight
		for _, target := range shared(columnsOf(t.model.Catalog, at, ids), 1) {
			if ancestor, ok := at[t.simplified(t.layout.Weaknesses[target.Column])]; ok {
				targets = append(targets, linear.Weight{Column: ancestor, Value: simplifiedShare * target.Value})
				target.Value *= 1 - simplifiedShare
			}
			targets = append(targets, target)
		}
		if len(targets) > 0 {
			labels = append(labels, label{Record: r, targets: targets, weight: weight})
		}
	}

	copies := map[string]float32{}
	for _, cve := range t.corpus.CVEs {
		copies[cve.Description]++
	}
	for i := range t.corpus.CVEs {
		cve := &t.corpus.CVEs[i]
		add(cve, cve.CWE, float32(math.Exp2(-float64(max(0, recentYear-year(cve)))/halfLife))/copies[cve.Description])
	}
	for _, r := range slices.Concat(t.labelled...) {
		add(&r, r.Labels.CWE, 1)
	}
	// The catalog's own words cover the weaknesses that few CVEs have.
	for _, w := range t.corpus.Catalog.Live(catalog.KindWeakness) {
		for _, s := range slices.Concat([]string{w.Name, w.Prose.Description}, w.AlternateTerms) {
			add(written(s), []string{w.ID}, 1)
		}
		for _, observed := range w.Prose.Observed {
			if t.corpus.Find(observed.CVE) != nil { // an excluded CVE stays out here too
				add(written(observed.Summary), []string{w.ID}, 0.3)
			}
		}
	}
	return labels
}

// simplified returns the nearest ancestor in NVD's short list of a weakness that is not in it.
func (t *trainer) simplified(w *catalog.Entry) string {
	for generation := w.Parents; !w.Simplified && len(generation) > 0; {
		var next []string
		for _, id := range generation {
			if parent := t.model.Catalog.Get(id); parent != nil && parent.Simplified {
				return id
			} else if parent != nil {
				next = append(next, parent.Parents...)
			}
		}
		generation = next
	}
	return ""
}

// year returns the year of a CVE id, and recentYear for any other.
func year(r *input.Record) int {
	if !input.IsCVE(r.ID) {
		return recentYear
	}
	y, _ := strconv.Atoi(r.ID[4:8])
	return y
}

// factLabels gathers the CVEs whose vectors settle every fact.
func (t *trainer) factLabels() []label {
	var labels []label
	for i := range t.corpus.CVEs {
		l, settled := label{Record: &t.corpus.CVEs[i], weight: 1}, true
		rating, _ := cvss.Parse(l.CVSS)
		for f := range model.Facts {
			settled = settled && model.Facts[f].Settles(&rating)
			if model.Facts[f].Holds(&rating) {
				l.targets = append(l.targets, certain(int32(f))...)
			}
		}
		if settled {
			labels = append(labels, l)
		}
	}
	return labels
}

// gateExamples sets descriptions and the names of attacks against ordinary sentences and lists of product names.
func (t *trainer) gateExamples() []linear.Example {
	const sample = 20_000
	var examples []linear.Example
	offset := []float32{learned.GateOffset}
	add := func(s string, targets []linear.Weight) {
		examples = append(examples, linear.Example{Features: t.vectorizer.features(s), Targets: targets, Weight: 1, Offsets: offset})
	}
	rng := rand.New(rand.NewPCG(t.Seed, 1))
	for range min(sample, len(t.corpus.CVEs)) {
		add(t.corpus.CVEs[rng.IntN(len(t.corpus.CVEs))].Description, certain(0))
		add(t.ordinaryText(rng), nil)
	}
	for i, p := range t.layout.Patterns {
		for _, s := range slices.Concat(t.wording.phrases[i], t.wording.examples[i], []string{p.Name}) {
			add(s, certain(0))
		}
	}
	for _, w := range t.layout.Weaknesses {
		add(w.Name, certain(0))
	}
	return examples
}

// ordinaryText mixes a few ordinary sentences with product names, which descriptions put between "in" and "before".
func (t *trainer) ordinaryText(rng *rand.Rand) string {
	var parts []string
	for range rng.IntN(4) {
		parts = append(parts, t.wording.ordinary[rng.IntN(len(t.wording.ordinary))])
	}
	for range rng.IntN(3) {
		description := t.corpus.CVEs[rng.IntN(len(t.corpus.CVEs))].Description
		_, rest, _ := strings.Cut(description, " in ")
		if name, _, ok := strings.Cut(rest, " before "); ok && len(name) < 50 {
			parts = append(parts, name)
		}
	}
	return sentences(parts)
}

package train

import (
	"context"
	"math"
	"slices"
	"strconv"

	"threatlinker/internal/catalog"
	"threatlinker/internal/input"
	"threatlinker/internal/linear"
	"threatlinker/internal/method"
	"threatlinker/internal/method/learned"
	"threatlinker/internal/model"
)

const (
	// perAssigner caps the examples of one pattern from one CNA, since some write theirs from templates.
	perAssigner = 20
	// assignerWeight is that of a CNA's label, since those are few beside the model-labelled ones.
	assignerWeight = 2.5
	// assignerVoice multiplies that in the fusion and its calibration, so that the scores are not the language model's alone.
	assignerVoice = 3
	// A labelled file lists the best pattern first, and later ones count for this much.
	laterLabel = 0.4
	// The weights of a phrase, and of a sentence from the catalog or an invented advisory.
	phraseWeight, sentenceWeight = 0.3, 1
)

// A patternCase is a CVE's right patterns, with an example for each of its queries.
type patternCase struct {
	label
	examples []linear.Example
}

// fitPatterns fits the three views of each pattern, and sets the model's fusion of them.
func (t *trainer) fitPatterns(ctx context.Context, reader *learned.Reader) ([]part, error) {
	var cases []patternCase
	for _, l := range t.patternLabels() {
		cases = append(cases, patternCase{l, l.inContext(reader)})
	}
	var written []linear.Example
	for _, l := range t.writtenPatterns() {
		written = append(written, l.inContext(reader)...)
	}
	profiles := t.profiles()
	// fitWithout fits the classifier on all folds but one.
	fitWithout := func(fold int, label string) ([]part, []float32, error) {
		examples, counts := slices.Clone(written), make([]float32, len(t.layout.Patterns))
		for _, c := range cases {
			if c.fold != fold && len(c.targets) > 0 {
				examples = append(examples, c.examples...)
				c.count(counts)
			}
		}
		plan := linear.Plan{Rows: t.layout.Rows(), Columns: len(counts), Exclusive: true, Epochs: 14, Rate: 2, Dropout: 0.4, Support: 1, Prune: 0.02}
		fit, err := t.fit(ctx, label, plan, examples)
		return append(slices.Clip(profiles), part{fit, t.layout.Labelled.Start}), counts, err
	}

	// The fusion must learn from the classifier's answers on CVEs that it has not seen.
	var lists []linear.List
	for fold := range folds {
		parts, counts, err := fitWithout(fold, "cross-validating patterns, fold "+strconv.Itoa(fold+1))
		if err != nil {
			return nil, err
		}
		m := t.assemble(parts...)
		m.Examples = counts
		lists = appendLists(lists, m, cases, fold)
	}
	t.fitFusion(lists)
	parts, counts, err := fitWithout(-1, "learning patterns")
	t.model.Examples = counts
	return parts, err
}

func (l *label) count(counts []float32) {
	for _, target := range l.targets {
		counts[target.Column] += target.Value
	}
}

// patternLabels gathers the labelled files' CAPEC labels and then the CNAs'. A fold holds a year's, or a CNA's, CVEs.
func (t *trainer) patternLabels() []label {
	at := positions(t.layout.Patterns)
	var labels []label
	seen := map[string]bool{}
	for _, r := range slices.Concat(t.labelled...) {
		// An empty list, unlike a missing one, says that no pattern fits.
		if columns := columnsOf(t.model.Catalog, at, r.Labels.CAPEC); len(columns) > 0 || r.Labels.CAPEC != nil && len(r.Labels.CAPEC) == 0 {
			group := r.Description
			if input.IsCVE(r.ID) {
				group = strconv.Itoa(year(&r))
			}
			seen[r.ID] = true
			labels = append(labels, label{Record: &r, targets: shared(columns, laterLabel), weight: 1, fold: foldOf(group)})
		}
	}
	given := map[[2]string]int{}
	for i := range t.corpus.CVEs {
		r := &t.corpus.CVEs[i]
		if columns := columnsOf(t.model.Catalog, at, r.CAPEC); len(columns) > 0 && !seen[r.ID] {
			key := [2]string{r.Assigner, r.CAPEC[0]}
			if given[key]++; given[key] <= perAssigner {
				labels = append(labels, label{Record: r, targets: shared(columns, 1), weight: assignerWeight, fold: foldOf(r.Assigner), habit: 1})
			}
		}
	}
	balance(labels, len(at))
	return labels
}

// balance weighs labels of rare patterns up, by the fourth root of their rarity. More than that costs accuracy even on a balanced set.
func balance(labels []label, patterns int) {
	counts := make([]float32, patterns)
	for _, l := range labels {
		l.count(counts)
	}
	for i, l := range labels {
		if len(l.targets) > 0 {
			labels[i].weight *= float32(math.Pow(float64(40/(5+counts[l.targets[0].Column])), 0.25))
		}
	}
}

// writtenPatterns gives every pattern labels, from the catalog and from the project's own wording.
func (t *trainer) writtenPatterns() []label {
	var labels []label
	for i, p := range t.corpus.Catalog.Live(catalog.KindPattern) {
		add := func(weight float32, texts ...string) {
			for _, s := range texts {
				labels = append(labels, label{Record: written(s), targets: certain(int32(i)), weight: weight})
			}
		}
		add(sentenceWeight, p.Name, p.Prose.Description)
		add(sentenceWeight, t.wording.examples[i]...)
		add(phraseWeight, t.wording.phrases[i]...)
	}
	return labels
}

// appendLists appends the candidates that a model finds for the cases of one fold.
func appendLists(lists []linear.List, m *model.Model, cases []patternCase, fold int) []linear.List {
	reader := learned.New(m).NewReader()
	for _, c := range cases {
		if c.fold != fold {
			continue
		}
		for i, q := range queries(c.Record) {
			e := c.examples[i]
			reader.Read(&q)
			chosen, signals := reader.Candidates()
			list := linear.List{Candidates: slices.Clone(signals), Targets: make([]float32, len(chosen)+1), Weight: e.Weight}
			if c.habit > 0 {
				list.Weight *= assignerVoice
			}
			none := &list.Targets[len(chosen)]
			*none = 1
			for _, target := range e.Targets {
				if at := slices.Index(chosen, int(target.Column)); at >= 0 {
					list.Targets[at] = target.Value
					*none -= target.Value
				}
			}
			lists = append(lists, list)
		}
	}
	return lists
}

// classifierLead is how far the fusion leans on the classifier, which is better in the end than in cross-validation.
const classifierLead = 0.3

// fitFusion fits the network, and then the line that calibrates its shares.
func (t *trainer) fitFusion(lists []linear.List) {
	t.model.Fusion = linear.FitNetwork(lists, 10, 0.005, t.Seed)
	learned.Lean(t.model.Fusion, classifierLead)
	var points []linear.Point
	var shares []float32
	chooser := t.model.Fusion.NewChooser()
	for _, list := range lists {
		shares = chooser.Choose(shares[:0], list.Candidates)
		for _, c := range method.Top(nil, shares[:len(list.Candidates)], calibratedRanks) {
			points = append(points, linear.Point{Score: linear.Logit(shares[c]), Right: list.Targets[c] > 0, Weight: list.Weight})
		}
	}
	t.model.Slope, t.model.Intercept = linear.Calibrate(points)
}

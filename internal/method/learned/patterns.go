package learned

import (
	"math"

	"threatlinker/internal/kernel"
	"threatlinker/internal/linear"
	"threatlinker/internal/method"
)

// candidates is how many patterns the fusion weighs. The rest follow in the order that chose them.
const candidates = 15

// cosineScale brings cosines to about the range of the other signals.
const cosineScale = 7

// usualLog and logScale do the same for the logarithm of the classifier's probability.
const usualLog, logScale = -4.5, 3

// Lean moves a fusion's scores a share of the way to the classifier's own.
func Lean(fusion *linear.Network, share float32) { fusion.Lean(signalLogLabelled, logScale, share) }

// A patternTree holds what the catalog says about the patterns, by position.
type patternTree struct {
	// parent is -1 at the top.
	parent   []int
	children [][]int
	// weaknesses lists those that CAPEC relates to each pattern, with a share that falls as more patterns have them.
	weaknesses [][]linear.Feature
	// fixed holds the signals that do not depend on the text.
	fixed []linear.Signals
}

// The signals of a candidate. Each is scaled to about [0, 1].
const (
	signalLogLabelled = iota
	signalLabelled
	signalProse
	signalWording
	signalKeyword
	signalTightPhrase
	signalLoosePhrase
	signalWeakness
	signalParent
	signalSiblings
	signalChildren
	signalLag
	signalMeta
	signalDetailed
	signalExamples
	signalWordingLag
)

func (m *Method) newPatternTree() patternTree {
	n := len(m.patterns.entries)
	t := patternTree{make([]int, n), make([][]int, n), make([][]linear.Feature, n), make([]linear.Signals, n)}
	related := map[string]float64{}
	for _, p := range m.patterns.entries {
		for _, id := range p.Weaknesses {
			related[id]++
		}
	}
	for i, p := range m.patterns.entries {
		t.parent[i] = -1
		for _, id := range p.Parents {
			if parent, ok := m.patterns.position[id]; ok {
				t.parent[i], t.children[parent] = parent, append(t.children[parent], i)
				break
			}
		}
		for _, id := range p.Weaknesses {
			if w, ok := m.weaknesses.position[id]; ok {
				t.weaknesses[i] = append(t.weaknesses[i], linear.Feature{Row: int32(w), Value: float32(1 / math.Sqrt(related[id]))})
			}
		}
		switch p.Abstraction {
		case "Meta":
			t.fixed[i][signalMeta] = 1
		case "Detailed":
			t.fixed[i][signalDetailed] = 1
		}
		t.fixed[i][signalExamples] = float32(math.Log1p(float64(m.model.Examples[i]))) / 3
	}
	return t
}

// fusion is a Reader's room for ranking patterns.
type fusion struct {
	keywords, rough, shares []float32
	matches                 matches
	chosen                  []int
	signals                 []linear.Signals
	chooser                 *linear.Chooser
}

// Candidates returns the likeliest patterns by a rough score, and their signals. Call it once for each Read.
func (r *Reader) Candidates() ([]int, []linear.Signals) {
	f, cpu := &r.fusion, kernel.Best()
	f.keywords = r.keywords.Score(&r.doc, f.keywords)
	r.phrases.find(&f.matches, &r.doc)

	labelled, prose, wording := r.layout.Labelled.Of(&r.scores), r.layout.Prose.Of(&r.scores), r.layout.Wording.Of(&r.scores)
	f.rough = append(f.rough[:0], labelled...)
	cpu.Mix(f.rough, prose, 1, cosineScale/2.0, 0)
	cpu.Mix(f.rough, wording, 1, cosineScale, 0)
	cpu.Mix(f.rough, f.keywords, 1, 1, 0)
	cpu.Mix(f.rough, f.matches.loose, 1, 2, 0)
	f.chosen = method.Top(f.chosen, f.rough, candidates)

	var bestWording float32
	f.signals = f.signals[:0]
	for c, i := range f.chosen {
		f.signals, bestWording = append(f.signals, r.tree.fixed[i]), max(bestWording, wording[i])
		f.signals[c][signalLogLabelled] = labelled[i]
	}
	linear.Softmax(labelled)
	// One logarithm turns all scores into logarithms of probabilities.
	logTotal := f.signals[0][signalLogLabelled] - float32(math.Log(float64(labelled[f.chosen[0]])+1e-30))
	for c, i := range f.chosen {
		s := &f.signals[c]
		s[signalLogLabelled] = (max(s[signalLogLabelled]-logTotal, -12) - usualLog) / logScale
		s[signalLabelled], s[signalProse], s[signalWording] = labelled[i], cosineScale*prose[i], cosineScale*wording[i]
		s[signalWordingLag] = cosineScale * (wording[i] - bestWording)
		s[signalLag] = (f.rough[i] - f.rough[f.chosen[0]]) / 5
		s[signalKeyword] = f.keywords[i]
		s[signalTightPhrase], s[signalLoosePhrase] = 1.5*f.matches.tight[i], 1.5*f.matches.loose[i]
		_, support := r.relatedWeakness(i)
		s[signalWeakness] = 3 * support
		s[signalChildren] = 2 * sum(labelled, r.tree.children[i])
		if parent := r.tree.parent[i]; parent >= 0 {
			s[signalParent] = 2 * labelled[parent]
			s[signalSiblings] = 2 * (sum(labelled, r.tree.children[parent]) - labelled[i])
		}
	}
	return f.chosen, f.signals
}

func sum(values []float32, at []int) (total float32) {
	for _, i := range at {
		total += values[i]
	}
	return total
}

// relatedWeakness returns the likeliest weakness that CAPEC relates to a pattern, and the support of them all.
func (r *Reader) relatedWeakness(pattern int) (best linear.Feature, support float32) {
	for _, w := range r.tree.weaknesses[pattern] {
		p := r.likelihoods[w.Row]
		if support += p * w.Value; p > best.Value {
			best = linear.Feature{Row: w.Row, Value: p}
		}
	}
	return best, support
}

// patternProbabilities sets out for the top likeliest patterns, and returns their positions, best first.
func (r *Reader) patternProbabilities(best []int, out []float32, top int) []int {
	f := &r.fusion
	chosen, signals := r.Candidates()
	if f.chooser == nil {
		f.chooser = r.model.Fusion.NewChooser()
	}
	f.shares = f.chooser.Choose(f.shares[:0], signals)
	calibrated := func(share float32) float32 {
		return r.gate * linear.Sigmoid(r.model.Slope*linear.Logit(share)+r.model.Intercept)
	}
	best = method.Top(best, f.shares[:len(chosen)], top)
	for rank, c := range best {
		best[rank], out[chosen[c]] = chosen[c], calibrated(f.shares[c])
	}
	if top > len(chosen) {
		least, last := calibrated(0), f.rough[chosen[len(chosen)-1]]
		for _, i := range method.Top(nil, f.rough, top)[len(chosen):] {
			best, out[i] = append(best, i), least/(2+last-f.rough[i])
		}
	}
	return best
}

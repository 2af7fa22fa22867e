package learned

import (
	"math"
	"slices"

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

// A node holds what the catalog says about a pattern. Its relatives are given by position.
type node struct {
	// The signals that do not depend on the text.
	meta, detailed, examples float32
	// parent is -1 at the top.
	parent   int32
	children []int32
}

// A patternTree holds the patterns' nodes.
type patternTree struct {
	nodes []node
	// related lists the patterns that CAPEC relates to each weakness.
	related [][]int32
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
	t := patternTree{make([]node, len(m.patterns.entries)), make([][]int32, len(m.weaknesses.entries))}
	for i, p := range m.patterns.entries {
		n := &t.nodes[i]
		n.parent, n.examples = -1, float32(math.Log1p(float64(m.model.Examples[i])))/3
		for _, id := range p.Parents {
			if parent, ok := m.patterns.position[id]; ok {
				n.parent, t.nodes[parent].children = int32(parent), append(t.nodes[parent].children, int32(i))
				break
			}
		}
		for _, id := range p.Weaknesses {
			if w, ok := m.weaknesses.position[id]; ok {
				t.related[w] = append(t.related[w], int32(i))
			}
		}
		switch p.Abstraction {
		case "Meta":
			n.meta = 1
		case "Detailed":
			n.detailed = 1
		}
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
	support                 []support
}

// A support is what the likely weaknesses say for a pattern.
type support struct {
	total float32
	// likeliest is the likeliest of those that CAPEC relates to it.
	likeliest linear.Feature
}

// findSupport carries each likely weakness to its patterns, with a share that falls as more patterns have it.
func (r *Reader) findSupport() []support {
	all := slices.Grow(r.fusion.support[:0], len(r.tree.nodes))[:len(r.tree.nodes)]
	clear(all)
	for _, w := range r.likely {
		p, related := r.likelihoods[w], r.tree.related[w]
		share := p * float32(1/math.Sqrt(float64(len(related))))
		for _, i := range related {
			if all[i].total += share; p > all[i].likeliest.Value {
				all[i].likeliest = linear.Feature{Row: int32(w), Value: p}
			}
		}
	}
	return all
}

// Candidates returns the likeliest patterns by a rough score, and their signals. Call it once for each Read.
func (r *Reader) Candidates() ([]int, []linear.Signals) {
	f, cpu := &r.fusion, kernel.Best()
	f.keywords = r.keywords.Score(&r.doc, f.keywords)
	r.phrases.find(&f.matches, &r.doc)
	f.support = r.findSupport()

	labelled, prose, wording := r.layout.Labelled.Of(&r.sum.Scores), r.layout.Prose.Of(&r.sum.Scores), r.layout.Wording.Of(&r.sum.Scores)
	f.rough = append(f.rough[:0], labelled...)
	cpu.Mix(f.rough, prose, 1, cosineScale/2.0, 0)
	cpu.Mix(f.rough, wording, 1, cosineScale, 0)
	cpu.Mix(f.rough, f.keywords, 1, 1, 0)
	cpu.Mix(f.rough, f.matches.loose, 1, 2, 0)
	f.chosen = method.Top(f.chosen, f.rough, candidates)

	var bestWording float32
	f.signals = slices.Grow(f.signals[:0], len(f.chosen))[:len(f.chosen)]
	clear(f.signals)
	for c, i := range f.chosen {
		n, s := &r.tree.nodes[i], &f.signals[c]
		s[signalMeta], s[signalDetailed], s[signalExamples], s[signalLogLabelled] = n.meta, n.detailed, n.examples, labelled[i]
		bestWording = max(bestWording, wording[i])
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
		s[signalWeakness] = 3 * f.support[i].total
		s[signalChildren] = 2 * sum(labelled, r.tree.nodes[i].children)
		if parent := r.tree.nodes[i].parent; parent >= 0 {
			s[signalParent] = 2 * labelled[parent]
			s[signalSiblings] = 2 * (sum(labelled, r.tree.nodes[parent].children) - labelled[i])
		}
	}
	return f.chosen, f.signals
}

func sum(values []float32, at []int32) (total float32) {
	for _, i := range at {
		total += values[i]
	}
	return total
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

package learned

import (
	"slices"

	"threatlinker/internal/dense"
	"threatlinker/internal/linear"
	"threatlinker/internal/method"
	"threatlinker/internal/model"
	"threatlinker/internal/text"
)

const (
	// contextWeaknesses is how many predicted weaknesses join the context.
	contextWeaknesses = 5
	// The context's weight against the text, whose features have about unit length.
	weaknessWeight = 0.5
	factWeight     = 0.15
	// How far a record's own CWE and CVSS replace the predicted ones. Records often give a vague or wrong CWE.
	statedWeakness = 0.5
	statedFact     = 0.8
	// GateOffset keeps the gate shut for a text without known terms.
	GateOffset = -3
)

// A Reader works out one query at a time. Training uses it too, so that a model
// learns from exactly what it sees later. It is not safe for concurrent use.
type Reader struct {
	*Method
	// reading is the current one of the readings.
	*reading
	readings [together]reading
	pass     dense.Pass

	sum  linear.Sum
	gate float32
	// likeliest holds the best predicted weaknesses.
	likeliest []int
	// likely lists the weaknesses in the context. Likelihoods holds their probabilities, and 0 for all others.
	likely      []int
	likelihoods []float32

	fusion     fusion
	logits     []float32
	answers    [4]answer
	everything []int
	terms      []text.Term
	quotes     []string
}

// NewReader returns a Reader of the method's model.
func (m *Method) NewReader() *Reader {
	return &Reader{Method: m, likelihoods: make([]float32, len(m.weaknesses.entries)), fusion: fusion{matches: newMatches(len(m.patterns.entries))}}
}

// Read runs the model on a query.
func (r *Reader) Read(q *method.Query) { r.read(&r.prepare([]method.Query{*q})[0]) }

func (r *Reader) read(g *reading) {
	r.reading = g
	r.sum.Start(r.model.Bias)
	r.sum.Add(r.model.Matrix, r.vector.Features)
	r.gate = linear.Sigmoid(r.sum.Scores[r.layout.Gate.Start] + GateOffset)

	r.addWeaknesses()
	r.addFacts()
	r.sum.Add(r.model.Matrix, r.vector.Features)
	r.blend(r.layout.Labelled.Of(&r.sum.Scores), r.layout.PatternOutputs, r.model.Shares.Patterns)
	r.favourNamed(r.layout.Labelled.Of(&r.sum.Scores))
}

// Features returns the features of the terms and the context. They are valid until the next Read.
func (r *Reader) Features() []linear.Feature { return r.vector.Features }

func (r *Reader) context() []linear.Feature { return r.vector.Features[len(r.vector.Terms):] }

func (r *Reader) addWeaknesses() {
	predicted := r.layout.CWE.Of(&r.sum.Scores)
	r.blend(predicted, r.layout.CWEOutputs, r.model.Shares.CWE)
	linear.Softmax(predicted)

	for _, i := range r.likely {
		r.likelihoods[i] = 0
	}
	r.likely = r.likely[:0]
	for _, id := range r.query.CWE {
		if i, ok := r.weaknesses.position[id]; ok {
			r.addLikely(i, 0)
		}
	}
	share := float32(1)
	if stated := len(r.likely); stated > 0 {
		share = (1 - statedWeakness) * r.gate
		for _, i := range r.likely {
			r.likelihoods[i] = (1 - share) / float32(stated)
		}
		r.gate = 1 // a record with a CWE is a vulnerability, whatever its text
	}
	r.likeliest = method.Top(r.likeliest, predicted, contextWeaknesses)
	for _, i := range r.likeliest {
		if predicted[i] > 0.01 {
			r.addLikely(i, share*predicted[i])
		}
	}
	for _, i := range r.likely {
		r.addContext(r.layout.WeaknessRows.Start+i, weaknessWeight*r.likelihoods[i])
	}
}

func (r *Reader) addLikely(weakness int, p float32) {
	if r.likelihoods[weakness] += p; !slices.Contains(r.likely, weakness) {
		r.likely = append(r.likely, weakness)
	}
}

func (r *Reader) addFacts() {
	rating := &r.query.CVSS
	predicted := r.layout.Facts.Of(&r.sum.Scores)
	linear.Activate(predicted, false)
	for i, p := range predicted {
		if fact := &model.Facts[i]; fact.Settles(rating) {
			p *= 1 - statedFact
			if fact.Holds(rating) {
				p += statedFact
			}
		}
		if p > 0.05 {
			r.addContext(r.layout.FactRows.Start+i, factWeight*p)
		}
	}
}

func (r *Reader) addContext(row int, value float32) {
	r.vector.Features = append(r.vector.Features, linear.Feature{Row: int32(row), Value: value})
}

// Probabilities sets out to the model's probability of each live entry of a task, before any adapter.
// Tactics have none: they follow from the techniques.
func (r *Reader) Probabilities(out []float32, task model.Task) {
	clear(out)
	r.everything = r.predict(r.everything, out, task, len(out))
}

// predict returns the top likeliest entries of a task, best first, and sets out for those alone. It reuses best.
func (r *Reader) predict(best []int, out []float32, task model.Task, top int) []int {
	switch task {
	case model.CAPEC:
		return r.patternProbabilities(best, out, top)
	case model.Techniques:
		return r.techniqueProbabilities(best, out, top)
	case model.CWE:
		predicted := r.layout.CWE.Of(&r.sum.Scores)
		if top <= len(r.likeliest) {
			best = append(best[:0], r.likeliest[:top]...)
		} else {
			best = method.Top(best, predicted, top)
		}
		for _, i := range best {
			out[i] = r.gate * predicted[i]
		}
		return best
	default:
		return best[:0]
	}
}

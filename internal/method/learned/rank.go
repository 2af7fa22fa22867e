package learned

import (
	"cmp"
	"slices"

	"threatlinker/internal/linear"
	"threatlinker/internal/method"
	"threatlinker/internal/model"
)

const (
	// A text is vague if its best pattern, weakness and technique all stay below these probabilities.
	vaguePattern, vagueWeakness, vagueTechnique = 0.15, 0.25, 0.35
)

// An answer is a Reader's room for one task.
type answer struct {
	probabilities []float32
	best          []int

	// These serve the task's adapter.
	vector linear.Vector
	sum    *linear.Sum
}

func (m *Method) labelsOf(task model.Task) *labels {
	switch task {
	case model.CAPEC:
		return &m.patterns
	case model.CWE:
		return &m.weaknesses
	case model.Techniques:
		return &m.techniques
	default:
		return &m.tactics
	}
}

// rank sets a ranking, in its old memory, to the answers to the query that was last read.
func (r *Reader) rank(ranking *method.Ranking, top int) {
	patterns, weaknesses, techniques, tactics := &r.answers[0], &r.answers[1], &r.answers[2], &r.answers[3]
	r.choose(patterns, model.CAPEC, top)
	r.choose(weaknesses, model.CWE, top)
	r.choose(techniques, model.Techniques, top)
	if r.tactics.adapter != nil {
		r.chooseTactics(tactics)
	}
	r.sum.Explain(len(r.vector.Terms), leastEvidence)

	ranking.CAPEC, ranking.CWE = r.links(ranking.CAPEC, patterns, model.CAPEC), r.links(ranking.CWE, weaknesses, model.CWE)
	ranking.Techniques, ranking.Tactics = r.links(ranking.Techniques, techniques, model.Techniques), r.links(ranking.Tactics, tactics, model.Tactics)
	ranking.Vague = first(ranking.CAPEC) < vaguePattern && first(ranking.CWE) < vagueWeakness && first(ranking.Techniques) < vagueTechnique
}

func first(links []method.Scored) float64 {
	if len(links) == 0 {
		return 0
	}
	return links[0].Score
}

// choose finds the top entries of a task, and asks for what lies behind them.
func (r *Reader) choose(ans *answer, task model.Task, top int) {
	l := r.labelsOf(task)
	ans.probabilities = slices.Grow(ans.probabilities[:0], len(l.entries))[:len(l.entries)]
	if l.adapter == nil {
		ans.best = r.predict(ans.best, ans.probabilities, task, top)
	} else {
		r.Probabilities(ans.probabilities, task)
		r.adapt(ans, l.adapter)
		ans.best = method.Top(ans.best, ans.probabilities, top)
	}

	for _, i := range ans.best {
		r.sum.Want(r.column(task, i))
	}
}

// column returns the one whose weights speak for an entry.
func (m *Method) column(task model.Task, entry int) int {
	switch {
	case task == model.CAPEC:
		return m.layout.Labelled.Start + entry
	case task == model.CWE:
		return m.layout.CWE.Start + entry
	case task == model.Techniques && m.learntAt[entry] != nil:
		return m.learntAt[entry].column
	default:
		return linear.MaxColumns - 1 // a column without weights
	}
}

// chooseTactics keeps the likely tactics, and the likeliest in any case.
func (r *Reader) chooseTactics(ans *answer) {
	r.choose(ans, model.Tactics, len(r.tactics.entries))
	likeliest := ans.best[0]
	ans.best = slices.DeleteFunc(ans.best, func(i int) bool { return i != likeliest && ans.probabilities[i] < r.tactics.adapter.Thresholds[i] })
}

// links returns an answer's entries, in the memory of links.
func (r *Reader) links(links []method.Scored, ans *answer, task model.Task) []method.Scored {
	l := r.labelsOf(task)
	if l.adapter != nil {
		for _, i := range ans.best {
			ans.sum.Want(i)
		}
		ans.sum.Explain(len(ans.vector.Terms), leastEvidence)
	}
	links = slices.Grow(links[:0], len(ans.best))[:len(ans.best)]
	for n, i := range ans.best {
		link := &links[n]
		link.ID, link.Entry = l.entries[i].ID, l.entries[i]
		link.Score, link.Evidence = float64(ans.probabilities[i]), r.evidence(ans, task, i)
		if task == model.Techniques {
			link.Role = r.role(i)
			if l.adapter != nil {
				link.Role = cmp.Or(l.adapter.Roles[i], link.Role)
			}
		}
	}
	return links
}

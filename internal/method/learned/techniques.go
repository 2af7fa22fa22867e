package learned

import (
	"slices"

	"threatlinker/internal/linear"
	"threatlinker/internal/method"
)

// subShare is less than half, since many labels name a parent technique only.
const subShare = 0.25

// A technique is a model.Technique with its first column, and its own and its subs' positions among the live techniques.
type technique struct {
	column   int
	position int
	subs     []int
	roles    []string
}

func (m *Method) placeTechniques() {
	m.learnt, m.learntAt = make([]technique, len(m.model.Techniques)), make([]*technique, len(m.techniques.entries))
	column := m.layout.Techniques.Start
	for i, t := range m.model.Techniques {
		placed := &m.learnt[i]
		*placed = technique{column: column, position: m.techniques.position[t.ID], roles: t.Roles}
		m.learntAt[placed.position], m.parents = placed, append(m.parents, uint16(column))
		for _, id := range t.Subs {
			placed.subs = append(placed.subs, m.techniques.position[id])
			m.learntAt[m.techniques.position[id]] = placed
		}
		column += t.Columns()
	}
}

// techniqueProbabilities sets out for the top likeliest of the learnt techniques, and returns their
// positions, best first. Where one sub-technique has its share of a technique's probability,
// it stands in for its parent: the specific answer for a specific text.
func (r *Reader) techniqueProbabilities(best []int, out []float32, top int) []int {
	logits := slices.Grow(r.logits[:0], len(r.parents))[:len(r.parents)]
	for i, column := range r.parents {
		logits[i] = r.sum.Scores[column%linear.MaxColumns]
	}
	r.logits = logits
	r.blend(r.logits, r.layout.TechniqueOutputs, r.model.Shares.Techniques)
	best = method.Top(best, r.logits, top)
	for rank, i := range best {
		t := &r.learnt[i]
		p, position := linear.Sigmoid(r.logits[i]), t.position
		if subs := r.sum.Scores[t.column+1:][:len(t.subs)]; len(subs) > 0 {
			if sub := largest(subs); linear.Sigmoid(subs[sub]) > subShare*linear.Sigmoid(r.sum.Scores[t.column]) {
				position = t.subs[sub]
			}
		}
		best[rank], out[position] = position, r.gate*p
	}
	return best
}

// role returns the part that a technique most likely plays, or nothing if no analyst has given it one.
func (r *Reader) role(position int) string {
	t := r.learntAt[position]
	if t == nil || len(t.roles) == 0 {
		return ""
	}
	return t.roles[largest(r.sum.Scores[t.column+1+len(t.subs):][:len(t.roles)])]
}

func largest(values []float32) (at int) {
	for i, v := range values {
		if v > values[at] {
			at = i
		}
	}
	return at
}

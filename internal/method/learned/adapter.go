package learned

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"threatlinker/internal/linear"
	"threatlinker/internal/method"
	"threatlinker/internal/model"
)

// The weight of a record's own CWE, and of each of its CVSS metrics, against the text.
const (
	statedCWEWeight  = 1
	statedCVSSWeight = 0.25
)

type adapter struct {
	*model.Adapter
	stated map[string]int
}

func newAdapter(a *model.Adapter) *adapter {
	stated := make(map[string]int, len(a.Stated))
	for i, s := range a.Stated {
		stated[s] = i
	}
	return &adapter{a, stated}
}

// Stated returns what a query's record states: its CWE ids, its CVSS metrics alone and combined, and the version of
// its vector, which dates it.
func Stated(q *method.Query) []string {
	c := &q.CVSS
	stated := append(slices.Clone(q.CWE), fmt.Sprint("CWE:", len(q.CWE) > 0, " CVSS:", c.Version))
	if c.Version == "" {
		return stated
	}
	v := c.Version[:1] + "/" // the versions' metrics differ in meaning
	metrics := []string{
		v + "AV:" + c.Vector, v + "AC:" + c.Complexity, v + "PR:" + c.Privileges, v + "UI:" + c.Interaction, v + "S:" + c.Scope,
		v + "C:" + c.Confidentiality, v + "I:" + c.Integrity, v + "A:" + c.Availability,
	}
	impact := strings.Join(metrics[5:], " ")
	return append(append(stated, metrics...), strings.Join(metrics, " "), impact, impact+" with "+strings.Join(q.CWE, " "),
		c.Version+" with "+strings.Join(q.CWE, " "))
}

// AdapterFeatures sets vec to the current query as the task's adapter sees it.
func (r *Reader) AdapterFeatures(vec *linear.Vector, task model.Task) {
	a := r.labelsOf(task).adapter
	a.Vocabulary.Vectorize(vec, &r.doc)
	for _, f := range r.context() {
		vec.Features = append(vec.Features, linear.Feature{Row: f.Row - int32(r.layout.TermRows.End-a.Vocabulary.Len()), Value: f.Value})
	}
	if len(a.stated) == 0 {
		return
	}
	if era := slices.Index(model.Eras[:], r.query.CVSS.Version); era >= 0 {
		start := int32(a.Rows(r.layout.ContextRows()) - (len(model.Eras)-era)*a.Vocabulary.Len())
		for _, f := range vec.Features[:len(vec.Terms)] {
			vec.Features = append(vec.Features, linear.Feature{Row: start + f.Row, Value: f.Value})
		}
	}
	for _, s := range Stated(r.query) {
		if i, ok := a.stated[s]; ok {
			f := linear.Feature{Row: int32(a.Vocabulary.Len() + r.layout.ContextRows() + i), Value: statedCVSSWeight}
			if strings.HasPrefix(s, "CWE-") {
				f.Value = statedCWEWeight
			}
			vec.Features = append(vec.Features, f)
		}
	}
}

// Offsets appends the scores that an adapter corrects: the model's own log-odds, weighed by trust.
// Labels that compete get a last score for none of them.
func Offsets(offsets []float32, task model.Task, probabilities []float32, trust float32) []float32 {
	if !task.Exclusive() {
		for _, p := range probabilities {
			offsets = append(offsets, trust*linear.Logit(p))
		}
		return offsets
	}
	const least = 1e-4
	none := float32(1)
	for _, p := range probabilities {
		offsets = append(offsets, trust*float32(math.Log(float64(p+least))))
		none -= p
	}
	return append(offsets, trust*float32(math.Log(float64(max(none, 0.01)))))
}

// adapt corrects an answer's probabilities.
func (r *Reader) adapt(ans *answer, a *adapter) {
	r.AdapterFeatures(&ans.vector, a.Task)
	if ans.sum == nil {
		ans.sum = new(linear.Sum)
	}
	scores := Offsets(ans.sum.Scores[:0], a.Task, ans.probabilities, a.Trust)
	sets := ans.sum.Scores[len(scores):][:len(a.Sets)]
	clear(sets)
	for i, bias := range a.Bias {
		ans.sum.Scores[i] += bias
	}
	ans.sum.Start(scores)
	ans.sum.Add(a.Matrix, ans.vector.Features)
	linear.Activate(scores, a.Task.Exclusive())
	copy(ans.probabilities, scores)
	if len(sets) == 0 {
		return
	}
	linear.Softmax(sets)
	for i := range ans.probabilities {
		ans.probabilities[i] /= 2
	}
	for i, set := range a.Sets {
		for _, label := range set {
			ans.probabilities[label] += sets[i] / 2
		}
	}
}

package train

import (
	"context"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"threatlinker/internal/catalog"
	"threatlinker/internal/input"
	"threatlinker/internal/linear"
	"threatlinker/internal/method"
	"threatlinker/internal/method/learned"
	"threatlinker/internal/model"
)

const (
	// In a file of more than fullFile records, each counts for less. Each team of analysts
	// has its own habits, and a large file should not drown a small one.
	fullFile = 250
	// analystWeight is that of a label from people, against a model's.
	analystWeight = 1.5
	// A sub-technique or a role needs this many examples.
	leastExamples = 2
)

// techniqueNames names a record's labels in today's ids: "T1059", "T1059.007" and "T1059 primary_impact".
func (t *trainer) techniqueNames(r *input.Record) []string {
	var labels []string
	add := func(id, role string) {
		if e := t.corpus.Catalog.Current(id); e != nil {
			parent, _, _ := strings.Cut(e.ID, ".")
			labels = append(labels, parent, e.ID)
			if role != "" {
				labels = append(labels, parent+" "+role)
			}
		}
	}
	for _, id := range r.Labels.Techniques {
		add(id, "")
	}
	for role, ids := range r.Labels.Roles {
		for _, id := range ids {
			add(id, string(role))
		}
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}

// findTechniques lists the techniques that the labels cover.
func (t *trainer) findTechniques() []model.Technique {
	counts := map[string]int{}
	for _, r := range slices.Concat(t.labelled...) {
		for _, label := range t.techniqueNames(&r) {
			counts[label]++
		}
		for id := range r.Labels.Chances {
			if e := t.corpus.Catalog.Current(id); e != nil && catalog.KindOf(id) == catalog.KindTechnique && !strings.Contains(e.ID, ".") {
				counts[e.ID]++
			}
		}
	}
	var found []model.Technique
	for _, label := range slices.Sorted(maps.Keys(counts)) { // a technique sorts before its roles and subs
		_, role, isRole := strings.Cut(label, " ")
		switch last := len(found) - 1; {
		case !strings.ContainsAny(label, ". "):
			found = append(found, model.Technique{ID: label})
		case counts[label] < leastExamples:
		case isRole:
			found[last].Roles = append(found[last].Roles, role)
		default:
			found[last].Subs = append(found[last].Subs, label)
		}
	}
	return found
}

// A techniqueCase is one example, with its label.
type techniqueCase struct {
	linear.Example
	label *label
}

// byModel tells a language model's technique label from an analyst's.
func (l *label) byModel() bool { return l.habit > 0 || l.guessed }

// techniqueColumns numbers the names of techniqueNames, and lists the columns of the parent techniques.
func (t *trainer) techniqueColumns() (at map[string]int32, parents []int32) {
	at = map[string]int32{}
	for _, technique := range t.model.Techniques {
		parents = append(parents, int32(len(at)))
		at[technique.ID] = int32(len(at))
		for _, sub := range technique.Subs {
			at[sub] = int32(len(at))
		}
		for _, role := range technique.Roles {
			at[technique.ID+" "+role] = int32(len(at))
		}
	}
	return at, parents
}

func (t *trainer) fitTechniques(ctx context.Context, reader *learned.Reader) (part, error) {
	at, parents := t.techniqueColumns()
	var cases []techniqueCase
	labels, habits := t.techniqueLabels(at)
	for _, l := range labels {
		for _, e := range l.inContext(reader) {
			if l.habit > 0 {
				e.Features = t.withHabits(e.Features, l.habit-1)
			}
			cases = append(cases, techniqueCase{e, &l})
		}
	}
	fitOn := func(name string, wanted func(*label) bool) (*linear.Fit, error) {
		var examples []linear.Example
		for _, c := range cases {
			if wanted(c.label) {
				examples = append(examples, c.Example)
			}
		}
		plan := linear.Plan{Rows: t.habitRows(habits), Columns: len(at), Epochs: 10, Rate: 1.5, Dropout: 0.15, Support: 1, Prune: 0.03}
		fit, err := t.fit(ctx, name, plan, examples)
		if err == nil {
			fit.Rows = fit.Rows[:t.layout.Rows()]
		}
		return fit, err
	}

	// A model agrees with itself more than analysts do, so only their labels calibrate the scores.
	var points []linear.Point
	for fold := range folds {
		fit, err := fitOn("cross-validating techniques, fold "+strconv.Itoa(fold+1), func(l *label) bool { return l.fold != fold })
		if err != nil {
			return part{}, err
		}
		for _, c := range cases {
			if c.label.fold == fold && !c.label.byModel() {
				points = appendPoints(points, fit, parents, c.Example)
			}
		}
	}
	fit, err := fitOn("learning techniques", func(*label) bool { return true })
	if err != nil {
		return part{}, err
	}
	// Guesses say nothing of sub-techniques and roles.
	whole, err := fitOn("learning sub-techniques and roles", func(l *label) bool { return !l.guessed })
	if err != nil {
		return part{}, err
	}
	whole.Take(fit, parents)
	whole.Rescale(linear.Calibrate(points))
	return part{whole, t.layout.Techniques.Start}, nil
}

// appendPoints appends the fit's best few of some columns for an example.
func appendPoints(points []linear.Point, fit *linear.Fit, columns []int32, e linear.Example) []linear.Point {
	all, scores := make([]float32, len(fit.Bias)), make([]float32, len(columns))
	fit.Scores(all, e.Features)
	for i, c := range columns {
		scores[i] = all[c]
	}
	for _, i := range method.Top(nil, scores, calibratedRanks) {
		right := slices.ContainsFunc(e.Targets, func(w linear.Weight) bool { return w.Column == columns[i] })
		points = append(points, linear.Point{Score: scores[i], Right: right, Weight: 1})
	}
	return points
}

// withHabits adds a copy of the features, and a constant, in rows that only one file has. Those rows learn where
// the file's labeller differs from the analysts, and are dropped afterwards. The shared ones keep what all agree on.
func (t *trainer) withHabits(features []linear.Feature, file int) []linear.Feature {
	first := int32(t.habitRows(file))
	for _, f := range features {
		features = append(features, linear.Feature{Row: first + 1 + f.Row, Value: f.Value})
	}
	return append(features, linear.Feature{Row: first, Value: 1})
}

// habitRows returns the number of rows of a fit with the habits of so many files.
func (t *trainer) habitRows(files int) int { return (1+files)*t.layout.Rows() + files }

// techniqueLabels gathers the labelled files' techniques. Each model-labelled file has a habit,
// but guesses have none: they imitate the analysts.
func (t *trainer) techniqueLabels(at map[string]int32) (labels []label, habits int) {
	seen := map[string]bool{}
	for _, file := range t.labelled {
		start, habit := len(labels), habits+1
		for _, r := range file {
			l := label{Record: &r, fold: foldOf(r.Description)}
			for _, name := range t.techniqueNames(&r) {
				if column, ok := at[name]; ok {
					l.targets = append(l.targets, certain(column)...)
				}
			}
			// The published files overlap. The earlier file's labels stand.
			if len(l.targets) == 0 || r.ID != "" && seen[r.ID] {
				continue
			}
			if seen[r.ID] = true; r.Labels.ByModel {
				l.habit, habits = habit, habit
			}
			labels = append(labels, l)
		}
		for i := start; i < len(labels); i++ {
			labels[i].weight = min(1, float32(math.Sqrt(fullFile/float64(len(labels)-start))))
			if !labels[i].byModel() {
				labels[i].weight *= analystWeight
			}
		}
		for _, r := range file {
			if targets := t.guesses(at, &r); len(targets) > 0 {
				labels = append(labels, label{Record: &r, targets: targets, weight: 1, fold: foldOf(r.Description), guessed: true})
			}
		}
	}
	return labels, habits
}

// guesses returns a record's chances of the techniques that have a column, as targets.
func (t *trainer) guesses(at map[string]int32, r *input.Record) (targets []linear.Weight) {
	for _, id := range slices.Sorted(maps.Keys(r.Labels.Chances)) {
		for _, column := range columnsOf(t.corpus.Catalog, at, []string{id}) {
			targets = append(targets, linear.Weight{Column: column, Value: r.Labels.Chances[id]})
		}
	}
	return targets
}

package model

import (
	"errors"
	"slices"

	"threatlinker/internal/catalog"
	"threatlinker/internal/linear"
)

// A Span is a run of rows or columns.
type Span struct{ Start, End int }

// Len returns the length of the run.
func (s Span) Len() int { return s.End - s.Start }

// Of returns the run's part of the scores.
func (s Span) Of(scores *linear.Scores) []float32 { return scores[s.Start:s.End] }

// A Layout says what the rows and columns of a model's matrix mean.
type Layout struct {
	Weaknesses, Patterns []*catalog.Entry

	// The rows: a text's terms, and then its context, which is the probability of each weakness and fact.
	TermRows, WeaknessRows, FactRows Span

	// The columns that terms alone feed. Gate is whether the text describes a vulnerability at all.
	Gate, Facts, CWE Span
	// The three views of each pattern: a classifier of labelled CVEs, and the text's cosine
	// with the catalog's prose and with advisories' wording.
	Labelled, Prose, Wording Span
	Techniques               Span

	// The network's outputs. It has one for each of the model's Techniques.
	CWEOutputs, PatternOutputs, TechniqueOutputs Span
}

// Layout works out the model's layout.
func (m *Model) Layout() Layout {
	l := Layout{Weaknesses: m.Catalog.Live(catalog.KindWeakness), Patterns: m.Catalog.Live(catalog.KindPattern)}
	end := 0
	next := func(n int) Span {
		end += n
		return Span{end - n, end}
	}
	l.TermRows, l.WeaknessRows, l.FactRows = next(m.Vocabulary.Len()), next(len(l.Weaknesses)), next(len(Facts))

	end = 0
	l.Gate, l.Facts, l.CWE = next(1), next(len(Facts)), next(len(l.Weaknesses))
	l.Labelled, l.Prose, l.Wording = next(len(l.Patterns)), next(len(l.Patterns)), next(len(l.Patterns))
	columns := 0
	for _, t := range m.Techniques {
		columns += t.Columns()
	}
	l.Techniques = next(columns)

	end = 0
	l.CWEOutputs, l.PatternOutputs, l.TechniqueOutputs = next(len(l.Weaknesses)), next(len(l.Patterns)), next(len(m.Techniques))
	return l
}

// Rows returns the number of rows.
func (l *Layout) Rows() int { return l.FactRows.End }

// ContextRows returns the number of rows that follow the terms.
func (l *Layout) ContextRows() int { return l.Rows() - l.TermRows.End }

// Columns returns the number of columns.
func (l *Layout) Columns() int { return l.Techniques.End }

var errParts = errors.New("its parts do not fit together")

// check makes sure that no index that a method takes from the model can be out of range.
func (m *Model) check() error {
	if m.Catalog == nil || m.Vocabulary == nil || m.Matrix == nil || m.Fusion == nil || slices.Contains(m.Catalog.Entries, nil) {
		return errParts
	}
	m.Catalog = catalog.New(m.Catalog.Versions, m.Catalog.Entries)
	l := m.Layout()
	fits := len(l.Weaknesses) > 0 && len(l.Patterns) > 0 && l.Columns() < linear.MaxColumns &&
		m.Matrix.Rows() == l.Rows() && len(m.Bias) == l.Columns() &&
		len(m.Phrases) == len(l.Patterns) && len(m.Examples) == len(l.Patterns) &&
		(m.Network == nil && m.Shares == Shares{} || m.Network != nil && m.Network.Fits(l.TermRows.Len(), l.TechniqueOutputs.End))
	for _, t := range m.Techniques {
		for _, id := range append([]string{t.ID}, t.Subs...) {
			e := m.Catalog.Current(id)
			fits = fits && e != nil && e.ID == id && !e.Prohibited && catalog.KindOf(id) == catalog.KindTechnique
		}
	}
	for _, a := range m.Adapters {
		fits = fits && a.fits(len(m.Catalog.Live(a.Task.Kind())), l.ContextRows())
	}
	if !fits {
		return errParts
	}
	return nil
}

func (a *Adapter) fits(labels, contextRows int) bool {
	columns := labels + len(a.Sets)
	return a.Vocabulary != nil && a.Matrix != nil && labels > 0 && columns < linear.MaxColumns &&
		a.Matrix.Rows() == a.Rows(contextRows) && len(a.Bias) == columns && len(a.Roles) == labels &&
		(a.Task == Tactics && len(a.Thresholds) == labels || a.Task != Tactics && len(a.Sets) == 0) &&
		!slices.ContainsFunc(slices.Concat(a.Sets...), func(label int32) bool { return label < 0 || int(label) >= labels })
}

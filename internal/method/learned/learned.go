// Package learned is the default method. One pass over a sparse linear model predicts a
// text's weaknesses and CVSS facts; those are the context for a second pass, which
// predicts patterns and techniques. A dense network's scores are averaged in. A fusion
// network then weighs the signals of the likeliest patterns.
package learned

import (
	"context"
	"slices"
	"strings"
	"sync"

	"threatlinker/internal/catalog"
	"threatlinker/internal/dense"
	"threatlinker/internal/method"
	"threatlinker/internal/method/keyword"
	"threatlinker/internal/model"
)

// Method ranks with a model.
type Method struct {
	model  *model.Model
	layout model.Layout
	// network is nil if the model has none.
	network *dense.Runner

	weaknesses, patterns, techniques, tactics labels
	// learnt holds the techniques that the model has columns for. learntAt finds them, or their parents, by position.
	learnt   []technique
	learntAt []*technique
	// parents holds their columns side by side, since every query reads them all.
	parents []uint16

	keywords *keyword.Scorer
	phrases  *phraseBook
	tree     patternTree
	// named finds a pattern by its name.
	named map[string]int

	readers, rankings sync.Pool
}

// labels are the entries that one task chooses from.
type labels struct {
	entries  []*catalog.Entry
	position map[string]int
	// routes holds "via ID" for each entry.
	routes  []string
	adapter *adapter
}

// New returns the method for a model.
func New(m *model.Model) *Method {
	me := &Method{model: m, layout: m.Layout()}
	me.patterns, me.weaknesses = newLabels(m, model.CAPEC), newLabels(m, model.CWE)
	me.techniques, me.tactics = newLabels(m, model.Techniques), newLabels(m, model.Tactics)
	me.placeTechniques()
	if m.Network != nil {
		me.network = m.Network.NewRunner()
	}
	me.keywords = keyword.NewScorer(me.patterns.entries)
	me.phrases = newPhraseBook(m, me.patterns.entries)
	me.tree = me.newPatternTree()
	me.named = make(map[string]int, len(me.patterns.entries))
	for i, p := range me.patterns.entries {
		me.named[strings.TrimSpace(p.Name)] = i
	}
	me.readers.New = func() any { return me.NewReader() }
	me.rankings.New = func() any { return new([]method.Ranking) }
	return me
}

func newLabels(m *model.Model, task model.Task) labels {
	entries := m.Catalog.Live(task.Kind())
	l := labels{entries: entries, position: make(map[string]int, len(entries))}
	for i, e := range entries {
		l.position[e.ID] = i
		l.routes = append(l.routes, "via "+e.ID)
	}
	for _, a := range m.Adapters {
		if a.Task == task {
			l.adapter = newAdapter(a)
		}
	}
	return l
}

// Rank implements method.Method.
func (m *Method) Rank(_ context.Context, queries []method.Query, top int) ([]method.Ranking, error) {
	r := m.readers.Get().(*Reader)
	defer m.readers.Put(r)
	rankings := slices.Grow((*m.rankings.Get().(*[]method.Ranking))[:0], len(queries))[:len(queries)]
	for done := 0; done < len(queries); {
		readings := r.prepare(queries[done:])
		for i := range readings {
			r.read(&readings[i])
			if i+1 < len(readings) {
				m.model.Matrix.Prefetch(readings[i+1].vector.Features)
			}
			r.rank(&rankings[done], top)
			done++
		}
	}
	return rankings, nil
}

// Recycle implements method.Recycler.
func (m *Method) Recycle(rankings []method.Ranking) { m.rankings.Put(&rankings) }

package train

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"threatlinker/internal/catalog"
	"threatlinker/internal/linear"
	"threatlinker/internal/text"
)

const (
	// profileTerms is how many terms a profile keeps.
	profileTerms = 100
	// profileRarity leaves out the terms that more than about one CVE in twenty holds.
	profileRarity = 4
)

// A profile is a weighted bag of terms.
type profile map[int32]float64

// profiles returns two sets of columns whose scores are cosines: with each pattern's
// prose in the catalog, and with its wording in advisories.
func (t *trainer) profiles() []part {
	var doc text.Document
	var vector linear.Vector
	add := func(p profile, weight float64, texts ...string) {
		for _, s := range texts {
			doc.ReadClaims(s)
			t.model.Vocabulary.Vectorize(&vector, &doc)
			for j, f := range vector.Features {
				if t.model.Vocabulary.Rarity(vector.Terms[j].Key) >= profileRarity {
					p[f.Row] += weight * float64(f.Value)
				}
			}
		}
	}
	prose := &linear.Fit{Rows: make([][]linear.Weight, t.layout.TermRows.Len())}
	wording := &linear.Fit{Rows: make([][]linear.Weight, t.layout.TermRows.Len())}
	for i, pattern := range t.corpus.Catalog.Live(catalog.KindPattern) {
		details := append([]string{pattern.Prose.Extended}, pattern.Prose.Prerequisites...)
		for _, step := range pattern.Prose.Flow {
			details = append(details, step.Description)
		}
		p := profile{}
		add(p, 2, pattern.Name)
		add(p, 1.5, pattern.Prose.Description)
		add(p, 1, sentences(details))
		add(p, 0.5, sentences(pattern.Prose.Mitigations))
		p.addTo(prose, i)

		p = profile{}
		add(p, 1, pattern.Name)
		add(p, 1, t.wording.phrases[i]...)
		add(p, 0.7, t.wording.examples[i]...)
		p.addTo(wording, i)
	}
	return []part{{prose, t.layout.Prose.Start}, {wording, t.layout.Wording.Start}}
}

// addTo makes the profile's heaviest terms a column of a fit.
func (p profile) addTo(fit *linear.Fit, column int) {
	rows := slices.SortedFunc(maps.Keys(p), func(a, b int32) int { return cmp.Or(cmp.Compare(p[b], p[a]), cmp.Compare(a, b)) })
	rows = rows[:min(len(rows), profileTerms)]
	var squares float64
	for _, row := range rows {
		squares += p[row] * p[row]
	}
	for _, row := range rows {
		fit.Rows[row] = append(fit.Rows[row], linear.Weight{Column: int32(column), Value: float32(p[row] / math.Sqrt(squares))})
	}
}

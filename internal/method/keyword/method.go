package keyword

import (
	"context"

	"threatlinker/internal/catalog"
	"threatlinker/internal/method"
	"threatlinker/internal/text"
)

// Method ranks patterns by the keyword score alone.
type Method struct {
	patterns []*catalog.Entry
	scorer   *Scorer
}

// New returns the method for a catalog's live patterns.
func New(c *catalog.Catalog) *Method {
	patterns := c.Live(catalog.KindPattern)
	return &Method{patterns: patterns, scorer: NewScorer(patterns)}
}

// Rank implements method.Method. Patterns that share no keyword with the text are left out.
func (m *Method) Rank(_ context.Context, queries []method.Query, top int) ([]method.Ranking, error) {
	doc := new(text.Document)
	var scores []float32
	rankings := make([]method.Ranking, len(queries))
	for i, q := range queries {
		doc.Read(q.Text)
		scores = m.scorer.Score(doc, scores)
		for _, p := range method.Top(nil, scores, top) {
			if scores[p] > 0 {
				rankings[i].CAPEC = append(rankings[i].CAPEC, method.Scored{
					ID: m.patterns[p].ID, Score: float64(scores[p]),
					Evidence: append(m.scorer.Evidence(doc, p), "via the pattern's name"),
				})
			}
		}
		rankings[i].Vague = len(rankings[i].CAPEC) == 0
	}
	return rankings, nil
}

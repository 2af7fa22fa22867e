// Package hybrid is the ThreatLinker paper's ranking (section IV-D):
// α · semantic similarity + (1 − α) · keyword score.
package hybrid

import (
	"context"

	"threatlinker/internal/catalog"
	"threatlinker/internal/method"
	"threatlinker/internal/method/keyword"
	"threatlinker/internal/method/semantic"
	"threatlinker/internal/text"
)

// Method ranks patterns by the weighted sum.
type Method struct {
	semantic *semantic.Method
	keywords *keyword.Scorer
	alpha    float32
}

// New returns the method for the patterns that similarity was made from.
func New(similarity *semantic.Method, patterns []*catalog.Entry, alpha float64) *Method {
	return &Method{semantic: similarity, keywords: keyword.NewScorer(patterns), alpha: float32(alpha)}
}

// Rank implements method.Method.
func (m *Method) Rank(ctx context.Context, queries []method.Query, top int) ([]method.Ranking, error) {
	comparisons, err := m.semantic.Compare(ctx, queries)
	if err != nil {
		return nil, err
	}
	doc := new(text.Document)
	var keywords []float32
	rankings := make([]method.Ranking, len(queries))
	for i, c := range comparisons {
		doc.Read(queries[i].Text)
		keywords = m.keywords.Score(doc, keywords)
		scores := c.Scores()
		for p := range scores {
			scores[p] = m.alpha*scores[p] + (1-m.alpha)*keywords[p]
		}
		for _, p := range method.Top(nil, scores, top) {
			scored := c.Explain(p, scores[p])
			scored.Fields = append(scored.Fields, method.Field{Name: "keywords", Score: float64(keywords[p])})
			scored.Evidence = append(m.keywords.Evidence(doc, p), scored.Evidence...)
			rankings[i].CAPEC = append(rankings[i].CAPEC, scored)
		}
	}
	return rankings, nil
}

package learned

import (
	"threatlinker/internal/kernel"
	"threatlinker/internal/linear"
	"threatlinker/internal/method"
	"threatlinker/internal/model"
	"threatlinker/internal/text"
)

const (
	// together is how many queries share a run of the network, which takes as long for one as for eight.
	// It fills whole tiles of every kernel.
	together = 24
	// A text of more than longText bytes gets the first reading, so that only that one grows large.
	longText = 16 << 10
)

// A reading is what is known of a query before the linear model runs.
type reading struct {
	query *method.Query
	doc   text.Document
	// vector holds the features of the terms, and after them those of the context.
	vector linear.Vector
	// outputs are the network's, if the model has one.
	outputs []float32
}

// prepare returns the readings of the first few queries. They are valid until the next call.
// The model does not fit the processor's cache, so each step starts to fetch what the next needs.
func (r *Reader) prepare(queries []method.Query) []reading {
	n := 1
	for n < min(together, len(queries)) && len(queries[n].Text) <= longText {
		n++
	}
	readings := r.readings[:n]
	var features [together][]linear.Feature
	for i := range readings {
		g := &readings[i]
		g.query = &queries[i]
		g.doc.ReadClaims(g.query.Text)
		r.model.Vocabulary.Prefetch(&g.doc)
	}
	for i := range readings {
		g := &readings[i]
		r.model.Vocabulary.Vectorize(&g.vector, &g.doc)
		if features[i] = g.vector.Features; r.network != nil {
			r.network.Prefetch(features[i])
		}
	}
	r.model.Matrix.Prefetch(features[0])
	if r.network != nil {
		r.network.Run(&r.pass, features[:len(readings)])
		for i := range readings {
			readings[i].outputs = r.pass.Outputs.Row(i)
		}
	}
	return readings
}

// blend moves some of the linear model's scores a share of the way to the network's.
func (r *Reader) blend(scores []float32, outputs model.Span, share float32) {
	if share > 0 {
		kernel.Best().Mix(scores, r.outputs[outputs.Start:outputs.End], 1-share, share, 0)
	}
}

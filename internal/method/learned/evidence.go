package learned

import (
	"slices"

	"threatlinker/internal/linear"
	"threatlinker/internal/model"
	"threatlinker/internal/text"
)

const (
	// leastEvidence is the least that a feature must add to a score to be named.
	leastEvidence = 0.12
	// quotedShare is how near a link's strongest term another must come to be quoted.
	quotedShare = 0.3
	// routeFrom is the probability from which a weakness is named as a route.
	routeFrom = 0.15
	// quotesTogether is how many pieces of evidence share an allocation.
	quotesTogether = 128
)

// evidence returns the words and the route behind an entry of an answer.
func (r *Reader) evidence(ans *answer, task model.Task, entry int) []string {
	r.terms = r.terms[:0]
	route := ""
	if r.labelsOf(task).adapter != nil {
		adapted := ans.sum.Explanation(entry)
		r.terms = appendStrongest(r.terms, adapted, ans.vector.Terms)
		if len(r.terms)+len(adapted.Context) > 0 || task == model.Tactics {
			route = "via your labels"
		}
	}
	if task == model.CAPEC && r.fusion.matches.tight[entry] > 0 {
		r.terms = append(r.terms, r.fusion.matches.spans[entry])
	}
	x := r.sum.Explanation(r.column(task, entry))
	r.terms = appendStrongest(r.terms, x, r.vector.Terms)
	if route == "" {
		route = r.route(task, entry, x.Context)
	}

	if cap(r.quotes)-len(r.quotes) <= len(r.terms) {
		r.quotes = make([]string, 0, quotesTogether)
	}
	start := len(r.quotes)
	r.quotes = append(r.doc.AppendQuotes(r.quotes, r.terms), route)
	return slices.Clip(r.quotes[start:])
}

// appendStrongest appends the terms of an explanation that come near its strongest.
func appendStrongest(strongest []text.Term, x *linear.Explanation, terms []text.Term) []text.Term {
	for _, c := range x.Terms {
		if c.Amount() > quotedShare*x.Terms[0].Amount() {
			strongest = append(strongest, terms[c.Feature()])
		}
	}
	return strongest
}

// route names the way from the text to an entry.
func (r *Reader) route(task model.Task, entry int, context []linear.Contribution) string {
	if task == model.CAPEC {
		if w := r.fusion.support[entry].likeliest; w.Value >= routeFrom {
			return r.weaknesses.routes[w.Row]
		}
	}
	if route := r.contextRoute(context); route != "" {
		return route
	}
	switch {
	case len(r.terms) == 0:
		return "via base rate"
	case task == model.CAPEC && r.fusion.matches.tight[entry] > 0:
		return "via typical wording"
	case task == model.CAPEC && r.model.Examples[entry] < 1:
		return "via the pattern's description"
	default:
		return "via similar CVEs"
	}
}

// contextRoute names the likely weakness or fact that contributes most, if any does.
func (r *Reader) contextRoute(context []linear.Contribution) (route string) {
	var most float32
	for _, c := range context {
		f := r.vector.Features[c.Feature()]
		switch row := int(f.Row); {
		case c.Amount() <= most:
		case row < r.layout.FactRows.Start && f.Value >= routeFrom*weaknessWeight:
			most, route = c.Amount(), r.weaknesses.routes[row-r.layout.WeaknessRows.Start]
		case row >= r.layout.FactRows.Start && f.Value >= factWeight/2:
			most, route = c.Amount(), model.Facts[row-r.layout.FactRows.Start].Route
		}
	}
	return route
}

// Package keyword is the ThreatLinker paper's keyword score (section IV-B): the share
// of the keywords in a pattern's name that a description holds too.
//
// Package text does steps 1 to 3. It drops case, punctuation and stop words, reduces
// words to their stems, and spells out acronyms on both sides, so that "XSS" matches all
// of "Cross-Site Scripting (XSS)", and all of "Stored XSS" only together with "stored".
package keyword

import (
	"slices"
	"strings"

	"threatlinker/internal/catalog"
	"threatlinker/internal/text"
)

// A Scorer scores descriptions against a fixed list of patterns. It is safe for concurrent use.
type Scorer struct {
	// names holds each pattern's name, and then the alternate terms.
	names    []name
	patterns int
	// uses lists, for each stem, the names that hold it.
	uses *text.Lists[use]
}

type name struct {
	pattern  int
	keywords []keyword
}

// A keyword's share of its name. The shares of a name add up to 1.
type keyword struct {
	key   text.Key
	share float32
}

type use struct {
	name  int32
	share float32
}

// NewScorer extracts the keywords of the patterns' names and alternate terms.
func NewScorer(patterns []*catalog.Entry) *Scorer {
	s := &Scorer{patterns: len(patterns)}
	analyzer, uses := new(text.Analyzer), map[text.Key][]use{}
	add := func(pattern int, terms ...string) {
		for _, term := range terms {
			keywords := extract(analyzer, term)
			for _, k := range keywords {
				uses[k.key] = append(uses[k.key], use{int32(len(s.names)), k.share})
			}
			s.names = append(s.names, name{pattern, keywords})
		}
	}
	for i, p := range patterns {
		add(i, p.Name)
	}
	for i, p := range patterns {
		add(i, p.AlternateTerms...)
	}
	s.uses = text.NewLists(uses)
	return s
}

// extract returns the distinct keywords of a name. An acronym counts as one, however many words it stands for.
func extract(analyzer *text.Analyzer, name string) []keyword {
	var keywords []keyword
	var total float32
	tokens := analyzer.Tokens(name)
	for _, t := range tokens {
		if isFunctionWord(name[t.Start:t.End]) || slices.ContainsFunc(keywords, func(k keyword) bool { return k.key == t.Key }) {
			continue
		}
		var stems float32
		for _, u := range tokens {
			if u.Start == t.Start {
				stems++
			}
		}
		keywords = append(keywords, keyword{t.Key, 1 / stems})
		total += 1 / stems
	}
	for i := range keywords {
		keywords[i].share /= total
	}
	return keywords
}

// isFunctionWord knows the stop words that package text keeps for the learned model.
func isFunctionWord(word string) bool {
	switch strings.ToLower(word) {
	case "via", "through", "using", "into", "within", "during", "between", "over", "after", "before", "up", "not", "other", "all", "own":
		return true
	}
	return false
}

// Score returns each pattern's score, from 0 to 1: the matched share of its keywords (step 5),
// for the best of its name and alternate terms (step 4). It reuses buf, such as an earlier result.
func (s *Scorer) Score(doc *text.Document, buf []float32) []float32 {
	shares := slices.Grow(buf[:0], len(s.names))[:len(s.names)]
	clear(shares)
	for _, uses := range s.uses.Of(doc) {
		for _, u := range uses {
			if shares[u.name] += u.share; shares[u.name] > 0.9999 { // shares do not add up exactly
				shares[u.name] = 1
			}
		}
	}
	for n := s.patterns; n < len(s.names); n++ {
		if shares[n] > 0 {
			best := &shares[s.names[n].pattern]
			*best = max(*best, shares[n])
		}
	}
	return shares[:s.patterns]
}

// AppendMatches appends the terms of the description behind a pattern's score.
func (s *Scorer) AppendMatches(terms []text.Term, doc *text.Document, pattern int) []text.Term {
	var best []keyword
	var bestShare float32
	try := func(name name) {
		var share float32
		for _, k := range name.keywords {
			if doc.Has(k.key) {
				share += k.share
			}
		}
		if share > bestShare {
			best, bestShare = name.keywords, share
		}
	}
	try(s.names[pattern])
	for _, alternate := range s.names[s.patterns:] {
		if alternate.pattern == pattern {
			try(alternate)
		}
	}
	for _, k := range best {
		if term, ok := doc.Find(k.key); ok {
			terms = append(terms, term)
		}
	}
	return terms
}

// Evidence returns the words of the description behind a pattern's score.
func (s *Scorer) Evidence(doc *text.Document, pattern int) []string {
	return doc.AppendQuotes(nil, s.AppendMatches(nil, doc, pattern))
}

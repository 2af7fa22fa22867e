package learned

import (
	"cmp"
	"slices"

	"threatlinker/internal/catalog"
	"threatlinker/internal/model"
	"threatlinker/internal/text"
)

// fullPhrase is the summed rarity from which a phrase counts in full.
const fullPhrase = 20

// A phraseBook finds the patterns' phrases, names and alternate terms in a text.
type phraseBook struct {
	// byRarest files each phrase under its rarest stem, so that few are tried.
	byRarest *text.Lists[lead]
	phrases  []phrase
}

// A lead is a phrase's position, with its second rarest stem, which rules out most texts.
type lead struct {
	phrase int32
	second text.Key
}

type phrase struct {
	// keys holds its stems, the rarest first.
	keys    []text.Key
	pattern int32
	// weight is how distinctive the phrase is, up to 1.
	weight float32
}

// matches holds, for each pattern, the weight of its best phrase with all its stems in the text, and of the best with them close together.
type matches struct {
	loose, tight []float32
	// spans covers the tight phrases.
	spans []text.Term
}

func newMatches(patterns int) matches {
	return matches{make([]float32, patterns), make([]float32, patterns), make([]text.Term, patterns)}
}

func newPhraseBook(m *model.Model, patterns []*catalog.Entry) *phraseBook {
	b, analyzer, leads := new(phraseBook), new(text.Analyzer), map[text.Key][]lead{}
	for i, pattern := range patterns {
		for _, words := range slices.Concat(m.Phrases[i], []string{pattern.Name}, pattern.AlternateTerms) {
			if p := newPhrase(m, i, analyzer.Tokens(words)); len(p.keys) > 0 {
				leads[p.keys[0]] = append(leads[p.keys[0]], lead{int32(len(b.phrases)), p.keys[min(1, len(p.keys)-1)]})
				b.phrases = append(b.phrases, p)
			}
		}
	}
	b.byRarest = text.NewLists(leads)
	return b
}

func newPhrase(m *model.Model, pattern int, tokens []text.Token) phrase {
	p := phrase{pattern: int32(pattern)}
	for _, t := range tokens {
		if !slices.Contains(p.keys, t.Key) {
			p.keys, p.weight = append(p.keys, t.Key), min(1, p.weight+m.Vocabulary.Rarity(t.Key)/fullPhrase)
		}
	}
	slices.SortStableFunc(p.keys, func(a, b text.Key) int { return cmp.Compare(m.Vocabulary.Rarity(b), m.Vocabulary.Rarity(a)) })
	return p
}

// find sets each pattern's match.
func (b *phraseBook) find(m *matches, doc *text.Document) {
	clear(m.loose)
	clear(m.tight)
	for stem, leads := range b.byRarest.Of(doc) {
		for _, l := range leads {
			if doc.Has(l.second) {
				b.phrases[l.phrase].try(m, doc, stem.First)
			}
		}
	}
}

// try looks for the phrase around the token at which its rarest stem stands.
func (p *phrase) try(m *matches, doc *text.Document, at int32) {
	if slices.ContainsFunc(p.keys, func(key text.Key) bool { return !doc.Has(key) }) {
		return
	}
	m.loose[p.pattern] = max(m.loose[p.pattern], p.weight)
	if p.weight <= m.tight[p.pattern] {
		return
	}
	reach := int32(len(p.keys)) + 1
	from := max(0, at-reach)
	near := doc.Tokens[from:min(int32(len(doc.Tokens)), at+reach+1)]
	span := text.Term{First: at, Last: at}
	for _, key := range p.keys {
		i := int32(slices.IndexFunc(near, func(t text.Token) bool { return t.Key == key }))
		if i < 0 {
			return
		}
		span.First, span.Last = min(span.First, from+i), max(span.Last, from+i)
	}
	if span.Last-span.First <= reach {
		m.tight[p.pattern], m.spans[p.pattern] = p.weight, span
	}
}

package text

import (
	"slices"
	"strings"
)

// AppendQuotes appends the words of some terms as they stand in the text, in lower case.
// Terms that touch become one quote, in the place of the first of them. It overwrites terms.
func (d *Document) AppendQuotes(quotes []string, terms []Term) []string {
	start := len(quotes)
	for i := 0; i < len(terms); i++ {
		t := &terms[i]
		for j := i + 1; j < len(terms); j++ {
			if u := terms[j]; d.touch(*t, u) {
				t.First, t.Last = min(t.First, u.First), max(t.Last, u.Last)
				terms = slices.Delete(terms, j, j+1)
				j = i
			}
		}
		quote := d.lowerCase(d.Tokens[t.First].Start, d.Tokens[t.Last].End)
		quote = strings.TrimPrefix(quote, "via ") // which would read as a route
		if !slices.Contains(quotes[start:], quote) {
			quotes = append(quotes, quote)
		}
	}
	return quotes
}

// lowerCase returns a part of the text in lower case. A text gets dozens of quotes, which share one copy of it.
func (d *Document) lowerCase(start, end int32) string {
	if d.lower == "" {
		d.lower = string(d.analyzer.scanner.lower[:len(d.Text)])
	}
	if d.analyzer.scanner.ascii {
		return d.lower[start:end]
	}
	return strings.ToLower(d.lower[start:end])
}

func (d *Document) touch(a, b Term) bool {
	if a.First > b.First {
		a, b = b, a
	}
	return b.First <= a.Last || b.First == a.Last+1 && d.Tokens[b.First].Joined
}

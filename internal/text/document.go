package text

// A Document is a text with its distinct terms. The zero value is ready for Read,
// and is not safe for concurrent use.
type Document struct {
	Text   string
	Tokens []Token
	// Terms holds each stem, and each pair of joined stems, where it first occurs.
	Terms []Term
	// Stems holds those of them that are no pair.
	Stems []Term

	analyzer Analyzer
	index    Index
	// lower is the text with its ASCII letters in lower case, once it is quoted.
	lower string
}

// A Term is a stem or a pair, with the positions of its first and last token.
type Term struct {
	Key         Key
	First, Last int32
}

// Read replaces the document's text.
func (d *Document) Read(text string) { d.set(text, d.analyzer.Tokens(text)) }

// ReadClaims is Read without the words that say nothing about the flaw: what the text denies, and stack traces.
func (d *Document) ReadClaims(text string) { d.set(text, claims(d.analyzer.Tokens(text), text)) }

func (d *Document) set(text string, tokens []Token) {
	d.Text, d.Tokens, d.Terms, d.lower = text, tokens, d.Terms[:0], ""
	d.Stems = d.Stems[:0]
	d.index.Reset(2 * len(d.Tokens))
	for i, t := range d.Tokens {
		if t.Joined {
			d.add(Pair(d.Tokens[i-1].Key, t.Key), i-1, i)
		}
		if d.add(t.Key, i, i) {
			d.Stems = append(d.Stems, Term{t.Key, int32(i), int32(i)})
		}
	}
}

func (d *Document) add(key Key, first, last int) (isNew bool) {
	if isNew = d.index.Add(key, len(d.Terms)); isNew {
		d.Terms = append(d.Terms, Term{key, int32(first), int32(last)})
	}
	return isNew
}

// Has reports whether the document has a term.
func (d *Document) Has(key Key) bool { return d.index.find(key).key != 0 }

// Find returns a term of the document.
func (d *Document) Find(key Key) (Term, bool) {
	i, ok := d.index.Get(key)
	if !ok {
		return Term{}, false
	}
	return d.Terms[i], true
}

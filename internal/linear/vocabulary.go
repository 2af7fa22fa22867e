package linear

import (
	"cmp"
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"slices"

	"threatlinker/internal/text"
)

// A Vocabulary numbers terms, and turns a document into TF-IDF features.
type Vocabulary struct {
	keys    []text.Key
	weights []float32
	index   text.Index
}

// Counts tallies in how many documents each term occurs.
type Counts struct {
	documents int
	terms     map[text.Key]int32
}

// Add counts a document's terms, times times.
func (c *Counts) Add(doc *text.Document, times int) {
	if c.terms == nil {
		c.terms = map[text.Key]int32{}
	}
	c.documents += times
	for _, t := range doc.Terms {
		c.terms[t.Key] += int32(times)
	}
}

// Vocabulary keeps the terms that were counted at least least times. The commonest come
// first, so that the rows that most texts need lie together in memory.
func (c *Counts) Vocabulary(least int) *Vocabulary {
	v := &Vocabulary{keys: slices.Collect(maps.Keys(c.terms))}
	v.keys = slices.DeleteFunc(v.keys, func(k text.Key) bool { return int(c.terms[k]) < least })
	slices.SortFunc(v.keys, func(a, b text.Key) int { return cmp.Or(cmp.Compare(c.terms[b], c.terms[a]), cmp.Compare(a, b)) })
	for _, k := range v.keys {
		idf := 1 + math.Log(float64(1+c.documents)/float64(1+c.terms[k]))
		v.weights = append(v.weights, float32(math.Sqrt(idf))) // the root keeps product names from outweighing the flaw
	}
	v.reindex()
	return v
}

func (v *Vocabulary) reindex() {
	v.index.Reset(len(v.keys))
	for i, k := range v.keys {
		v.index.Add(k, i)
	}
}

// WeighLike takes each term's rarity from another vocabulary, which has seen more texts.
func (v *Vocabulary) WeighLike(other *Vocabulary) {
	for i, key := range v.keys {
		v.weights[i] = float32(math.Sqrt(float64(other.Rarity(key))))
	}
}

// Len returns the number of terms.
func (v *Vocabulary) Len() int { return len(v.keys) }

// Rarity returns a term's inverse document frequency.
func (v *Vocabulary) Rarity(key text.Key) float32 {
	const unknown = 12 // a little more than that of the rarest term of 200,000 texts
	if row, ok := v.index.Get(key); ok {
		return v.weights[row] * v.weights[row]
	}
	return unknown
}

// padding is added to a text's squared length, so that one known word is not as sure as a whole description.
const padding = 80

// A Vector holds a document's features, and the term behind each.
type Vector struct {
	Features []Feature
	Terms    []text.Term
}

// Prefetch starts to bring from memory what Vectorize needs.
func (v *Vocabulary) Prefetch(doc *text.Document) { v.index.Prefetch(doc.Terms) }

// Vectorize sets vec to the document's known terms, weighted by rarity, at about unit length.
func (v *Vocabulary) Vectorize(vec *Vector, doc *text.Document) {
	most, n := len(doc.Terms), 0
	features, terms := slices.Grow(vec.Features[:0], most)[:most], slices.Grow(vec.Terms[:0], most)[:most]
	for _, term := range doc.Terms {
		row, known := v.index.Get(term.Key)
		if features[n].Row, terms[n] = int32(row), term; known {
			n++
		}
	}
	vec.Features, vec.Terms = features[:n], terms[:n]
	squares := float32(padding)
	for i, f := range vec.Features {
		w := v.weights[f.Row]
		vec.Features[i].Value, squares = w, squares+w*w
	}
	scale := float32(1 / math.Sqrt(float64(squares)))
	for i := range vec.Features {
		vec.Features[i].Value *= scale
	}
}

// MarshalBinary writes the keys and then their weights, as little-endian words.
func (v *Vocabulary) MarshalBinary() ([]byte, error) {
	data, err := binary.Append(nil, binary.LittleEndian, v.keys)
	if err != nil {
		return nil, err
	}
	return binary.Append(data, binary.LittleEndian, v.weights)
}

// UnmarshalBinary reads what MarshalBinary wrote.
func (v *Vocabulary) UnmarshalBinary(data []byte) error {
	if len(data)%8 != 0 {
		return errors.New("malformed vocabulary")
	}
	v.keys, v.weights = words[text.Key](data[:len(data)/2]), make([]float32, len(data)/8)
	v.reindex()
	_, err := binary.Decode(data[len(data)/2:], binary.LittleEndian, v.weights)
	return err
}

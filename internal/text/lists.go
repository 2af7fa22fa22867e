package text

import (
	"iter"
	"maps"
	"slices"

	"threatlinker/internal/kernel"
)

// Lists holds a list for each of some stems, packed together. It is safe for concurrent use.
type Lists[T any] struct {
	// index numbers the lists from 1. List n lies between bounds n and n+1, and list 0 is empty.
	index  Index
	bounds []int32
	items  []T
}

// NewLists packs lists.
func NewLists[T any](lists map[Key][]T) *Lists[T] {
	l := &Lists[T]{bounds: []int32{0, 0}}
	l.index.Reset(len(lists))
	for _, key := range slices.Sorted(maps.Keys(lists)) {
		l.index.Add(key, len(l.bounds)-1)
		l.items = append(l.items, lists[key]...)
		l.bounds = append(l.bounds, int32(len(l.items)))
	}
	return l
}

// Of yields those of a document's stems that have a list, with it.
func (l *Lists[T]) Of(doc *Document) iter.Seq2[Term, []T] {
	return func(yield func(Term, []T) bool) {
		// Looking up many before any is used lets their reads from memory overlap.
		var found [32]struct{ stem, from, to int32 }
		for first := 0; first < len(doc.Stems); first += len(found) {
			n := 0
			for i := first; i < min(first+len(found), len(doc.Stems)); i++ {
				list, ok := l.index.Get(doc.Stems[i].Key)
				found[n].stem, found[n].from, found[n].to = int32(i), l.bounds[list], l.bounds[list+1]
				n += bit(ok)
			}
			for _, f := range found[:n] {
				kernel.Prefetch(l.items[f.from:f.to])
			}
			for _, f := range found[:n] {
				if !yield(doc.Stems[f.stem], l.items[f.from:f.to]) {
					return
				}
			}
		}
	}
}

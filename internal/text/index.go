package text

import (
	"math/bits"

	"threatlinker/internal/kernel"
)

// An Index maps keys to small numbers. Keys are hashes already, which makes it
// several times as fast as a map, to fill and to read.
type Index struct{ slots []slot }

type slot struct {
	key   Key
	value int32
}

// Reset empties the index and makes room for n keys. No more may be added.
func (x *Index) Reset(n int) {
	// A key that finds its slot taken costs a mispredicted branch, so a small index is kept emptier.
	size := 1 << bits.Len(uint(max(2*n, min(6*n, 1<<13))))
	if size > cap(x.slots) {
		x.slots = make([]slot, size)
	}
	x.slots = x.slots[:size]
	clear(x.slots)
}

func (x *Index) find(key Key) *slot {
	mask := len(x.slots) - 1
	for i := int(key) & mask; ; i = (i + 1) & mask {
		if s := &x.slots[i]; min(s.key^key, s.key) == 0 { // one branch for a hit and a gap, which cannot be told ahead
			return s
		}
	}
}

// Add gives a key its value, and reports whether the key is new. An old key keeps its value.
func (x *Index) Add(key Key, value int) bool {
	s := x.find(key)
	if s.key != 0 {
		return false
	}
	*s = slot{key, int32(value)}
	return true
}

// Prefetch starts to bring the places of some terms from memory.
func (x *Index) Prefetch(terms []Term) {
	for _, t := range terms {
		kernel.Prefetch(x.slots[int(t.Key)&(len(x.slots)-1):][:1])
	}
}

// Get returns a key's value.
func (x *Index) Get(key Key) (int, bool) {
	s := x.find(key)
	return int(s.value), s.key != 0
}

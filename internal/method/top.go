package method

import (
	"math"
	"math/bits"
	"slices"

	"threatlinker/internal/kernel"
)

// groups is how many groups Top deals a long list into, and so the longest ranking that needs no sorting.
const groups = kernel.Groups

// Top returns the positions of the n highest scores, best first, and the earlier of equals first.
// It reuses buf.
func Top(buf []int, scores []float32, n int) []int {
	if n = min(n, len(scores)); n <= 0 {
		return buf[:0]
	}
	var room [4 * groups]key
	keys := room[:0]
	if n <= groups && len(scores) >= 2*groups {
		keys = appendContenders(keys, scores, n)
	} else {
		keys = appendKeys(keys, scores)
	}
	buf = buf[:0]
	for _, k := range greatest(keys, n) {
		buf = append(buf, k.position())
	}
	return buf
}

// A key is a score and its position as one integer. Those can be ordered without branches, which scores would mispredict.
type key uint64

func newKey(score float32, position int) key {
	raw := math.Float32bits(score)
	return key(raw^(uint32(int32(raw)>>31)|1<<31))<<32 | key(^uint32(position))
}

func (k key) position() int { return int(^uint32(k)) }

func appendKeys(keys []key, scores []float32) []key {
	for i, score := range scores {
		keys = append(keys, newKey(score, i))
	}
	return keys
}

// appendContenders appends the scores that reach the nth highest of the groups' maxima, which the n highest of all must do.
func appendContenders(keys []key, scores []float32, n int) []key {
	cpu := kernel.Best()
	maxima := cpu.Maxima(scores)
	var room [groups]key
	best := greatest(appendKeys(room[:0], maxima[:]), n)
	floor := maxima[best[n-1].position()]
	for first := 0; first < len(scores); first += groups {
		for marks := cpu.Reaching(scores[first:], floor); marks != 0; marks &= marks - 1 {
			i := first + bits.TrailingZeros32(marks)
			keys = append(keys, newKey(scores[i], i))
		}
	}
	return keys
}

// greatest returns the n greatest keys in order, in the memory of keys.
func greatest(keys []key, n int) []key {
	if n > groups {
		slices.Sort(keys)
		slices.Reverse(keys)
		return keys[:n]
	}
	for i, k := range keys {
		best := keys[:min(i, n)]
		for j, old := range best {
			best[j], k = max(old, k), min(old, k)
		}
		keys[i] = k
	}
	return keys[:min(n, len(keys))]
}

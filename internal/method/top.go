package method

import (
	"math"
	"math/bits"
	"slices"

	"threatlinker/internal/kernel"
)

// groups is how many groups Top deals a long list into, and the longest list that needs no sorting.
const groups = kernel.Groups

// Top returns the positions of the n highest scores, best first, and the earlier of equals first.
// It reuses buf.
func Top(buf []int, scores []float32, n int) []int {
	if n = min(n, len(scores)); n <= 0 {
		return buf[:0]
	}
	cpu, floor := kernel.Best(), floor(scores, n)
	positions, count := cpu.Reaching(scores, floor)
	if count > groups {
		return sorted(buf[:0], scores, floor)[:n]
	}
	var contenders [groups]float32
	for c, i := range positions[:count] {
		contenders[c] = scores[i]
	}
	// Counting the greater scores needs no branches, which a sort would mispredict.
	ranks, best, taken := cpu.Ranks(contenders, count), slices.Grow(buf[:0], count)[:count], uint64(0)
	for c, rank := range ranks[:count] {
		for taken>>(rank&63)&1 != 0 { // an equal score came earlier
			rank++
		}
		best[rank], taken = int(positions[c]), taken|1<<(rank&63)
	}
	return best[:n]
}

// floor returns a score that the n highest reach: the nth highest of the groups' maxima.
func floor(scores []float32, n int) float32 {
	if n > groups || len(scores) <= groups {
		return float32(math.Inf(-1))
	}
	maxima := kernel.Best().Maxima(scores)
	// Equal maxima share a rank, so the nth may have none of its own.
	var byRank [groups]float32
	var held uint64
	for i, rank := range kernel.Best().Ranks(maxima, groups) {
		byRank[rank], held = maxima[i], held|1<<rank
	}
	return byRank[bits.Len64(held&(1<<n-1))-1]
}

// sorted appends the positions of the scores that reach floor, best first.
func sorted(positions []int, scores []float32, floor float32) []int {
	// Integers that start with the scores sort faster than a function does.
	keys := make([]uint64, 0, 4*groups)
	for i, score := range scores {
		if raw := math.Float32bits(score); !(score < floor) {
			keys = append(keys, uint64(^(raw^(uint32(int32(raw)>>31)|1<<31)))<<32|uint64(i))
		}
	}
	slices.Sort(keys)
	for _, key := range keys {
		positions = append(positions, int(uint32(key)))
	}
	return positions
}

package nn

import (
	"math"
	"math/rand/v2"
)

// Shuffle puts items in a random order.
func Shuffle[T any](items []T, random *rand.Rand) {
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
}

// Schedule returns the share of the peak learning rate for a step, counting from 0. It rises for a short while, and then falls to 0.
func Schedule(step, steps int) float64 {
	const warmUp = 0.06
	rising := math.Ceil(warmUp * float64(steps))
	return min(float64(step+1)/rising, float64(steps-step)/(float64(steps)-rising+1))
}

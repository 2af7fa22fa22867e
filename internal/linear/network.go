package linear

import (
	"math"
	"math/rand/v2"
	"unsafe"

	"threatlinker/internal/kernel"
)

// The sizes of a Network.
const (
	Inputs = 16
	hidden = 12
)

// Signals describe one candidate of a list.
type Signals [Inputs]float32

// A Network scores each candidate of a list from its signals, through one hidden layer.
// All candidates share its weights, so it also ranks those that have no labelled example.
type Network struct {
	// Units holds the weights of each hidden unit, and then those that go straight to the score.
	Units  [hidden + 1]Signals
	Bias   [hidden + 1]float32
	Output [hidden]float32
	// None is the score of "none of them".
	None float32
}

// Lean moves each score a share of the way to slope times one of its signals, and that of none of them to 0.
func (n *Network) Lean(signal int, slope, share float32) {
	for _, weights := range [][]float32{n.Output[:], n.Units[hidden][:]} {
		for i := range weights {
			weights[i] *= 1 - share
		}
	}
	n.Units[hidden][signal] += share * slope
	n.None *= 1 - share
}

// A Chooser runs a Network. It is not safe for concurrent use.
type Chooser struct {
	*Network
	packed *kernel.Weights
	// units holds a row of the units' sums for each candidate of the last list.
	units kernel.Matrix
}

// NewChooser returns a Chooser with the network's present weights.
func (n *Network) NewChooser() *Chooser {
	c := &Chooser{Network: n, packed: kernel.Best().NewWeights(kernel.Float32)}
	c.pack()
	return c
}

func (c *Chooser) pack() { c.packed.Pack(asMatrix(c.Units[:]), c.Bias[:], 1) }

func asMatrix(rows []Signals) kernel.Matrix {
	return kernel.Dense(unsafe.Slice((*float32)(unsafe.Pointer(unsafe.SliceData(rows))), len(rows)*Inputs), Inputs)
}

// Choose appends each candidate's probability, and then that of none of them.
func (c *Chooser) Choose(probabilities []float32, candidates []Signals) []float32 {
	c.units.Resize(len(candidates), kernel.Best().Padded(len(c.Units)))
	c.packed.Apply(c.units, asMatrix(candidates), nil, 1)
	start := len(probabilities)
	for i := range candidates {
		units := (*[hidden + 1]float32)(c.units.Row(i))
		score := units[hidden]
		for h, weight := range &c.Output {
			bits := math.Float32bits(units[h])
			score += weight * math.Float32frombits(bits&^uint32(int32(bits)>>31)) // max(0, x), without a branch
		}
		probabilities = append(probabilities, score)
	}
	probabilities = append(probabilities, c.None)
	Softmax(probabilities[start:])
	return probabilities
}

// A List is one labelled choice among candidates.
type List struct {
	Candidates []Signals
	// Targets holds a probability for each candidate, and a last one for none of them.
	Targets []float32
	Weight  float32
}

// FitNetwork runs stochastic gradient descent on the lists' cross-entropy.
func FitNetwork(lists []List, epochs int, rate float32, seed uint64) *Network {
	rng := rand.New(rand.NewPCG(seed, 0))
	n := new(Network)
	for h := range hidden {
		n.Output[h] = 0.1 * float32(rng.NormFloat64())
		for j := range Inputs {
			n.Units[h][j] = 0.3 * float32(rng.NormFloat64())
		}
	}
	chooser := n.NewChooser()
	var probabilities []float32
	for epoch := range epochs {
		for _, i := range rng.Perm(len(lists)) {
			list := &lists[i]
			size := rate * (1 - float32(epoch)/float32(epochs)) * list.Weight
			probabilities = chooser.Choose(probabilities[:0], list.Candidates)
			for c := range list.Candidates {
				if e := probabilities[c] - list.Targets[c]; e > 1e-3 || e < -1e-3 {
					n.step(&list.Candidates[c], chooser.units.Row(c), size*e)
				}
			}
			none := len(list.Candidates)
			n.None -= size * (probabilities[none] - list.Targets[none])
			chooser.pack()
		}
	}
	return n
}

func (n *Network) step(s *Signals, units []float32, size float32) {
	cpu := kernel.Best()
	cpu.Mix(n.Units[hidden][:], s[:], 1, -size, 0)
	for h, active := range units[:hidden] {
		if active > 0 {
			back := size * n.Output[h]
			n.Output[h] -= size * active
			n.Bias[h] -= back
			cpu.Mix(n.Units[h][:], s[:], 1, -back, 0)
		}
	}
}

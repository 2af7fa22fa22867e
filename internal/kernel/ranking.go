package kernel

// Groups is the number of Maxima, and of Ranks.
const Groups = 32

// Maxima deals x into groups in turn, and returns the greatest of each. X has at least Groups elements.
func (c *CPU) Maxima(x []float32) [Groups]float32 {
	whole := x[:len(x)/Groups*Groups]
	top := c.widest().maxima(whole)
	for i, v := range x[len(whole):] {
		top[i] = max(top[i], v)
	}
	return top
}

func maxima(x []float32) [Groups]float32 {
	top := [Groups]float32(x)
	for i, v := range x {
		top[i%Groups] = max(top[i%Groups], v)
	}
	return top
}

// Ranks returns, for each element of x, how many of the first n are greater. N is from 1 to Groups.
func (c *CPU) Ranks(x [Groups]float32, n int) [Groups]int32 {
	_ = x[n-1]
	return c.widest().ranks(x, n)
}

func ranks(x [Groups]float32, n int) (greater [Groups]int32) {
	for i, v := range x {
		for _, other := range x[:n] {
			if other > v {
				greater[i]++
			}
		}
	}
	return greater
}

// Positions has room for Groups, and for a whole vector more.
type Positions = [Groups + cacheLine]int32

// Reaching returns the positions of the n elements that are not less than floor. It gives up once n is past Groups.
func (c *CPU) Reaching(x []float32, floor float32) (positions Positions, n int) {
	whole := len(x) / cacheLine * cacheLine
	positions, n = c.vectorsFor(x[:whole]).reaching(x[:whole], floor)
	n = addReaching(&positions, n, x, whole, floor)
	return positions, n
}

func reaching(x []float32, floor float32) (positions Positions, n int) {
	n = addReaching(&positions, 0, x, 0, floor)
	return positions, n
}

func addReaching(positions *Positions, n int, x []float32, from int, floor float32) int {
	for i := from; i < len(x) && n <= Groups; i++ {
		if positions[n] = int32(i); !(x[i] < floor) {
			n++
		}
	}
	return n
}

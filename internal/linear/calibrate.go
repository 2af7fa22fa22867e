package linear

// A Point is a score, and whether the answer that had it was right.
type Point struct {
	Score  float32
	Right  bool
	Weight float32
}

// Calibrate returns the line for which Sigmoid(slope·score + intercept) best predicts
// a right answer (Platt scaling). With few points it stays near the identity.
func Calibrate(points []Point) (slope, intercept float32) {
	const prior = 5
	slope = 1
	for range 20 { // Newton's method
		g0, g1 := prior*float64(slope-1), prior*float64(intercept)
		var h00, h01, h11 float64 = prior, 0, prior
		for _, point := range points {
			x, p := float64(point.Score), float64(Sigmoid(slope*point.Score+intercept))
			e, curve := p, p*(1-p)
			if point.Right {
				e--
			}
			e, curve = e*float64(point.Weight), curve*float64(point.Weight)
			g0, g1 = g0+e*x, g1+e
			h00, h01, h11 = h00+curve*x*x, h01+curve*x, h11+curve
		}
		// Half steps keep it from overshooting where the sigmoid is flat.
		det := 2 * (h00*h11 - h01*h01)
		slope -= float32((h11*g0 - h01*g1) / det)
		intercept -= float32((h00*g1 - h01*g0) / det)
	}
	return slope, intercept
}

// Rescale turns each of the fit's scores into slope·score + intercept.
func (f *Fit) Rescale(slope, intercept float32) {
	for c := range f.Bias {
		f.Bias[c] = slope*f.Bias[c] + intercept
	}
	for _, row := range f.Rows {
		for i := range row {
			row[i].Value *= slope
		}
	}
}

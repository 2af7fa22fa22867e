package dense

import "threatlinker/internal/nn"

const (
	// widening is how many times wider the hidden layer is than a term's vector.
	widening = 2
	// padding keeps a text of few known terms from looking as sure as a whole description.
	padding = 1e-3
)

// Layers turn the sum of a text's term vectors into outputs.
type Layers struct {
	first, last           nn.Norm
	widen, narrow, output *nn.Linear
}

// NewLayers makes the layers from the parameters that next returns, in the shapes that it is asked for.
func NewLayers(w *nn.Weights, width, outputs int, next func(shape ...int) *nn.Param) *Layers {
	linear := func(outputs, inputs int) *nn.Linear { return w.Linear(next(outputs, inputs), next(outputs)) }
	return &Layers{
		first: w.Norm(next(1, width), nil, padding), widen: linear(widening*width, width), narrow: linear(width, widening*width),
		last: w.Norm(next(1, width), nil, padding), output: linear(outputs, width),
	}
}

func weightCount(width, outputs int) int {
	return 2*width + widening*width*(width+1) + width*(widening*width+1) + outputs*(width+1)
}

// A Pass holds a row for each text of a batch.
type Pass struct {
	nn.Pass
	Sums, Outputs        nn.Tensor
	hidden, wide, update nn.Tensor
}

// Run sets the Outputs from the Sums.
func (l *Layers) Run(p *Pass) {
	p.RMSNorm(&p.hidden, &p.Sums, l.first)
	p.Linear(&p.wide, &p.hidden, l.widen)
	p.GELU(&p.wide)
	p.Linear(&p.update, &p.wide, l.narrow)
	p.Add(&p.hidden, &p.update)
	p.RMSNorm(&p.update, &p.hidden, l.last)
	p.Linear(&p.Outputs, &p.update, l.output)
}

package main

import (
	"math"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The functions here are the twins of those in plain.go, for a length that
// is a positive multiple of the vector's.

// each emits a loop over the slice x. The body gets the index.
func (t *target) each(label string, body func(i reg.Register)) { eachBlock(label, U8(t.lanes()), body) }

func eachBlock(label string, size U8, body func(i reg.Register)) {
	i, n := GP64(), Load(Param("x").Len(), GP64())
	XORQ(i, i)
	Label(label)
	body(i)
	ADDQ(size, i)
	CMPQ(i, n)
	JL(LabelRef(label))
}

func at(slice, i reg.Register) Mem { return Mem{Base: slice, Index: i, Scale: 4} }

// broadcast reads straight from memory. Avo's Load would use an SSE instruction, which stalls among AVX ones.
func (t *target) broadcast(param string, n int) reg.Physical {
	value, _ := Param(param).Resolve()
	VBROADCASTSS(value.Addr, t.v(n))
	return t.v(n)
}

// reduce leaves in every element of v the result of op over all of them.
func (t *target) reduce(op func(...Op), v reg.Physical) {
	other := t.v(15)
	for distance := t.lanes() / 2; distance > 0; distance /= 2 {
		t.swap(distance, v, other)
		op(other, v, v)
	}
}

// swap exchanges the elements of v that lie 1, 2, 4 or 8 apart.
func (t *target) swap(distance int, v, result reg.Physical) {
	order := []U8{1: 0xb1, 2: 0x4e}
	switch {
	case distance < 4:
		VPERMILPS(order[distance], v, result)
	case t.wide():
		VSHUFF32X4(order[distance/4], v, v, result)
	default:
		VPERM2F128(U8(1), v, v, result)
	}
}

// polynomial declares coefficients, lowest power first, and returns what emits their value at x.
func (t *target) polynomial(coefficients ...float64) func(x, result reg.Physical) {
	var c []Op
	for _, v := range coefficients {
		c = append(c, t.float(v))
	}
	return func(x, result reg.Physical) {
		VMOVUPS(c[len(c)-1], result)
		for i := len(c) - 2; i >= 0; i-- {
			VFMADD213PS(c[i], x, result)
		}
	}
}

// combine replaces each element of x by the result of op on it and y's.
func (t *target) combine(name string, op func(...Op)) {
	t.function(name, "func(x, y []float32)")
	x, y := base("x"), base("y")
	t.each("loop", func(i reg.Register) {
		VMOVUPS(at(x, i), t.v(0))
		op(at(y, i), t.v(0), t.v(0))
		VMOVUPS(t.v(0), at(x, i))
	})
	finish()
}

func (t *target) addNorm() {
	t.function("addNorm", "func(x, y, gain, bias []float32, epsilon float32)")
	one := t.float(1)
	epsilon := t.broadcast("epsilon", 0)
	x, y, gain, bias := base("x"), base("y"), base("gain"), base("bias")
	v, mean, spread, count := t.v(1), t.v(2), t.v(3), t.v(4)
	VCVTSI2SSQ(Load(Param("x").Len(), GP64()), xmm(0), xmm(4))
	VBROADCASTSS(xmm(4), count)
	VXORPS(mean, mean, mean)
	VXORPS(spread, spread, spread)
	t.each("mean", func(i reg.Register) {
		VMOVUPS(at(x, i), v)
		VADDPS(at(y, i), v, v)
		VMOVUPS(v, at(x, i))
		VADDPS(v, mean, mean)
	})
	t.reduce(VADDPS, mean)
	VDIVPS(count, mean, mean)
	t.each("variance", func(i reg.Register) {
		VSUBPS(at(x, i), mean, v)
		VFMADD231PS(v, v, spread)
	})
	t.reduce(VADDPS, spread)
	VDIVPS(count, spread, spread)
	VADDPS(epsilon, spread, spread)
	VSQRTPS(spread, spread)
	VMOVUPS(one, v)
	VDIVPS(spread, v, spread)
	t.each("scale", func(i reg.Register) {
		VMOVUPS(at(x, i), v)
		VSUBPS(mean, v, v)
		VMULPS(spread, v, v)
		VMULPS(at(gain, i), v, v)
		VADDPS(at(bias, i), v, v)
		VMOVUPS(v, at(x, i))
	})
	finish()
}

// erfcSeries is Abramowitz and Stegun's 7.1.28, with the division by √2 folded in.
func erfcSeries() []float64 {
	c := []float64{1, 0.0705230784, 0.0422820123, 0.0092705272, 0.0001520143, 0.0002765672, 0.0000430638}
	for i := range c {
		c[i] /= math.Pow(math.Sqrt2, float64(i))
	}
	return c
}

func (t *target) gelu() {
	t.function("gelu", "func(x []float32)")
	erfc := t.polynomial(erfcSeries()...)
	magnitude, half := t.constant(0x7fffffff), t.float(0.5)
	x := base("x")
	v, abs, p, zero := t.v(0), t.v(1), t.v(2), t.v(3)
	VXORPS(zero, zero, zero)
	t.each("loop", func(i reg.Register) {
		VMOVUPS(at(x, i), v)
		VANDPS(magnitude, v, abs)
		erfc(abs, p)
		for range 4 {
			VMULPS(p, p, p)
		}
		VDIVPS(p, abs, p)
		VMAXPS(v, zero, v)
		VFNMADD231PS(half, p, v)
		VMOVUPS(v, at(x, i))
	})
	finish()
}

func (t *target) softmax() {
	t.function("softmax", "func(x []float32, scale float32)")
	// The series of 2^f, for f within ±0.5.
	c := []float64{1}
	for i := 1.0; i <= 6; i++ {
		c = append(c, c[len(c)-1]*math.Ln2/i)
	}
	exp2 := t.polynomial(c...)
	// Smaller weights would become denormal numbers further on, which are slow.
	floor := t.float(-80)
	log2e, unit := t.float(math.Log2E), t.float(1)
	scale := t.broadcast("scale", 0)
	x := base("x")
	v, top, sum, whole, p := t.v(1), t.v(2), t.v(3), t.v(4), t.v(5)
	VMULPS(log2e, scale, scale)
	VMOVUPS(Mem{Base: x}, top)
	t.each("top", func(i reg.Register) { VMAXPS(at(x, i), top, top) })
	t.reduce(VMAXPS, top)
	VXORPS(sum, sum, sum)
	t.each("exp", func(i reg.Register) {
		VMOVUPS(at(x, i), v)
		VSUBPS(top, v, v)
		VMULPS(scale, v, v)
		VMAXPS(floor, v, v)
		VCVTPS2DQ(v, whole)
		VCVTDQ2PS(whole, p)
		VSUBPS(p, v, v)
		exp2(v, p)
		VPSLLD(U8(23), whole, whole)
		VPADDD(whole, p, p)
		VMOVUPS(p, at(x, i))
		VADDPS(p, sum, sum)
	})
	t.reduce(VADDPS, sum)
	VMOVUPS(unit, v)
	VDIVPS(sum, v, sum)
	t.each("scale", func(i reg.Register) {
		VMULPS(at(x, i), sum, v)
		VMOVUPS(v, at(x, i))
	})
	finish()
}

func (t *target) measure() {
	t.function("measure", "func(x []float32) (low, high, squares float32)")
	x := base("x")
	low, high, squares, v := t.v(0), t.v(1), t.v(2), t.v(3)
	for i := range 3 {
		VXORPS(t.v(i), t.v(i), t.v(i))
	}
	t.each("loop", func(i reg.Register) {
		VMOVUPS(at(x, i), v)
		VMINPS(v, low, low)
		VMAXPS(v, high, high)
		VMULPS(v, v, v)
		VADDPS(v, squares, squares)
	})
	t.reduce(VMINPS, low)
	t.reduce(VMAXPS, high)
	t.reduce(VADDPS, squares)
	VZEROUPPER()
	for i := range 3 {
		Store(xmm(i), ReturnIndex(i))
	}
	RET()
}

// rotate holds a block of 64 in registers.
func (t *target) rotate() {
	t.function("rotate", "func(dst, x []float32)")
	eighth, signs := t.float(0.125), map[int]Op{}
	for d := 1; d < t.lanes(); d *= 2 {
		plus, minus := []uint32{math.Float32bits(1)}, []uint32{math.Float32bits(-1)}
		signs[d] = t.constant(append(slices.Repeat(plus, d), slices.Repeat(minus, d)...)...)
	}
	dst, x := base("dst"), base("x")
	scale, spare := t.v(15), t.v(8)
	VMOVUPS(eighth, scale)
	eachBlock("loop", 64, func(i reg.Register) {
		v := make([]reg.Physical, 64/t.lanes())
		for n := range v {
			v[n] = t.v(n)
			VMULPS(at(x, i).Offset(4*t.lanes()*n), scale, v[n])
			for d := 1; d < t.lanes(); d *= 2 {
				t.swap(d, v[n], spare)
				VFMADD132PS(signs[d], spare, v[n])
			}
		}
		for d := 1; d < len(v); d *= 2 {
			for n := range v {
				if n&d == 0 {
					VSUBPS(v[n+d], v[n], spare)
					VADDPS(v[n+d], v[n], v[n])
					v[n+d], spare = spare, v[n+d]
				}
			}
		}
		for n := range v {
			VMOVUPS(v[n], at(dst, i).Offset(4*t.lanes()*n))
		}
	})
	finish()
}

// quantize writes activations: signed for 16 bits, unsigned for 8.
func (t *target) quantize(p precision) {
	t.function("quantize"+string(p), "func(dst []uint32, x []float32, scale, zero float32)")
	scale, zero, least := t.broadcast("scale", 0), t.broadcast("zero", 1), t.v(4)
	VXORPS(least, least, least)
	dst, x := base("dst"), base("x")
	t.each("loop", func(i reg.Register) {
		VMULPS(at(x, i), scale, t.v(2))
		VADDPS(zero, t.v(2), t.v(2))
		VCVTPS2DQ(t.v(2), t.v(2))
		words, bytes := Mem{Base: dst, Index: i, Scale: 2}, Mem{Base: dst, Index: i, Scale: 1}
		if !t.wide() {
			VEXTRACTI128(U8(1), ymm(2), xmm(3))
			VPACKSSDW(xmm(3), xmm(2), xmm(2))
		}
		switch {
		case t.wide() && p == int16s:
			VPMOVSDW(t.v(2), ymm(2))
			VMOVDQU(ymm(2), words)
		case t.wide():
			VPMAXSD(least, t.v(2), t.v(2))
			VPMOVUSDB(t.v(2), xmm(2))
			VMOVDQU(xmm(2), bytes)
		case p == int16s:
			VMOVDQU(xmm(2), words)
		default:
			VPACKUSWB(xmm(2), xmm(2), xmm(2))
			VMOVQ(xmm(2), bytes)
		}
	})
	finish()
}

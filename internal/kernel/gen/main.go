// Command gen writes package kernel's amd64 assembly. It is a module of its own,
// so that the product does not depend on avo. Run it with "go generate" in the folder above.
package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A target is an instruction set, with the tile that fills its registers.
type target struct {
	name  string
	rows  int
	width reg.Spec

	// constants holds those declared so far, and held counts those that the current function keeps in registers.
	constants map[string]Mem
	held      int
}

func main() {
	constants := map[string]Mem{}
	for _, t := range []*target{
		{name: "AVX2", rows: 6, width: reg.S256, constants: constants},
		{name: "AVX512", rows: 8, width: reg.S512, constants: constants},
	} {
		for _, p := range []precision{float32s, int16s, int8s} {
			t.tile(p)
		}
		t.combine("add", VADDPS)
		t.combine("multiply", VMULPS)
		t.sumBytes()
		t.expand()
		t.sift()
		t.maxima()
		t.ranks()
		t.reaching()
		t.addNorm()
		t.gelu()
		t.softmax()
		t.measure()
		t.rotate()
		t.quantize(int16s)
		t.quantize(int8s)
		t.dot()
		t.mix()
		t.geluSlope()
		t.adam()
		if !t.wide() {
			t.transpose()
		}
	}
	prefetch()
	Generate()
}

func (t *target) wide() bool { return t.width == reg.S512 }

// lanes is the number of 32-bit values in a vector.
func (t *target) lanes() int { return int(t.width.Size()) / 4 }

// v returns a register by number. Avo's own allocator would hand out
// registers past the sixteenth, which AVX2 does not have.
func (t *target) v(n int) reg.Physical { return reg.Vector.Lookup(reg.Index(n), t.width) }

func xmm(n int) reg.Physical { return reg.Vector.Lookup(reg.Index(n), reg.S128) }
func ymm(n int) reg.Physical { return reg.Vector.Lookup(reg.Index(n), reg.S256) }

// constant returns a vector that repeats some values. AVX-512 has registers to spare, and loads it into one.
func (t *target) constant(bits ...uint32) Op {
	name := fmt.Sprintf("k%08x_%d", bits[0], len(bits))
	m, ok := t.constants[name]
	if !ok {
		m = GLOBL(name, RODATA|NOPTR)
		for i := range 16 {
			DATA(4*i, U32(bits[i%len(bits)]))
		}
		t.constants[name] = m
	}
	if !t.wide() {
		return m
	}
	t.held++
	VMOVUPS(m, t.v(32-t.held))
	return t.v(32 - t.held)
}

func (t *target) float(v float64) Op { return t.constant(math.Float32bits(float32(v))) }

func (t *target) function(name, signature string) {
	TEXT(name+t.name, NOSPLIT, signature)
	Pragma("noescape")
	t.held = 0
}

func base(slice string) reg.Register { return Load(Param(slice).Base(), GP64()) }

func finish() {
	VZEROUPPER()
	RET()
}

package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The functions here are the twins of those in sparse.go and ranking.go.

const (
	groups     = 32
	columnBits = 13
)

func prefetch() {
	TEXT("prefetch", NOSPLIT, "func(start *byte, size int)")
	Pragma("noescape")
	start, size := Load(Param("start"), GP64()), Load(Param("size"), GP64())
	PREFETCHT0(Mem{Base: start})
	PREFETCHT0(Mem{Base: start, Index: size, Scale: 1, Disp: -1})
	SHRQ(U8(1), size)
	PREFETCHT0(Mem{Base: start, Index: size, Scale: 1})
	RET()
}

// eachFeature emits a loop over the features, of which there are some. The body gets a row, and where its value is.
func eachFeature(body func(row reg.GPVirtual, value Mem)) {
	feature, left, row := base("features"), Load(Param("features").Len(), GP64()), GP64()
	Label("feature")
	MOVL(Mem{Base: feature}, row.As32())
	body(row, Mem{Base: feature, Disp: 4})
	ADDQ(U8(8), feature)
	DECQ(left)
	JNZ(LabelRef("feature"))
}

// eachOfGroups visits the vectors that make up a block of 32, with their offsets in elements.
func (t *target) eachOfGroups(visit func(v reg.Physical, offset int)) {
	for v := range groups / t.lanes() {
		visit(t.v(v), v*t.lanes())
	}
}

// result returns the address of an array that the function returns.
func result(name string) reg.Register {
	first, _ := Return(name).Index(0).Resolve()
	address := GP64()
	LEAQ(first.Addr, address)
	return address
}

// sumBytes holds a block of 32 sums in registers.
func (t *target) sumBytes() {
	t.function("sumBytes", "func(x []float32, table []byte, step float32, features []struct{ Row int32; Value float32 })")
	step, scale, bytes := t.broadcast("step", 4), t.v(5), t.v(6)
	x, table, width := base("x"), base("table"), Load(Param("x").Len(), GP64())
	eachBlock("block", groups, func(i reg.Register) {
		t.eachOfGroups(func(sum reg.Physical, _ int) { VXORPS(sum, sum, sum) })
		eachFeature(func(row reg.GPVirtual, value Mem) {
			IMULQ(width, row)
			ADDQ(table, row)
			VBROADCASTSS(value, scale)
			VMULPS(step, scale, scale)
			t.eachOfGroups(func(sum reg.Physical, offset int) {
				VPMOVSXBD(Mem{Base: row, Index: i, Scale: 1, Disp: offset}, bytes)
				VCVTDQ2PS(bytes, bytes)
				VFMADD231PS(bytes, scale, sum)
			})
		})
		t.eachOfGroups(func(sum reg.Physical, offset int) { VMOVUPS(sum, at(x, i).Offset(4*offset)) })
	})
	finish()
}

// expand writes whole vectors. The next row overwrites what runs past the end of one.
func (t *target) expand() {
	t.function("expand", "func(amounts []float32, tags, starts, cells []uint32, features []struct{ Row int32; Value float32 }, tag uint32)")
	mask, next := t.constant(1<<columnBits-1), t.constant(1<<columnBits)
	tag, scale, v, columns := t.broadcast("tag", 0), t.v(1), t.v(2), t.v(3)
	amounts, tags, starts, cells := base("amounts"), base("tags"), base("starts"), base("cells")
	from, n, i := GP64(), GP64(), GP64()
	eachFeature(func(row reg.GPVirtual, value Mem) {
		MOVL(at(starts, row), from.As32())
		MOVL(at(starts, row).Offset(4), n.As32())
		SUBQ(from, n)
		LEAQ(at(cells, from), from)
		VBROADCASTSS(value, scale)
		XORQ(i, i)
		JMP(LabelRef("test"))
		Label("cells")
		VMOVUPS(at(from, i), v)
		VANDPS(mask, v, columns)
		VORPS(tag, columns, columns)
		VMULPS(scale, v, v)
		VMOVUPS(v, at(amounts, i))
		VMOVUPS(columns, at(tags, i))
		ADDQ(U8(t.lanes()), i)
		Label("test")
		CMPQ(i, n)
		JL(LabelRef("cells"))
		LEAQ(at(amounts, n), amounts)
		LEAQ(at(tags, n), tags)
		VPADDD(next, tag, tag)
	})
	finish()
}

// A keeper packs the elements that a comparison marks to the front of vectors.
type keeper struct {
	*target
	// kept counts the elements so far, and marked those of the last comparison.
	kept, marked reg.GPVirtual
	orders       reg.Register
}

func (t *target) newKeeper() keeper {
	k := keeper{t, GP64(), GP64(), GP64()}
	XORQ(k.kept, k.kept)
	if !t.wide() {
		LEAQ(t.orders(), k.orders)
	}
	return k
}

// orders holds, for each set of 8 marks, the positions of those that are set. AVX-512 has an instruction for that.
func (t *target) orders() Mem {
	if _, ok := t.constants["orders"]; !ok {
		t.constants["orders"] = GLOBL("orders", RODATA|NOPTR)
		for marks := range 256 {
			var order uint64
			for i := 7; i >= 0; i-- {
				if marks>>i&1 == 1 {
					order = order<<8 | uint64(i)
				}
			}
			DATA(8*marks, U64(order))
		}
	}
	return t.constants["orders"]
}

// keep appends the elements whose sign is set in signs, from each vector to its list. It writes whole vectors.
func (k keeper) keep(signs reg.Physical, vectors []reg.Physical, lists ...reg.Register) {
	if k.wide() {
		VPMOVD2M(signs, reg.K1)
		KMOVW(reg.K1, k.marked.As32())
	} else {
		VMOVMSKPS(signs, k.marked.As32())
		VPMOVZXBD(Mem{Base: k.orders, Index: k.marked, Scale: 8}, signs)
	}
	for n, v := range vectors {
		if k.wide() {
			VMOVAPS(v, k.v(15)) // or AMD's processors wait for the register's last value
			VCOMPRESSPS(k.v(15), reg.K1, k.v(15))
		} else {
			VPERMD(v, signs, k.v(15))
		}
		VMOVUPS(k.v(15), at(lists[n], k.kept))
	}
	POPCNTQ(k.marked, k.marked)
	ADDQ(k.marked, k.kept)
}

// compare sets all bits of result where the predicate holds between a and b.
func (t *target) compare(predicate U8, a reg.Physical, b Op, result reg.Physical) {
	if !t.wide() {
		VCMPPS(predicate, b, a, result)
		return
	}
	VCMPPS(predicate, b, a, reg.K2)
	VPMOVM2D(reg.K2, result)
}

// The predicates of compare. Only the second holds with a NaN.
const less, notGreater U8 = 0x11, 0x1a

func (t *target) sift() {
	t.function("sift", "func(keptX []float32, keptTags []uint32, x []float32, tags []uint32, s *[2][8]uint32, least float32) (n int)")
	bit := t.constant(31)
	least, passed, tag, word, shift := t.broadcast("least", 0), t.v(1), t.v(2), t.v(3), t.v(4)
	x, tags, sieve := base("x"), base("tags"), Load(Param("s"), GP64())
	sets := []reg.Physical{t.v(5), t.v(6)}
	for n, set := range sets {
		if m := (Mem{Base: sieve, Disp: 32 * n}); t.wide() {
			VBROADCASTF32X8(m, set)
		} else {
			VMOVUPS(m, set)
		}
	}
	k, keptX, keptTags, amounts, whole := t.newKeeper(), base("keptX"), base("keptTags"), t.v(7), t.v(8)
	t.each("loop", func(i reg.Register) {
		VMOVUPS(at(x, i), amounts)
		VMOVUPS(at(tags, i), whole)
		VMOVAPS(whole, tag)
		t.compare(less, least, amounts, passed)
		for _, set := range sets {
			VANDPS(bit, tag, shift)
			VPSRLD(U8(5), tag, tag) // the second set's bits start there too
			VPERMD(set, tag, word)
			VPSLLVD(shift, word, word)
			VANDPS(word, passed, passed)
		}
		k.keep(passed, []reg.Physical{amounts, whole}, keptX, keptTags)
	})
	Store(k.kept, Return("n"))
	finish()
}

func (t *target) reaching() {
	t.function("reaching", "func(x []float32, floor float32) (positions [48]int32, n int)")
	first, step := t.constant(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15), t.constant(uint32(t.lanes()))
	floor, x, list := t.broadcast("floor", 0), base("x"), result("positions")
	k, reached, positions := t.newKeeper(), t.v(1), t.v(2)
	VMOVUPS(first, positions)
	t.each("loop", func(i reg.Register) {
		t.compare(notGreater, floor, at(x, i), reached)
		k.keep(reached, []reg.Physical{positions}, list)
		VPADDD(step, positions, positions)
		CMPQ(k.kept, U8(groups))
		JG(LabelRef("done"))
	})
	Label("done")
	Store(k.kept, Return("n"))
	finish()
}

// maxima holds a block of 32 in registers.
func (t *target) maxima() {
	t.function("maxima", "func(x []float32) (top [32]float32)")
	x := base("x")
	t.eachOfGroups(func(v reg.Physical, offset int) { VMOVUPS(Mem{Base: x, Disp: 4 * offset}, v) })
	eachBlock("loop", groups, func(i reg.Register) {
		t.eachOfGroups(func(v reg.Physical, offset int) { VMAXPS(at(x, i).Offset(4*offset), v, v) })
	})
	top := result("top")
	t.eachOfGroups(func(v reg.Physical, offset int) { VMOVUPS(v, Mem{Base: top, Disp: 4 * offset}) })
	finish()
}

func (t *target) ranks() {
	t.function("ranks", "func(x [32]float32, n int) (greater [32]int32)")
	first, _ := Param("x").Index(0).Resolve()
	x, n, other, holds := GP64(), Load(Param("n"), GP64()), t.v(4), t.v(5)
	LEAQ(first.Addr, x)
	own := func(offset int) reg.Physical { return t.v(8 + offset/t.lanes()) }
	t.eachOfGroups(func(count reg.Physical, offset int) {
		VXORPS(count, count, count)
		VMOVUPS(Mem{Base: x, Disp: 4 * offset}, own(offset))
	})
	Label("loop")
	VBROADCASTSS(at(x, n).Offset(-4), other)
	t.eachOfGroups(func(count reg.Physical, offset int) {
		t.compare(less, own(offset), other, holds)
		VPSUBD(holds, count, count)
	})
	DECQ(n)
	JNZ(LabelRef("loop"))
	greater := result("greater")
	t.eachOfGroups(func(count reg.Physical, offset int) { VMOVUPS(count, Mem{Base: greater, Disp: 4 * offset}) })
	finish()
}

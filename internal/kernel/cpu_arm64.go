package kernel

//go:noescape
func tileFloat32NEON(dst []float32, dstStride int, a []uint32, aStride int, panel []uint32, depth, ahead int)

//go:noescape
func prefetch(start *byte, size int)

// Every arm64 processor has NEON.
func accelerated() []*CPU {
	neon := plain
	neon.Name, neon.tiles[Float32] = "neon", tileFloat32NEON
	return []*CPU{&neon}
}

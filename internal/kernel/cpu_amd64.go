package kernel

import "golang.org/x/sys/cpu"

func accelerated() []*CPU {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	narrow := &vectorFuncs{
		size: 8, add: addAVX2, addNorm: addNormAVX2, gelu: geluAVX2, softmax: softmaxAVX2, measure: measureAVX2, rotate: rotateAVX2,
		quantize: [precisions]quantizeFunc{Int16: quantizeInt16AVX2, Int8: quantizeInt8AVX2},
		sumBytes: sumBytesAVX2, expand: expandAVX2, sift: siftAVX2, maxima: maximaAVX2, ranks: ranksAVX2, reaching: reachingAVX2,
		dot: dotAVX2, multiply: multiplyAVX2, mix: mixAVX2, geluSlope: geluSlopeAVX2, adam: adamAVX2, transpose: transposeAVX2,
	}
	avx2 := &CPU{
		Name: "avx2", Integers: true, narrowPairs: true, tileRows: 6, tileCols: 16, vectors: []*vectorFuncs{narrow},
		tiles: [...]tileFunc{Float32: tileFloat32AVX2, Int16: tileInt16AVX2, Int8: tileInt8AVX2},
	}
	if !cpu.X86.HasAVX512F || !cpu.X86.HasAVX512DQ || !cpu.X86.HasAVX512VNNI {
		return []*CPU{avx2}
	}
	wide := &vectorFuncs{
		size: 16, add: addAVX512, addNorm: addNormAVX512, gelu: geluAVX512, softmax: softmaxAVX512, measure: measureAVX512, rotate: rotateAVX512,
		quantize: [precisions]quantizeFunc{Int16: quantizeInt16AVX512, Int8: quantizeInt8AVX512},
		sumBytes: sumBytesAVX512, expand: expandAVX512, sift: siftAVX512, maxima: maximaAVX512, ranks: ranksAVX512, reaching: reachingAVX512,
		dot: dotAVX512, multiply: multiplyAVX512, mix: mixAVX512, geluSlope: geluSlopeAVX512, adam: adamAVX512, transpose: transposeAVX2,
	}
	avx512 := &CPU{
		Name: "avx512-vnni", Integers: true, tileRows: 8, tileCols: 32, vectors: []*vectorFuncs{wide, narrow},
		tiles: [...]tileFunc{Float32: tileFloat32AVX512, Int16: tileInt16AVX512, Int8: tileInt8AVX512},
	}
	return []*CPU{avx512, avx2}
}

#include "textflag.h"

// Avo knows no arm64, so this twin of tileFloat32 is not generated.
// V0 to V3 hold a row of the panel, and V16 to V31 the sums of 4 rows by 16 columns.

#define START(s0, s1, s2, s3) \
	VLD1 (R5), [s0.S4, s1.S4, s2.S4, s3.S4]

#define STEP(row, lane, s0, s1, s2, s3) \
	VLD1R.P 4(row), [lane.S4]   \
	VFMLA   V0.S4, lane.S4, s0.S4 \
	VFMLA   V1.S4, lane.S4, s1.S4 \
	VFMLA   V2.S4, lane.S4, s2.S4 \
	VFMLA   V3.S4, lane.S4, s3.S4

#define STORE(s0, s1, s2, s3) \
	VST1 [s0.S4, s1.S4, s2.S4, s3.S4], (R0) \
	ADD  R1<<2, R0

// func tileFloat32NEON(dst []float32, dstStride int, a []uint32, aStride int, panel []uint32, depth, ahead int)
TEXT ·tileFloat32NEON(SB), NOSPLIT, $0-104
	MOVD dst_base+0(FP), R0
	MOVD dstStride+24(FP), R1
	MOVD a_base+32(FP), R6
	MOVD aStride+56(FP), R2
	MOVD panel_base+64(FP), R3
	MOVD depth+88(FP), R4
	ADD  R2<<2, R6, R7
	ADD  R2<<2, R7, R8
	ADD  R2<<2, R8, R9

	// The sums start from the biases, which follow the weights.
	ADD R4<<6, R3, R5
	START(V16, V17, V18, V19)
	START(V20, V21, V22, V23)
	START(V24, V25, V26, V27)
	START(V28, V29, V30, V31)
	CBZ R4, done

loop:
	VLD1.P 64(R3), [V0.S4, V1.S4, V2.S4, V3.S4]
	STEP(R6, V4, V16, V17, V18, V19)
	STEP(R7, V5, V20, V21, V22, V23)
	STEP(R8, V6, V24, V25, V26, V27)
	STEP(R9, V7, V28, V29, V30, V31)
	SUB    $1, R4
	CBNZ   R4, loop

done:
	STORE(V16, V17, V18, V19)
	STORE(V20, V21, V22, V23)
	STORE(V24, V25, V26, V27)
	STORE(V28, V29, V30, V31)
	RET

// func prefetch(start *byte, size int)
TEXT ·prefetch(SB), NOSPLIT, $0-16
	MOVD start+0(FP), R0
	MOVD size+8(FP), R1
	ADD  R1>>1, R0, R2
	ADD  R1, R0, R3
	SUB  $1, R3
	PRFM (R0), PLDL1KEEP
	PRFM (R2), PLDL1KEEP
	PRFM (R3), PLDL1KEEP
	RET

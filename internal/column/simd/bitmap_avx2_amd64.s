#include "textflag.h"

// SPLAT puts the low 32 bits of a register in every lane.
#define SPLAT(from, xmm, ymm) \
	VMOVD from, xmm; \
	VPBROADCASTD xmm, ymm

// OPEN prepares PROBE for the bitmap of R9 words at R8, and INSIDE for R10 bits.
#define OPEN \
	DECL R10; \
	SPLAT(R10, X8, Y8); \
	LEAQ -8(R9)(R9*1), R9; \
	MOVL $31, BX; \
	SPLAT(BX, X9, Y9)

// INSIDE fills the lanes of Y5 in which Y0 is in range.
#define INSIDE \
	VPMINUD Y8, Y0, Y5; \
	VPCMPEQD Y5, Y0, Y5

// PROBE sets BX to the bits that Y0 names, in the lanes of Y5. Bits soon after the
// first are shuffled out of 32 loaded bytes, which is much faster than a gather.
#define PROBE \
	VPSRLD $5, Y0, Y1; \
	TESTQ R9, R9; \
	JLT scattered; \
	VMOVD X1, BX; \
	CMPQ BX, R9; \
	CMOVQGT R9, BX; \
	SPLAT(BX, X2, Y2); \
	VPSUBD Y2, Y1, Y2; \
	VPSRLD $3, Y2, Y3; \
	VPTEST Y3, Y5; \
	JNZ scattered; \
	VPERMD (R8)(BX*4), Y2, Y3; \
	JMP loaded; \
scattered: \
	VMOVDQA Y5, Y2; \
	VPXOR Y3, Y3, Y3; \
	VPGATHERDD Y2, (R8)(Y1*4), Y3; \
loaded: \
	VPANDN Y9, Y0, Y2; \
	VPSLLVD Y2, Y3, Y3; \
	VPAND Y5, Y3, Y3; \
	VMOVMSKPS Y3, BX

// KEEP appends the lanes in BX to the AX 32-bit values at DI. R11 is SetLanes.
#define KEEP(values) \
	VPMOVZXBD (R11)(BX*8), Y3; \
	VPERMD values, Y3, Y3; \
	VMOVDQU Y3, (DI)(AX*4); \
	POPCNTL BX, BX; \
	ADDQ BX, AX

// ROWS loads eight rows from SI, and is done if one is out of range.
#define ROWS \
	VMOVDQU (SI)(DX*4), Y0; \
	INSIDE; \
	VMOVMSKPS Y5, BX; \
	CMPL BX, $0xff; \
	JNE done

// func selectRowsAVX2(out *int32, rows []int32, bitmap []uint64, size int) (done, n int)
TEXT ·selectRowsAVX2(SB), NOSPLIT, $0-80
	MOVQ out+0(FP), DI
	MOVQ rows_base+8(FP), SI
	MOVQ rows_len+16(FP), CX
	MOVQ bitmap_base+32(FP), R8
	MOVQ bitmap_len+40(FP), R9
	MOVQ size+56(FP), R10
	MOVQ ·SetLanes(SB), R11
	OPEN
	XORL AX, AX
	XORL DX, DX

group:
	ROWS
	PROBE
	KEEP(Y0)
	ADDQ $8, DX
	CMPQ DX, CX
	JLT group

done:
	VZEROUPPER
	MOVQ DX, done+64(FP)
	MOVQ AX, n+72(FP)
	RET

// func gatherBitsAVX2(out *uint64, rows []int32, bitmap []uint64) int
TEXT ·gatherBitsAVX2(SB), NOSPLIT, $0-64
	MOVQ out+0(FP), DI
	MOVQ rows_base+8(FP), SI
	MOVQ rows_len+16(FP), CX
	MOVQ bitmap_base+32(FP), R8
	MOVQ bitmap_len+40(FP), R9
	IMUL3Q $64, R9, R10
	OPEN
	XORL DX, DX

group:
	ROWS
	PROBE
	MOVB BX, (DI)
	INCQ DI
	ADDQ $8, DX
	CMPQ DX, CX
	JLT group

done:
	VZEROUPPER
	MOVQ DX, ret+56(FP)
	RET

// func selectMembersAVX2(out *int32, values []int64, bitmap []uint64, low int64) int
TEXT ·selectMembersAVX2(SB), NOSPLIT, $0-72
	MOVQ out+0(FP), DI
	MOVQ values_base+8(FP), SI
	MOVQ values_len+16(FP), CX
	MOVQ bitmap_base+32(FP), R8
	MOVQ bitmap_len+40(FP), R9
	MOVQ ·SetLanes(SB), R11
	IMUL3Q $64, R9, R10
	OPEN
	VPBROADCASTQ low+56(FP), Y12
	VPMOVZXBD (255*8)(R11), Y13 // row numbers
	MOVL $8, AX
	SPLAT(AX, X14, Y14)
	VPXOR Y11, Y11, Y11
	XORL AX, AX

	// A value is in range if its upper half is zero and its lower half is inside.
group:
	VMOVDQU (SI), Y2
	VMOVDQU 32(SI), Y1
	VPSUBQ Y12, Y2, Y2
	VPSUBQ Y12, Y1, Y1
	VSHUFPS $0x88, Y1, Y2, Y0
	VSHUFPS $0xdd, Y1, Y2, Y1
	VPERMQ $0xd8, Y0, Y0
	VPERMQ $0xd8, Y1, Y1
	VPCMPEQD Y11, Y1, Y1
	INSIDE
	VPAND Y1, Y5, Y5
	PROBE
	KEEP(Y13)
	VPADDD Y14, Y13, Y13
	ADDQ $64, SI
	SUBQ $8, CX
	JNZ group
	VZEROUPPER
	MOVQ AX, ret+64(FP)
	RET

// func compress32AVX2(out, values unsafe.Pointer, bitmap *uint64, n int) int
TEXT ·compress32AVX2(SB), NOSPLIT, $0-40
	MOVQ out+0(FP), DI
	MOVQ values+8(FP), SI
	MOVQ bitmap+16(FP), DX
	MOVQ n+24(FP), CX
	MOVQ ·SetLanes(SB), R11
	XORL AX, AX

group:
	MOVBLZX (DX), BX
	KEEP((SI))
	INCQ DX
	ADDQ $32, SI
	SUBQ $8, CX
	JNZ group
	VZEROUPPER
	MOVQ AX, ret+32(FP)
	RET

// SPREAD is one step in putting a zero above each bit of R8.
#define SPREAD(by, mask) \
	IMUL3L $(1<<by), R8, BX; \
	ORL BX, R8; \
	ANDL $mask, R8

// func compress64AVX2(out, values unsafe.Pointer, bitmap *uint64, n int) int
TEXT ·compress64AVX2(SB), NOSPLIT, $0-40
	MOVQ out+0(FP), DI
	MOVQ values+8(FP), SI
	MOVQ bitmap+16(FP), DX
	MOVQ n+24(FP), CX
	MOVQ ·SetLanes(SB), R11
	XORL AX, AX

	// A value is two lanes, so each bit is doubled.
group:
	MOVBLZX (DX), R8
	SPREAD(4, 0x0f0f)
	SPREAD(2, 0x3333)
	SPREAD(1, 0x5555)
	LEAL (R8)(R8*2), R8
	MOVBLZX R8, BX
	KEEP((SI))
	RORXL $8, R8, BX
	MOVBLZX BX, BX
	KEEP(32(SI))
	INCQ DX
	ADDQ $64, SI
	SUBQ $8, CX
	JNZ group
	VZEROUPPER
	SHRQ $1, AX
	MOVQ AX, ret+32(FP)
	RET

// EIGHT compares eight values, and stores the outcomes.
#define EIGHT(how) \
	VMOVDQU (DX), Y0; \
	VMOVDQU 32(DX), Y1; \
	how (SI), Y0, Y0; \
	how 32(SI), Y1, Y1; \
	VSHUFPS $0x88, Y1, Y0, Y0; \
	VPERMQ $0xd8, Y0, Y0; \
	VMOVMSKPS Y0, BX; \
	XORL AX, BX; \
	MOVB BX, (DI); \
	INCQ DI; \
	ADDQ $64, SI; \
	ADDQ $64, DX; \
	SUBQ $8, CX

// func compareAVX2(out *uint64, left, right *int64, n int, equal, flip uint64)
TEXT ·compareAVX2(SB), NOSPLIT, $0-48
	MOVQ out+0(FP), DI
	MOVQ left+8(FP), SI
	MOVQ right+16(FP), DX
	MOVQ n+24(FP), CX
	MOVQ flip+40(FP), AX
	CMPQ equal+32(FP), $0
	JNE equals

less:
	EIGHT(VPCMPGTQ)
	JNZ less
	VZEROUPPER
	RET

equals:
	EIGHT(VPCMPEQQ)
	JNZ equals
	VZEROUPPER
	RET

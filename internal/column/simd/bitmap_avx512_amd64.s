#include "textflag.h"

DATA lanes<>+0(SB)/8, $0x0706050403020100
DATA lanes<>+8(SB)/8, $0x0f0e0d0c0b0a0908
GLOBL lanes<>(SB), RODATA|NOPTR, $16

// OPEN prepares PROBE for the bitmap of R9 words at R8. It leaves its size in bits in R10 and Z8.
#define OPEN \
	MOVQ R9, R10; \
	SHLQ $6, R10; \
	VPBROADCASTD R10, Z8; \
	LEAQ -32(R9)(R9*1), R9; \
	MOVL $1, BX; \
	VPBROADCASTD BX, Z9; \
	MOVL $32, BX; \
	VPBROADCASTD BX, Z10

// PROBE sets K1 to the bits that Z0 names, in the lanes of K2, which are in range. Bits soon
// after the first are shuffled out of 128 loaded bytes, which is much faster than a gather.
#define PROBE \
	VPSRLD $5, Z0, Z1; \
	VMOVD X1, BX; \
	CMPQ BX, R9; \
	CMOVQGT R9, BX; \
	VPBROADCASTD BX, Z2; \
	VPSUBD Z2, Z1, Z2; \
	VPCMPUD $5, Z10, Z2, K2, K1; \
	TESTQ R9, R9; \
	JLT scattered; \
	KORTESTW K1, K1; \
	JNZ scattered; \
	VMOVDQU32 (R8)(BX*4), Z3; \
	VPERMT2D 64(R8)(BX*4), Z2, Z3; \
	JMP loaded; \
scattered: \
	KMOVW K2, K1; \
	VPXORD Z3, Z3, Z3; \
	VPGATHERDD (R8)(Z1*4), K1, Z3; \
loaded: \
	VPRORVD Z0, Z3, Z3; \
	VPTESTMD Z9, Z3, K2, K1

// KEEP appends the lanes of K1 to the AX values at DI.
#define KEEP(compress, values, size) \
	compress values, K1, Z3; \
	VMOVDQU32 Z3, (DI)(AX*size); \
	KMOVW K1, BX; \
	POPCNTL BX, BX; \
	ADDQ BX, AX

// ROWS loads sixteen rows from SI, and is done if one is out of range.
#define ROWS \
	VMOVDQU32 (SI)(DX*4), Z0; \
	VPCMPUD $1, Z8, Z0, K2; \
	KORTESTW K2, K2; \
	JCC done

// func selectRows(out *int32, rows []int32, bitmap []uint64, size int) (done, n int)
TEXT ·selectRows(SB), NOSPLIT, $0-80
	MOVQ out+0(FP), DI
	MOVQ rows_base+8(FP), SI
	MOVQ rows_len+16(FP), CX
	MOVQ bitmap_base+32(FP), R8
	MOVQ bitmap_len+40(FP), R9
	OPEN
	MOVQ size+56(FP), AX
	VPBROADCASTD AX, Z8
	XORL AX, AX
	XORL DX, DX

group:
	ROWS
	PROBE
	KEEP(VPCOMPRESSD.Z, Z0, 4)
	ADDQ $16, DX
	CMPQ DX, CX
	JLT group

done:
	VZEROUPPER
	MOVQ DX, done+64(FP)
	MOVQ AX, n+72(FP)
	RET

// func gatherBits(out *uint64, rows []int32, bitmap []uint64) int
TEXT ·gatherBits(SB), NOSPLIT, $0-64
	MOVQ out+0(FP), DI
	MOVQ rows_base+8(FP), SI
	MOVQ rows_len+16(FP), CX
	MOVQ bitmap_base+32(FP), R8
	MOVQ bitmap_len+40(FP), R9
	OPEN
	XORL DX, DX

group:
	ROWS
	PROBE
	KMOVW K1, (DI)
	ADDQ $2, DI
	ADDQ $16, DX
	CMPQ DX, CX
	JLT group

done:
	VZEROUPPER
	MOVQ DX, ret+56(FP)
	RET

// func selectMembers(out *int32, values []int64, bitmap []uint64, low int64) int
TEXT ·selectMembers(SB), NOSPLIT, $0-72
	MOVQ out+0(FP), DI
	MOVQ values_base+8(FP), SI
	MOVQ values_len+16(FP), CX
	MOVQ bitmap_base+32(FP), R8
	MOVQ bitmap_len+40(FP), R9
	OPEN
	VPBROADCASTQ R10, Z11
	MOVQ low+56(FP), AX
	VPBROADCASTQ AX, Z12
	VPMOVZXBD lanes<>(SB), Z13 // row numbers
	VPADDD Z13, Z13, Z15       // the lower halves of two vectors
	VPSRLD $1, Z10, Z14
	XORL AX, AX

group:
	VMOVDQU64 (SI), Z0
	VMOVDQU64 64(SI), Z1
	VPSUBQ Z12, Z0, Z0
	VPSUBQ Z12, Z1, Z1
	VPMINUQ Z11, Z0, Z0
	VPMINUQ Z11, Z1, Z1
	VPERMT2D Z1, Z15, Z0
	VPCMPUD $1, Z8, Z0, K2
	PROBE
	KEEP(VPCOMPRESSD.Z, Z13, 4)
	VPADDD Z14, Z13, Z13
	ADDQ $128, SI
	SUBQ $16, CX
	JNZ group
	VZEROUPPER
	MOVQ AX, ret+64(FP)
	RET

// func compress32(out, values unsafe.Pointer, bitmap *uint64, n int) int
TEXT ·compress32(SB), NOSPLIT, $0-40
	MOVQ out+0(FP), DI
	MOVQ values+8(FP), SI
	MOVQ bitmap+16(FP), DX
	MOVQ n+24(FP), CX
	XORL AX, AX

group:
	KMOVW (DX), K1
	VMOVDQU32 (SI), Z0
	KEEP(VPCOMPRESSD.Z, Z0, 4)
	ADDQ $2, DX
	ADDQ $64, SI
	SUBQ $16, CX
	JNZ group
	VZEROUPPER
	MOVQ AX, ret+32(FP)
	RET

// func compress64(out, values unsafe.Pointer, bitmap *uint64, n int) int
TEXT ·compress64(SB), NOSPLIT, $0-40
	MOVQ out+0(FP), DI
	MOVQ values+8(FP), SI
	MOVQ bitmap+16(FP), DX
	MOVQ n+24(FP), CX
	XORL AX, AX

group:
	KMOVB (DX), K1
	VMOVDQU64 (SI), Z0
	KEEP(VPCOMPRESSQ.Z, Z0, 8)
	INCQ DX
	ADDQ $64, SI
	SUBQ $8, CX
	JNZ group
	VZEROUPPER
	MOVQ AX, ret+32(FP)
	RET

// SIXTEEN compares sixteen values, and stores the outcomes.
#define SIXTEEN(how) \
	VMOVDQU64 (SI), Z0; \
	VMOVDQU64 64(SI), Z1; \
	VPCMPQ $how, (DX), Z0, K1; \
	VPCMPQ $how, 64(DX), Z1, K2; \
	KUNPCKBW K1, K2, K1; \
	KXORW K3, K1, K1; \
	KMOVW K1, (DI); \
	ADDQ $2, DI; \
	ADDQ $128, SI; \
	ADDQ $128, DX; \
	SUBQ $16, CX

// func compare(out *uint64, left, right *int64, n int, equal, flip uint64)
TEXT ·compare(SB), NOSPLIT, $0-48
	MOVQ out+0(FP), DI
	MOVQ left+8(FP), SI
	MOVQ right+16(FP), DX
	MOVQ n+24(FP), CX
	MOVQ flip+40(FP), AX
	KMOVW AX, K3
	CMPQ equal+32(FP), $0
	JNE equals

less:
	SIXTEEN(1)
	JNZ less
	VZEROUPPER
	RET

equals:
	SIXTEEN(0)
	JNZ equals
	VZEROUPPER
	RET

#include "textflag.h"

// FOLD combines the eight lanes of a vector into its first.
#define FOLD(op, reg) \
	VALIGNQ $4, reg, reg, Z4; \
	op Z4, reg, reg; \
	VALIGNQ $2, reg, reg, Z4; \
	op Z4, reg, reg; \
	VALIGNQ $1, reg, reg, Z4; \
	op Z4, reg, reg

// func extremes(values []int64) (least, greatest int64)
TEXT ·extremes(SB), NOSPLIT, $0-40
	MOVQ values_base+0(FP), SI
	MOVQ values_len+8(FP), CX
	VMOVDQU64 (SI), Z0
	VMOVDQA64 Z0, Z1

group:
	VMOVDQU64 (SI), Z2
	VPMINSQ 64(SI), Z2, Z3
	VPMAXSQ 64(SI), Z2, Z2
	VPMINSQ Z3, Z0, Z0
	VPMAXSQ Z2, Z1, Z1
	ADDQ $128, SI
	SUBQ $16, CX
	JNZ group

	FOLD(VPMINSQ, Z0)
	FOLD(VPMAXSQ, Z1)
	VMOVQ X0, AX
	VMOVQ X1, BX
	VZEROUPPER
	MOVQ AX, least+24(FP)
	MOVQ BX, greatest+32(FP)
	RET

#define SPLAT(value, reg) \
	MOVQ $value, AX; \
	VPBROADCASTQ AX, reg

#define XORSHIFT(bits) \
	VPSRLQ $bits, Z0, Z1; \
	VPXORQ Z1, Z0, Z0

// func stir(hashes *uint64, values []int64)
TEXT ·stir(SB), NOSPLIT, $0-32
	MOVQ hashes+0(FP), DI
	MOVQ values_base+8(FP), SI
	MOVQ values_len+16(FP), CX
	SPLAT(0x9e3779b97f4a7c15, Z2)
	SPLAT(0xbf58476d1ce4e5b9, Z3)
	SPLAT(0x94d049bb133111eb, Z4)

group:
	VPADDQ (DI), Z2, Z0
	VPADDQ (SI), Z0, Z0
	XORSHIFT(30)
	VPMULLQ Z3, Z0, Z0
	XORSHIFT(27)
	VPMULLQ Z4, Z0, Z0
	XORSHIFT(31)
	VMOVDQU64 Z0, (DI)
	ADDQ $64, DI
	ADDQ $64, SI
	SUBQ $8, CX
	JNZ group
	VZEROUPPER
	RET

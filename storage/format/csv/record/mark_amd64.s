#include "textflag.h"

// MATCH sets a bit of mask for each special byte among 32.
#define MATCH(offset, mask) \
	VMOVDQU offset(SI), Y5; \
	VPCMPEQB Y0, Y5, Y6; \
	VPCMPEQB Y1, Y5, Y7; \
	VPCMPEQB Y2, Y5, Y8; \
	VPCMPEQB Y3, Y5, Y9; \
	VPCMPEQB Y4, Y5, Y5; \
	VPOR Y6, Y7, Y6; \
	VPOR Y8, Y9, Y8; \
	VPOR Y5, Y6, Y6; \
	VPOR Y6, Y8, Y6; \
	VPMOVMSKB Y6, mask

// TAKE stores the position of the lowest bit and clears it. With no bit left it stores
// a position that is overwritten later, which is cheaper than a branch.
#define TAKE(offset) \
	TZCNTQ AX, BX; \
	ADDL DX, BX; \
	MOVL BX, offset(R9); \
	BLSRQ AX, AX

// func markAVX2(out *uint32, data []byte, base int, special *[5]byte) int
TEXT ·markAVX2(SB), NOSPLIT, $0-56
	MOVQ out+0(FP), DI
	MOVQ data_base+8(FP), SI
	MOVQ data_len+16(FP), CX
	MOVQ base+32(FP), DX
	MOVQ special+40(FP), AX
	VPBROADCASTB 0(AX), Y0
	VPBROADCASTB 1(AX), Y1
	VPBROADCASTB 2(AX), Y2
	VPBROADCASTB 3(AX), Y3
	VPBROADCASTB 4(AX), Y4
	XORQ R8, R8

block:
	MATCH(0, AX)
	MATCH(32, BX)
	SHLQ $32, BX
	ORQ BX, AX
	LEAQ (DI)(R8*4), R9
	POPCNTQ AX, BX
	ADDQ BX, R8

positions:
	TAKE(0)
	TAKE(4)
	TAKE(8)
	TAKE(12)
	TAKE(16)
	TAKE(20)
	TAKE(24)
	TAKE(28)
	TAKE(32)
	TAKE(36)
	TAKE(40)
	TAKE(44)
	TAKE(48)
	TAKE(52)
	LEAQ 56(R9), R9
	JNZ positions

	ADDQ $64, SI
	ADDQ $64, DX
	SUBQ $64, CX
	JNZ block
	VZEROUPPER
	MOVQ R8, ret+48(FP)
	RET

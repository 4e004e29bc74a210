#include "textflag.h"

// FIRST makes K1 the first CX bytes of a vector, or all. Masked loads do not touch the others.
#define FIRST \
	MOVL $64, R8; \
	CMPQ CX, R8; \
	CMOVQLT CX, R8; \
	MOVQ $-1, R9; \
	BZHIQ R8, R9, R9; \
	KMOVQ R9, K1

// func isASCII(s string) bool
TEXT ·isASCII(SB), NOSPLIT, $0-17
	MOVQ s_base+0(FP), SI
	MOVQ s_len+8(FP), CX
	VPXORD Z0, Z0, Z0

block:
	CMPQ CX, $64
	JLE last
	VPORD (SI), Z0, Z0
	ADDQ $64, SI
	SUBQ $64, CX
	JMP block

last:
	FIRST
	VMOVDQU8.Z (SI), K1, Z1
	VPORD Z1, Z0, Z0
	VPMOVB2M Z0, K1
	KORTESTQ K1, K1
	SETEQ ret+16(FP)
	VZEROUPPER
	RET

// func countContinuations(s string) int
TEXT ·countContinuations(SB), NOSPLIT, $0-24
	MOVQ s_base+0(FP), SI
	MOVQ s_len+8(FP), CX
	MOVL $0xc0, AX
	VPBROADCASTB AX, Z16
	XORL AX, AX

block:
	FIRST
	VMOVDQU8.Z (SI), K1, Z17
	VPCMPB $1, Z16, Z17, K1
	KMOVQ K1, BX
	POPCNTQ BX, BX
	ADDQ BX, AX
	ADDQ $64, SI
	SUBQ $64, CX
	JGT block
	MOVQ AX, ret+16(FP)
	RET

// func index(s, needle string) int
TEXT ·index(SB), NOSPLIT, $0-40
	MOVQ s_base+0(FP), SI
	MOVQ needle_base+16(FP), DI
	MOVQ needle_len+24(FP), CX
	FIRST
	KMOVQ K1, K3
	VMOVDQU8.Z (DI), K3, Z16
	LEAQ -1(CX), R10 // the last byte
	MOVQ CX, R11
	SHRQ $1, R11     // the middle one
	VPBROADCASTB (DI), Z17
	VPBROADCASTB (DI)(R10*1), Z18
	VPBROADCASTB (DI)(R11*1), Z19
	MOVQ s_len+8(FP), CX
	SUBQ R10, CX     // places at which the needle could begin
	JLE absent

block:
	FIRST
	VMOVDQU8.Z (SI), K1, Z20
	VMOVDQU8.Z (SI)(R10*1), K1, Z21
	VMOVDQU8.Z (SI)(R11*1), K1, Z22
	VPCMPEQB Z17, Z20, K1, K1
	VPCMPEQB Z18, Z21, K1, K1
	VPCMPEQB Z19, Z22, K1, K1
	KMOVQ K1, BX
	TESTQ BX, BX
	JNZ candidate

next:
	ADDQ $64, SI
	SUBQ $64, CX
	JGT block

absent:
	MOVQ $-1, ret+32(FP)
	RET

candidate:
	BSFQ BX, AX
	ADDQ SI, AX
	VMOVDQU8.Z (AX), K3, Z20
	VPCMPB $4, Z16, Z20, K2
	KORTESTQ K2, K2
	JZ found
	LEAQ -1(BX), AX
	ANDQ AX, BX
	JNZ candidate
	JMP next

found:
	SUBQ s_base+0(FP), AX
	MOVQ AX, ret+32(FP)
	RET

#include "textflag.h"

// func pick32(dst, src unsafe.Pointer, offsets []int32, base int)
TEXT ·pick32(SB), NOSPLIT, $0-48
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ offsets_base+16(FP), DX
	MOVQ offsets_len+24(FP), CX
	MOVQ base+40(FP), AX
	SHLQ $2, AX
	SUBQ AX, SI

group:
	MOVLQSX (DX), AX
	MOVLQSX 60(DX), BX
	VMOVDQU32 (DX), Z0
	SUBQ AX, BX
	CMPQ BX, $32
	JGE scattered
	VPSUBD.BCST (DX), Z0, Z0
	VMOVDQU32 (SI)(AX*4), Z1
	VPERMT2D 64(SI)(AX*4), Z0, Z1

store:
	VMOVDQU32 Z1, (DI)
	ADDQ $64, DX
	ADDQ $64, DI
	SUBQ $16, CX
	JNZ group
	VZEROUPPER
	RET

scattered:
	KXNORW K0, K0, K1
	VPXORD Z1, Z1, Z1
	VPGATHERDD (SI)(Z0*4), K1, Z1
	JMP store

// func pick64(dst, src unsafe.Pointer, offsets []int32, base int)
TEXT ·pick64(SB), NOSPLIT, $0-48
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ offsets_base+16(FP), DX
	MOVQ offsets_len+24(FP), CX
	MOVQ base+40(FP), AX
	SHLQ $3, AX
	SUBQ AX, SI

group:
	MOVLQSX (DX), AX
	MOVLQSX 28(DX), BX
	VMOVDQU (DX), Y0
	SUBQ AX, BX
	CMPQ BX, $16
	JGE scattered
	VPBROADCASTD (DX), Y2
	VPSUBD Y2, Y0, Y0
	VPMOVZXDQ Y0, Z0
	VMOVDQU64 (SI)(AX*8), Z1
	VPERMT2Q 64(SI)(AX*8), Z0, Z1

store:
	VMOVDQU64 Z1, (DI)
	ADDQ $32, DX
	ADDQ $64, DI
	SUBQ $8, CX
	JNZ group
	VZEROUPPER
	RET

scattered:
	KXNORW K0, K0, K1
	VPXORD Z1, Z1, Z1
	VPGATHERDQ (SI)(Y0*8), K1, Z1
	JMP store

// KEEP stores the rows whose lanes of Z1 have their lowest bit set, and moves on.
#define KEEP \
	VPTESTMD Z2, Z1, K1; \
	VMOVDQU32 (SI), Z0; \
	VPCOMPRESSD Z0, K1, Z0; \
	VMOVDQU32 Z0, (DI)(AX*4); \
	KMOVW K1, BX; \
	POPCNTL BX, BX; \
	ADDQ BX, AX; \
	ADDQ $64, SI; \
	ADDQ $64, DX; \
	SUBQ $16, CX

// func passing(out, rows *int32, codes []uint32, table []uint8) int
TEXT ·passing(SB), NOSPLIT, $0-72
	MOVQ out+0(FP), DI
	MOVQ rows+8(FP), SI
	MOVQ codes_base+16(FP), DX
	MOVQ codes_len+24(FP), CX
	MOVQ table_base+40(FP), R8
	MOVL $1, AX
	VPBROADCASTD AX, Z2
	XORL AX, AX
	CMPQ table_len+48(FP), $64
	JGT large
	VMOVDQU8 (R8), Z3

small:
	VMOVDQU32 (DX), Z0
	VPERMB Z3, Z0, Z1
	KEEP
	JNZ small
	JMP done

large:
	VMOVDQU32 (DX), Z0
	KXNORW K0, K0, K1
	VPXORD Z1, Z1, Z1
	VPGATHERDD (R8)(Z0*1), K1, Z1
	KEEP
	JNZ large

done:
	VZEROUPPER
	MOVQ AX, ret+64(FP)
	RET

// func within(values []int64, low, width int64) bool
TEXT ·within(SB), NOSPLIT, $0-41
	MOVQ values_base+0(FP), SI
	MOVQ values_len+8(FP), CX
	MOVQ low+24(FP), AX
	VPBROADCASTQ AX, Z1
	VPXORD Z2, Z2, Z2

group:
	VMOVDQU64 (SI), Z0
	VPSUBQ Z1, Z0, Z0
	VPMAXUQ Z0, Z2, Z2
	ADDQ $64, SI
	SUBQ $8, CX
	JNZ group

	MOVQ width+32(FP), AX
	VPBROADCASTQ AX, Z1
	VPCMPUQ $6, Z1, Z2, K1
	KORTESTW K1, K1
	SETEQ ret+40(FP)
	VZEROUPPER
	RET

// func shift(dst *int32, offsets []int32, by int)
TEXT ·shift(SB), NOSPLIT, $0-40
	MOVQ dst+0(FP), DI
	MOVQ offsets_base+8(FP), SI
	MOVQ offsets_len+16(FP), CX
	MOVQ by+32(FP), AX
	VPBROADCASTD AX, Z1

group:
	VPADDD (SI), Z1, Z0
	VMOVDQU32 Z0, (DI)
	ADDQ $64, SI
	ADDQ $64, DI
	SUBQ $16, CX
	JNZ group
	VZEROUPPER
	RET

// func lookup(dst *int64, codes []uint32, table *int64)
TEXT ·lookup(SB), NOSPLIT, $0-40
	MOVQ dst+0(FP), DI
	MOVQ codes_base+8(FP), SI
	MOVQ codes_len+16(FP), CX
	MOVQ table+32(FP), DX

group:
	VMOVDQU (SI), Y0
	KXNORB K0, K0, K1
	VPXOR X1, X1, X1
	VPGATHERDQ (DX)(Y0*8), K1, Z1
	VMOVDQU64 Z1, (DI)
	ADDQ $32, SI
	ADDQ $64, DI
	SUBQ $8, CX
	JNZ group
	VZEROUPPER
	RET

#include "textflag.h"

// func pick32AVX2(dst, src unsafe.Pointer, offsets []int32, base int)
TEXT ·pick32AVX2(SB), NOSPLIT, $0-48
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ offsets_base+16(FP), DX
	MOVQ offsets_len+24(FP), CX
	MOVQ base+40(FP), AX
	SHLQ $2, AX
	SUBQ AX, SI

group:
	MOVLQSX (DX), AX
	MOVLQSX 28(DX), BX
	VMOVDQU (DX), Y0
	SUBQ AX, BX
	CMPQ BX, $16
	JGE scattered
	VPBROADCASTD (DX), Y1
	VPSUBD Y1, Y0, Y0
	VPERMD (SI)(AX*4), Y0, Y1
	VPERMD 32(SI)(AX*4), Y0, Y2
	VPSLLD $28, Y0, Y0
	VBLENDVPS Y0, Y2, Y1, Y1

store:
	VMOVDQU Y1, (DI)
	ADDQ $32, DX
	ADDQ $32, DI
	SUBQ $8, CX
	JNZ group
	VZEROUPPER
	RET

scattered:
	VPCMPEQD Y2, Y2, Y2
	VPXOR Y1, Y1, Y1
	VPGATHERDD Y2, (SI)(Y0*4), Y1
	JMP store

// KEEP stores the rows whose lanes of Y1 have their lowest bit set, and moves on.
#define KEEP \
	VPSLLD $31, Y1, Y1; \
	VMOVMSKPS Y1, BX; \
	VPMOVZXBD (R11)(BX*8), Y1; \
	VPERMD (SI), Y1, Y0; \
	VMOVDQU Y0, (DI)(AX*4); \
	POPCNTL BX, BX; \
	ADDQ BX, AX; \
	ADDQ $32, SI; \
	ADDQ $32, DX; \
	SUBQ $8, CX

// func passingAVX2(out, rows *int32, codes []uint32, table []uint8, setLanes *[256][8]byte) int
TEXT ·passingAVX2(SB), NOSPLIT, $0-80
	MOVQ out+0(FP), DI
	MOVQ rows+8(FP), SI
	MOVQ codes_base+16(FP), DX
	MOVQ codes_len+24(FP), CX
	MOVQ table_base+40(FP), R8
	MOVQ setLanes+64(FP), R11
	XORL AX, AX
	CMPQ table_len+48(FP), $64
	JGT large

	// A small table becomes two words of bits.
	VMOVDQU (R8), Y3
	VMOVDQU 32(R8), Y4
	VPSLLD $7, Y3, Y3
	VPSLLD $7, Y4, Y4
	VPMOVMSKB Y3, BX
	VMOVD BX, X3
	VPMOVMSKB Y4, BX
	VMOVD BX, X4
	MOVL $32, BX
	VMOVD BX, X5
	VPBROADCASTD X3, Y3
	VPBROADCASTD X4, Y4
	VPBROADCASTD X5, Y5

small:
	VPXOR (DX), Y5, Y0
	VPSRLVD (DX), Y3, Y1
	VPSRLVD Y0, Y4, Y0
	VPOR Y0, Y1, Y1
	KEEP
	JNZ small
	JMP done

large:
	VMOVDQU (DX), Y0
	VPCMPEQD Y2, Y2, Y2
	VPXOR Y1, Y1, Y1
	VPGATHERDD Y2, (R8)(Y0*1), Y1
	KEEP
	JNZ large

done:
	VZEROUPPER
	MOVQ AX, ret+72(FP)
	RET

// func withinAVX2(values []int64, low, high int64) bool
TEXT ·withinAVX2(SB), NOSPLIT, $0-41
	MOVQ values_base+0(FP), SI
	MOVQ values_len+8(FP), CX
	VPBROADCASTQ low+24(FP), Y1
	VPBROADCASTQ high+32(FP), Y2
	VPXOR Y3, Y3, Y3

group:
	VMOVDQU (SI), Y0
	VPCMPGTQ Y0, Y1, Y4
	VPCMPGTQ Y2, Y0, Y0
	VPOR Y4, Y0, Y0
	VPOR Y0, Y3, Y3
	ADDQ $32, SI
	SUBQ $4, CX
	JNZ group
	VPTEST Y3, Y3
	SETEQ ret+40(FP)
	VZEROUPPER
	RET

// func shiftAVX2(dst *int32, offsets []int32, by int)
TEXT ·shiftAVX2(SB), NOSPLIT, $0-40
	MOVQ dst+0(FP), DI
	MOVQ offsets_base+8(FP), SI
	MOVQ offsets_len+16(FP), CX
	MOVQ by+32(FP), AX
	VMOVD AX, X1
	VPBROADCASTD X1, Y1

group:
	VPADDD (SI), Y1, Y0
	VMOVDQU Y0, (DI)
	ADDQ $32, SI
	ADDQ $32, DI
	SUBQ $8, CX
	JNZ group
	VZEROUPPER
	RET

// func rebaseAVX2(dst *int64, offsets []uint32, base int64)
TEXT ·rebaseAVX2(SB), NOSPLIT, $0-40
	MOVQ dst+0(FP), DI
	MOVQ offsets_base+8(FP), SI
	MOVQ offsets_len+16(FP), CX
	VPBROADCASTQ base+32(FP), Y2

group:
	VPMOVZXDQ (SI), Y0
	VPMOVZXDQ 16(SI), Y1
	VPADDQ Y2, Y0, Y0
	VPADDQ Y2, Y1, Y1
	VMOVDQU Y0, (DI)
	VMOVDQU Y1, 32(DI)
	ADDQ $32, SI
	ADDQ $64, DI
	SUBQ $8, CX
	JNZ group
	VZEROUPPER
	RET

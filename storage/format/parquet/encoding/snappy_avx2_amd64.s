#include "go_asm.h"
#include "textflag.h"

// A position within a window, plus the size of a short element, fits in a byte.
#define WINDOW 192

#define SPLAT(value, xmm, ymm) \
	MOVL $value, AX; \
	VMOVD AX, xmm; \
	VPBROADCASTD xmm, ymm

// func snappyAVX2(dst, src []byte, d, s int, periods *[65][64]byte, tags *snappyTags) (dEnd, sEnd int)
TEXT ·snappyAVX2(SB), NOSPLIT, $192-96
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), R10
	MOVQ src_base+24(FP), SI
	MOVQ src_len+32(FP), R11
	MOVQ d+48(FP), R8
	MOVQ periods+64(FP), R13
	MOVQ tags+72(FP), R12
	LEAQ -64(SI)(R11*1), R11
	ADDQ s+56(FP), SI
	SUBQ $64, R10
	SPLAT(0x03030303, X8, Y8)
	SPLAT(0x3f3f3f3f, X9, Y9)
	SPLAT(0x05030202, X10, Y10) // an element's size by its kind, without a literal's length
	SPLAT(0x20202020, X11, Y11)
	VPXOR Y12, Y12, Y12
	XORL DX, DX

	// The window is the R9 bytes at SI, and DX is the position of an element in it.
window:
	ADDQ DX, SI
	XORL DX, DX
	MOVQ R11, R9
	SUBQ SI, R9
	JLE done
	MOVL $WINDOW, AX
	CMPQ R9, AX
	CMOVQGT AX, R9
	VMOVDQU 4096(R13), Y7 // the bytes 0 to 31
	XORL AX, AX

	// Take each byte for a tag, and store in the frame where the next tag would be.
successors:
	VMOVDQU (SI)(AX*1), Y0
	VPAND Y8, Y0, Y1
	VPSRLW $2, Y0, Y0
	VPAND Y9, Y0, Y0
	VPCMPEQB Y12, Y1, Y2
	VPAND Y2, Y0, Y0
	VPSHUFB Y1, Y10, Y1
	VPADDB Y7, Y0, Y0
	VPADDB Y1, Y0, Y0
	VMOVDQU Y0, (SP)(AX*1)
	VPADDB Y11, Y7, Y7
	ADDL $32, AX
	CMPL AX, R9
	JCS successors

	// BX is the offset and CX the source. Moves write more bytes than the element has; the next
	// element overwrites them.
	PCALIGN $32

element:
	MOVBLZX (SI)(DX*1), AX
	MOVWLZX 1(SI)(DX*1), BX
	LEAQ 1(SI)(DX*1), R14
	ANDL snappyTags_offsetMask(R12)(AX*4), BX
	ADDL snappyTags_offsetBase(R12)(AX*4), BX
	MOVQ R8, CX
	SUBQ BX, CX
	JCS done
	CMPQ R8, R10
	JGT done
	ADDQ DI, CX
	TESTB $3, AL
	CMOVQEQ R14, CX
	CMPL BX, snappyTags_leastPlainOffset(R12)(AX*4)
	JCS unusual
	VMOVDQU (CX), Y0
	VMOVDQU Y0, (DI)(R8*1)

next:
	MOVBLZX (SP)(DX*1), DX
	ADDQ snappyTags_length(R12)(AX*8), R8
	CMPL DX, R9
	JCS element
	JMP window

unusual:
	CMPL BX, $16
	JHI long
	SHLL $6, BX
	JZ done
	VBROADCASTI128 (CX), Y0
	VPSHUFB (R13)(BX*1), Y0, Y1
	VPSHUFB 32(R13)(BX*1), Y0, Y0
	VMOVDQU Y1, (DI)(R8*1)
	VMOVDQU Y0, 32(DI)(R8*1)
	JMP next

long:
	VMOVDQU (CX), X0
	VMOVDQU X0, (DI)(R8*1)
	VMOVDQU 16(CX), X0
	VMOVDQU X0, 16(DI)(R8*1)
	VMOVDQU 32(CX), X0
	VMOVDQU X0, 32(DI)(R8*1)
	VMOVDQU 48(CX), X0
	VMOVDQU X0, 48(DI)(R8*1)
	JMP next

done:
	VZEROUPPER
	ADDQ DX, SI
	SUBQ src_base+24(FP), SI
	MOVQ R8, dEnd+80(FP)
	MOVQ SI, sEnd+88(FP)
	RET

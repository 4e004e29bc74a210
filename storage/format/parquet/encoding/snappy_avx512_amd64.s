#include "textflag.h"

// The frame holds, for each of sixteen elements, its source address, its offset
// in dst, and the offset of its row in periods.
#define SOURCES 0
#define TARGETS 128
#define PERIODS 192

#define SPLAT(value, reg) \
	MOVL $value, AX; \
	VPBROADCASTD AX, reg

#define MASK(value, reg) \
	MOVQ $value, AX; \
	KMOVQ AX, reg

// Moves write more bytes than the element has. The next element overwrites them.
#define MOVE(i, reg) \
	MOVQ (SOURCES+8*i)(R12), AX; \
	MOVL (TARGETS+4*i)(R12), BX; \
	VMOVDQU (AX), reg; \
	VMOVDQU reg, (DI)(BX*1)

#define MOVE16(i) MOVE(i, X0)
#define MOVE32(i) MOVE(i, Y0)

#define MOVE64(i) \
	MOVQ (SOURCES+8*i)(R12), AX; \
	MOVL (TARGETS+4*i)(R12), BX; \
	MOVL (PERIODS+4*i)(R12), CX; \
	VMOVDQU64 (R13)(CX*1), Z0; \
	VPERMB (AX), Z0, Z0; \
	VMOVDQU64 Z0, (DI)(BX*1)

#define SIXTEEN(move) \
	move(0); move(1); move(2); move(3); move(4); move(5); move(6); move(7); \
	move(8); move(9); move(10); move(11); move(12); move(13); move(14); move(15)

// func snappyAVX512(dst, src []byte, d, s int, periods *[65][64]byte) (dEnd, sEnd int)
TEXT ·snappyAVX512(SB), NOSPLIT, $320-88
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), R10
	MOVQ src_base+24(FP), SI
	MOVQ src_len+32(FP), R11
	MOVQ d+48(FP), R8
	MOVQ s+56(FP), R9
	MOVQ periods+64(FP), R13
	SUBQ $64, R11
	LEAQ 63(SP), R12
	ANDQ $-64, R12

	VMOVDQU64 4096(R13), Z16 // the bytes 0 to 63
	SPLAT(0x03030303, Z17)
	SPLAT(0x3f3f3f3f, Z18)
	SPLAT(0x05030202, Z19)   // an element's size by its kind, without a literal's length
	SPLAT(0x3c3c3c3c, Z20)
	SPLAT(0x04030201, Z21)
	SPLAT(1, Z22)
	SPLAT(3, Z23)
	SPLAT(7, Z24)
	SPLAT(16, Z25)
	SPLAT(32, Z26)
	SPLAT(64, Z27)
	SPLAT(0x0f0f0f0f, Z28)
	VPBROADCASTQ DI, Z29
	VPBROADCASTQ SI, Z30
	VPXORD Z31, Z31, Z31
	MOVQ $0x000000ff00000000, AX
	VMOVQ AX, X15
	MOVQ $0xffffffff0000ffff, AX
	VPINSRQ $1, AX, X15, X15 // the bits of an offset by its kind

	// The bytes of the lanes whose numbers have bit 0, 1, 2 and 3.
	MASK(0xf0f0f0f0f0f0f0f0, K4)
	MASK(0xff00ff00ff00ff00, K5)
	MASK(0xffff0000ffff0000, K6)
	MASK(0xffffffff00000000, K7)

group:
	CMPQ R9, R11
	JGT done

	// Take each of 64 bytes for a tag, and find where the next tag would be (Z4). A long
	// literal, or an element that reaches the last byte, points to itself.
	VMOVDQU64 (SI)(R9*1), Z1
	VPANDD Z17, Z1, Z2
	VPSRLW $2, Z1, Z3
	VPANDD Z18, Z3, Z3
	VPTESTNMB Z17, Z1, K1
	VPSHUFB Z2, Z19, Z5
	VPADDB Z16, Z5, Z5
	VPADDB Z3, Z5, K1, Z5
	VPCMPUB $5, Z20, Z3, K1, K2
	VPCMPUB $6, Z18, Z5, K3
	KORQ K2, K3, K2
	VPBLENDMB Z16, Z5, K2, Z4

	// Double the steps, to 2, 4, 8 and 16 elements. Lane i of Z9 takes those that add up to i.
	VPERMB Z4, Z4, Z5
	VPERMB Z5, Z5, Z6
	VPERMB Z6, Z6, Z7
	VPERMB Z7, Z7, Z8
	VMOVD X8, DX
	MOVBLZX DX, DX
	TESTL DX, DX
	JZ done
	VPERMB.Z Z4, Z31, K4, Z9
	VPERMB Z5, Z9, K5, Z9
	VPERMB Z6, Z9, K6, Z9
	VPERMB Z7, Z9, K7, Z9

	// From here each 32-bit lane is one element. K1 marks real ones and K2 the copies.
	VPERMB Z4, Z9, Z5
	VPCMPD $4, Z9, Z5, K1
	VPERMB Z1, Z9, Z2
	VPSRLD $24, Z2, Z2       // tag
	VPADDB Z21, Z9, Z3
	VPERMB Z1, Z3, Z3        // the four bytes after it
	VPANDD Z23, Z2, Z4       // kind
	VPTESTMD Z23, Z2, K1, K2
	VPCMPEQD Z22, Z4, K2, K3 // copies with part of the offset in the tag
	VPSRLD $2, Z2, Z5
	VPANDD Z24, Z5, K3, Z5
	VPADDD Z23, Z5, K3, Z5
	VPADDD.Z Z22, Z5, K1, Z5 // length
	VPERMD Z15, Z4, Z4
	VPANDD Z4, Z3, Z3
	VPSRLD $5, Z2, Z2
	VPSLLD $8, Z2, Z2
	VPORD Z2, Z3, K3, Z3     // offset

	// Sum the lengths to place each element in dst (Z6), and check that all fit.
	VALIGND $15, Z31, Z5, Z7
	VPADDD Z5, Z7, Z6
	VALIGND $14, Z31, Z6, Z7
	VPADDD Z7, Z6, Z6
	VALIGND $12, Z31, Z6, Z7
	VPADDD Z7, Z6, Z6
	VALIGND $8, Z31, Z6, Z7
	VPADDD Z7, Z6, Z6
	VPERMD Z6, Z28, Z7
	VMOVD X7, CX
	ADDQ R8, CX
	CMPQ CX, R10
	JGT done
	VPBROADCASTD R8, Z7
	VPSUBD Z5, Z7, Z7
	VPADDD Z7, Z6, Z6
	VPSUBD Z22, Z3, Z7
	VPCMPUD $5, Z6, Z7, K2, K3 // an offset of 0, or from before dst
	KORTESTW K3, K3
	JNZ done
	VMOVDQU64 Z6, TARGETS(R12)

	// A literal's source follows its tag, and a copy's lies in dst.
	VPBROADCASTD R9, Z7
	VPSRLD $24, Z9, Z9
	VPADDD Z22, Z7, Z7
	VPADDD Z9, Z7, Z7
	VPSUBD Z3, Z6, K2, Z7
	VEXTRACTI64X4 $1, Z7, Y8
	VPMOVZXDQ Y7, Z7
	VPMOVZXDQ Y8, Z8
	KSHIFTRW $8, K2, K3
	VPBLENDMQ Z29, Z30, K2, Z10
	VPBLENDMQ Z29, Z30, K3, Z11
	VPADDQ Z10, Z7, Z7
	VPADDQ Z11, Z8, Z8
	VMOVDQU64 Z7, SOURCES(R12)
	VMOVDQU64 Z8, (SOURCES+64)(R12)
	MOVQ CX, R8
	ADDQ DX, R9

	VPCMPUD $1, Z5, Z3, K2, K3 // copies that overlap their output
	VPCMPUD $6, Z25, Z5, K1
	KORTESTW K1, K3
	JNZ longer
	SIXTEEN(MOVE16)
	JMP group

longer:
	VPCMPUD $6, Z26, Z5, K1
	KORTESTW K1, K3
	JNZ longest
	SIXTEEN(MOVE32)
	JMP group

longest:
	VMOVDQA64 Z27, Z7
	VPMINUD Z3, Z27, K2, Z7
	VPSLLD $6, Z7, Z7
	VMOVDQU64 Z7, PERIODS(R12)
	SIXTEEN(MOVE64)
	JMP group

done:
	VZEROUPPER
	MOVQ R8, dEnd+72(FP)
	MOVQ R9, sEnd+80(FP)
	RET

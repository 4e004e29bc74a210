#include "textflag.h"

// func candidatesAVX2(s, needle string, i, end int) (offset int, hits uint64)
TEXT ·candidatesAVX2(SB), NOSPLIT, $0-64
	MOVQ s_base+0(FP), SI
	MOVQ needle_base+16(FP), DI
	MOVQ needle_len+24(FP), R11
	MOVQ i+32(FP), AX
	MOVQ end+40(FP), CX
	LEAQ -1(R11), R10 // the last byte
	SHRQ $1, R11      // the middle one
	VPBROADCASTB (DI), Y1
	VPBROADCASTB (DI)(R10*1), Y2
	VPBROADCASTB (DI)(R11*1), Y3
	ADDQ SI, R10
	ADDQ SI, R11

block:
	VPCMPEQB (SI)(AX*1), Y1, Y4
	VPCMPEQB (R10)(AX*1), Y2, Y5
	VPCMPEQB (R11)(AX*1), Y3, Y6
	VPAND Y5, Y4, Y4
	VPAND Y6, Y4, Y4
	VPMOVMSKB Y4, BX
	TESTL BX, BX
	JNZ done
	CMPQ AX, CX
	JEQ done
	ADDQ $32, AX
	CMPQ AX, CX
	JLE block
	MOVQ CX, AX
	JMP block

done:
	VZEROUPPER
	MOVQ AX, offset+48(FP)
	MOVQ BX, hits+56(FP)
	RET

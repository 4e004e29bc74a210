#include "go_asm.h"
#include "textflag.h"

#define TABLE (8<<const_maxTableLog)

// LOAD puts in AX the next CX bits of the stream, which are 56 at least.
#define LOAD \
	TESTQ R8, R8; \
	JS fail; \
	LEAQ -56(R8), CX; \
	MOVQ CX, DX; \
	SARQ $3, DX; \
	MOVQ (SI)(DX*1), AX; \
	ANDL $7, CX; \
	ADDL $56, CX

// TAKE moves to DX as many bits as the low byte of count says.
#define TAKE(count) \
	SUBL count, CX; \
	SHRXQ CX, AX, DX; \
	BZHIQ count, DX, DX

#define NUMBER(cell) \
	TAKE(cell); \
	RORXQ $32, cell, R14; \
	ADDL R14, DX

#define NUMBERS \
	NUMBER(R10); \
	MOVL DX, sequence_offset(DI); \
	NUMBER(R11); \
	MOVL DX, sequence_length(DI); \
	NUMBER(R9); \
	MOVL DX, sequence_literals(DI)

// ADVANCE replaces a cell by the number of the next state.
#define ADVANCE(cell) \
	RORXQ $8, cell, R14; \
	TAKE(R14); \
	SHRL $16, cell; \
	ADDL DX, cell

// func readSequences(r *sequenceReader, out []sequence, at *byte) bool
TEXT ·readSequences(SB), NOSPLIT, $8-41
	MOVQ r+0(FP), R12
	MOVQ out_base+8(FP), DI
	MOVQ out_len+16(FP), AX
	IMULQ $sequence__size, AX
	ADDQ DI, AX
	MOVQ AX, end-8(SP)
	MOVQ at+32(FP), R15
	MOVL sequenceReader_recentOffsets(R12), R13
	MOVQ sequenceReader_stream(R12), SI
	MOVQ sequenceReader_unread(R12), R8
	MOVQ sequenceReader_states(R12), R9
	MOVQ (sequenceReader_states+8)(R12), R10
	MOVQ (sequenceReader_states+16)(R12), R11

sequence:
	LOAD
	MOVQ sequenceReader_tables(R12)(R9*8), R9
	MOVQ (sequenceReader_tables+TABLE)(R12)(R10*8), R10
	MOVQ (sequenceReader_tables+2*TABLE)(R12)(R11*8), R11

	// One sum counts the bits of the numbers (DX) and of the states (BX).
	LEAL (R9)(R10*1), BX
	ADDL R11, BX
	MOVBLZX BX, DX
	MOVBLZX BH, BX
	SUBQ DX, R8
	ADDL BX, DX
	CMPL DX, $56
	JGT wide
	NUMBERS

states:
	ADVANCE(R9)
	ADVANCE(R11)
	ADVANCE(R10)
	SUBQ BX, R8
	MOVQ BX, sequenceReader_overread(R12)

	// Codes up to 3 name a recent offset, and one further on if there are no literals.
	// The fourth is the latest less one. The offset moves to the front, which is R13.
	MOVL sequence_literals(DI), AX
	MOVL sequence_offset(DI), BX
	ADDQ AX, R15
	MOVL BX, CX
	CMPL AX, $1
	ADCL $0, CX
	MOVL (sequenceReader_recentOffsets+4)(R12), AX
	MOVL (sequenceReader_recentOffsets+8)(R12), R14
	LEAL -1(R13), DX
	CMPL CX, $3
	CMOVLEQ R14, DX
	CMPL CX, $2
	CMOVLEQ AX, DX
	CMOVLCS R13, DX
	CMOVLHI AX, R14
	CMOVLCC R13, AX
	SUBL $3, BX
	CMOVLHI BX, DX
	MOVL DX, R13
	MOVL AX, (sequenceReader_recentOffsets+4)(R12)
	MOVL R14, (sequenceReader_recentOffsets+8)(R12)
	MOVL DX, sequence_offset(DI)

	// Fetch what will be copied. A prefetch cannot fault, so the offset need not be checked yet.
	NEGQ DX
	PREFETCHT0 (R15)(DX*1)
	PREFETCHT0 31(R15)(DX*1)
	PREFETCHT0 (R15)
	MOVL sequence_length(DI), AX
	ADDQ AX, R15
	ADDQ $sequence__size, DI
	CMPQ DI, end-8(SP)
	JCS sequence

	MOVL R13, sequenceReader_recentOffsets(R12)
	MOVQ R8, sequenceReader_unread(R12)
	MOVQ R9, sequenceReader_states(R12)
	MOVQ R10, (sequenceReader_states+8)(R12)
	MOVQ R11, (sequenceReader_states+16)(R12)
	MOVB $1, ret+40(FP)
	RET

wide:
	SUBL BX, DX
	CMPL DX, $56
	JGT fail
	NUMBERS
	LOAD
	JMP states

fail:
	MOVB $0, ret+40(FP)
	RET

// OPEN loads the output at AX, and makes R15 the end of that many sequences at R12.
#define OPEN \
	IMULQ $sequence__size, R15; \
	ADDQ R12, R15; \
	MOVQ output_dst(AX), R14; \
	MOVQ output_written(AX), DI; \
	MOVQ (output_dst+8)(AX), R9; \
	MOVQ output_literals(AX), SI; \
	MOVQ (output_literals+8)(AX), R10; \
	ADDQ SI, R10; \
	ADDQ output_taken(AX), SI

// PLACE reads and checks a sequence. AX literals end at CX, and a copy from R8 bytes back goes from BX up to R11.
#define PLACE \
	MOVL sequence_literals(R12), AX; \
	MOVL sequence_offset(R12), R8; \
	MOVL sequence_length(R12), R11; \
	LEAQ (DI)(AX*1), BX; \
	LEAQ (SI)(AX*1), CX; \
	ADDQ BX, R11; \
	LEAQ -1(R8), DX; \
	CMPQ DX, BX; \
	JCC fail; \
	CMPQ R11, R9; \
	JHI fail; \
	CMPQ CX, R10; \
	JHI fail

// func executeAVX512(o *output, sequences []sequence, periods *[65][64]byte) bool
TEXT ·executeAVX512(SB), NOSPLIT, $0-41
	MOVQ o+0(FP), AX
	MOVQ sequences_base+8(FP), R12
	MOVQ sequences_len+16(FP), R15
	MOVQ periods+32(FP), R13
	OPEN
	VMOVDQU64 4096(R13), Z2 // the bytes 0 to 63

sequence:
	PLACE
	CMPL R8, $32
	JLS near

far:
	// Moves write more bytes than they should. The next one overwrites them.
	VMOVDQU (SI), Y0
	VMOVDQU Y0, (R14)(DI*1)
	CMPL AX, $32
	JHI moreLiterals

copy:
	MOVQ CX, SI
	MOVL $64, AX
	CMPQ R8, AX
	CMOVQCS R8, AX
	SHLL $6, AX
	MOVQ R14, DX
	SUBQ R8, DX
	VMOVDQU (R13)(AX*1), Y1
	VPERMB (DX)(BX*1), Y1, Y0
	VMOVDQU Y0, (R14)(BX*1)
	ADDQ $32, BX
	CMPQ BX, R11
	JCS moreCopy

next:
	MOVQ R11, DI
	ADDQ $sequence__size, R12
	CMPQ R12, R15
	JCS sequence

done:
	MOVQ o+0(FP), AX
	MOVQ DI, output_written(AX)
	SUBQ output_literals(AX), SI
	MOVQ SI, output_taken(AX)
	VZEROUPPER
	MOVB $1, ret+40(FP)
	RET

	// Loading bytes that were just stored is slow, and a column of numbers copies each from the one
	// before. So while copies are near, Z3 keeps the last 64 bytes and each sequence is a shuffle of it.
near:
	CMPQ DI, $64
	JCS far
	VMOVDQU64 -64(R14)(DI*1), Z3

shuffle:
	LEAQ 64(DI), DX
	CMPQ R11, DX
	JHI far
	VPBROADCASTB AX, Z4
	VPADDB Z2, Z4, Z4 // where each byte comes from once the literals are in
	MOVL $64, DX
	SUBL R8, DX
	VPBROADCASTB DX, Z5
	SHLL $6, R8
	VPADDB (R13)(R8*1), Z5, Z5
	VPERMB Z4, Z5, Z5 // and each byte of the copy
	VPBROADCASTB sequence_length(R12), Z6
	VPADDB Z2, Z6, Z6
	VPERMT2B Z5, Z6, Z4
	VPERMT2B (SI), Z4, Z3
	VMOVDQU64 Z3, -64(R14)(R11*1)
	MOVQ CX, SI
	MOVQ R11, DI
	ADDQ $sequence__size, R12
	CMPQ R12, R15
	JCC done
	PLACE
	CMPL R8, $64
	JLS shuffle
	JMP far

moreLiterals:
	VMOVDQU64 32(SI), Z0
	VMOVDQU64 Z0, 32(R14)(DI*1)
	ADDQ $64, SI
	ADDQ $64, DI
	SUBL $64, AX
	CMPL AX, $32
	JGT moreLiterals
	JMP copy

moreCopy:
	VMOVDQU64 (R13)(AX*1), Z1
	VPERMB (DX)(BX*1), Z1, Z0
	VMOVDQU64 Z0, (R14)(BX*1)
	ADDQ $64, BX
	CMPQ BX, R11
	JCS moreCopy
	JMP next

fail:
	VZEROUPPER
	MOVB $0, ret+40(FP)
	RET

// func executeAVX2(o *output, sequences []sequence, periods *[65][64]byte) bool
TEXT ·executeAVX2(SB), NOSPLIT, $0-41
	MOVQ o+0(FP), AX
	MOVQ sequences_base+8(FP), R12
	MOVQ sequences_len+16(FP), R15
	MOVQ periods+32(FP), R13
	OPEN

sequence:
	PLACE

literals:
	VMOVDQU (SI), Y0
	VMOVDQU Y0, (R14)(DI*1)
	ADDQ $32, SI
	ADDQ $32, DI
	CMPQ SI, CX
	JCS literals
	MOVQ CX, SI
	MOVQ R14, DX
	SUBQ R8, DX
	CMPL R8, $16
	JLS near

far:
	VMOVDQU (DX)(BX*1), X0
	VMOVDQU X0, (R14)(BX*1)
	VMOVDQU 16(DX)(BX*1), X0
	VMOVDQU X0, 16(R14)(BX*1)
	ADDQ $32, BX
	CMPQ BX, R11
	JCS far

next:
	MOVQ R11, DI
	ADDQ $sequence__size, R12
	CMPQ R12, R15
	JCS sequence
	MOVQ o+0(FP), AX
	MOVQ DI, output_written(AX)
	SUBQ output_literals(AX), SI
	MOVQ SI, output_taken(AX)
	VZEROUPPER
	MOVB $1, ret+40(FP)
	RET

	// A near copy repeats a pattern, so one vector serves at every whole number of periods.
near:
	SHLL $6, R8
	VBROADCASTI128 (DX)(BX*1), Y0
	VPSHUFB (R13)(R8*1), Y0, Y0
	MOVBLZX 32(R13)(R8*1), AX

repeat:
	VMOVDQU Y0, (R14)(BX*1)
	ADDQ $32, BX
	SUBQ AX, BX
	CMPQ BX, R11
	JCS repeat
	JMP next

fail:
	VZEROUPPER
	MOVB $0, ret+40(FP)
	RET

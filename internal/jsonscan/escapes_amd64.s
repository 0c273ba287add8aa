//go:build !portable

#include "textflag.h"

// It stops at a quote unless exactly one backslash is before it, and where fewer
// than 16 bytes are left. It needs only SSE2, which every amd64 has.
//
// func skipEscapedQuotes(s string) int
TEXT ·skipEscapedQuotes(SB), NOSPLIT, $0-24
	MOVQ       s_base+0(FP), SI
	MOVQ       s_len+8(FP), DX
	SUBQ       $18, DX                 // the last offset at which a block fits
	XORQ       AX, AX                  // the offset
	MOVQ       $0x2222222222222222, CX
	MOVQ       CX, X6
	PUNPCKLQDQ X6, X6                  // 16 quotes
	MOVQ       $0x5c5c5c5c5c5c5c5c, CX
	MOVQ       CX, X7
	PUNPCKLQDQ X7, X7                  // 16 backslashes
	JMP        test

block:
	MOVOU    (SI)(AX*1), X0
	MOVOU    1(SI)(AX*1), X1
	MOVOU    2(SI)(AX*1), X2
	PCMPEQB  X7, X0          // a backslash is two bytes before
	PCMPEQB  X7, X1          // a backslash is just before
	PCMPEQB  X6, X2          // it is a quote
	PANDN    X1, X0          // it follows exactly one backslash
	PANDN    X2, X0          // it is a quote, and does not
	PMOVMSKB X0, CX
	TESTL    CX, CX
	JNZ      found
	ADDQ     $16, AX

test:
	CMPQ AX, DX
	JLE  block
	MOVQ AX, ret+16(FP)
	RET

found:
	BSFL CX, CX
	ADDQ CX, AX
	MOVQ AX, ret+16(FP)
	RET

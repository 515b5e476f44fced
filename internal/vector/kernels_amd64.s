#include "textflag.h"

// Orders of bytes within each half of a register.
DATA swapOrder<>+0(SB)/8, $0x0704050603000102
DATA swapOrder<>+8(SB)/8, $0x0f0c0d0e0b08090a
GLOBL swapOrder<>(SB), RODATA|NOPTR, $16
DATA alphaOrder<>+0(SB)/8, $0x0707070703030303
DATA alphaOrder<>+8(SB)/8, $0x0f0f0f0f0b0b0b0b
GLOBL alphaOrder<>(SB), RODATA|NOPTR, $16
DATA packOrder<>+0(SB)/8, $0x0908060504020100
DATA packOrder<>+8(SB)/8, $0x808080800e0d0c0a
GLOBL packOrder<>(SB), RODATA|NOPTR, $16

// The order of words that closes the gap between two packed halves.
DATA joinOrder<>+0(SB)/8, $0x0703060504020100
GLOBL joinOrder<>(SB), RODATA|NOPTR, $8

// 32 down to 1.
DATA weights<>+0(SB)/8, $0x191a1b1c1d1e1f20
DATA weights<>+8(SB)/8, $0x1112131415161718
DATA weights<>+16(SB)/8, $0x090a0b0c0d0e0f10
DATA weights<>+24(SB)/8, $0x0102030405060708
GLOBL weights<>(SB), RODATA|NOPTR, $32

// START points DI at dst and SI at src, with CX bytes to go. It skips to done if there are none.
#define START \
	MOVQ  dst_base+0(FP), DI  \
	MOVQ  src_base+24(FP), SI \
	MOVQ  src_len+32(FP), CX  \
	TESTQ CX, CX              \
	JZ    done

// NEXT goes on to the next 32 bytes of src, or ends the loop.
#define NEXT(written) \
	ADDQ $32, SI      \
	ADDQ $written, DI \
	SUBQ $32, CX      \
	JNZ  loop         \
	VZEROUPPER

// ALPHAS fills Y14 with ones, and Y15 with opaque black.
#define ALPHAS \
	VPCMPEQD Y14, Y14, Y14 \
	VPSLLD   $24, Y14, Y15

TEXT ·swap(SB), NOSPLIT, $0-48
	START
	VBROADCASTI128 swapOrder<>(SB), Y13

loop:
	VMOVDQU (SI), Y0
	VPSHUFB Y13, Y0, Y0
	VMOVDQU Y0, (DI)
	NEXT(32)

done:
	RET

TEXT ·solid(SB), NOSPLIT, $0-48
	START
	ALPHAS

loop:
	VPOR    (SI), Y15, Y0
	VMOVDQU Y0, (DI)
	NEXT(32)

done:
	RET

// FADE multiplies words and divides them by 255, rounding: (x + 128) * 257 >> 16.
#define FADE(words, by) \
	VPMULLW  by, words, words  \
	VPADDW   Y10, words, words \
	VPMULHUW Y9, words, words

TEXT ·blend(SB), NOSPLIT, $0-48
	START
	ALPHAS
	VBROADCASTI128 swapOrder<>(SB), Y13
	VBROADCASTI128 alphaOrder<>(SB), Y12
	VPXOR          Y11, Y11, Y11
	VPABSB         Y14, Y9               // 257 in each word
	VPSRLW         $15, Y14, Y10
	VPSLLW         $7, Y10, Y10          // 128

loop:
	VMOVDQU    (SI), Y0
	VMOVDQU    (DI), Y1
	VPSHUFB    Y12, Y0, Y2
	VPXOR      Y14, Y2, Y2 // what each pixel leaves of the one below
	VPUNPCKLBW Y11, Y1, Y3
	VPUNPCKHBW Y11, Y1, Y4
	VPUNPCKLBW Y11, Y2, Y5
	VPUNPCKHBW Y11, Y2, Y6
	FADE(Y3, Y5)
	FADE(Y4, Y6)
	VPACKUSWB  Y4, Y3, Y1
	VPSHUFB    Y13, Y0, Y0
	VPADDUSB   Y1, Y0, Y0
	VPOR       Y15, Y0, Y0
	VMOVDQU    Y0, (DI)
	NEXT(32)

done:
	RET

TEXT ·pack(SB), NOSPLIT, $0-48
	START
	VBROADCASTI128 packOrder<>(SB), Y13
	VPMOVZXBD      joinOrder<>(SB), Y12

loop:
	VMOVDQU      (SI), Y0
	VPSHUFB      Y13, Y0, Y0
	VPERMD       Y0, Y12, Y0
	VEXTRACTI128 $1, Y0, X1
	VMOVDQU      X0, (DI)
	VMOVQ        X1, 16(DI)
	NEXT(24)

done:
	RET

TEXT ·opaque(SB), NOSPLIT, $0-32
	MOVQ  row_base+0(FP), SI
	MOVQ  row_len+8(FP), CX
	XORQ  AX, AX
	TESTQ CX, CX
	JZ    done
	ALPHAS

loop:
	VMOVDQU (SI)(AX*1), Y0
	VPAND   32(SI)(AX*1), Y0, Y0
	VPTEST  Y15, Y0              // carries if Y0 has every bit of Y15
	JCC     found
	ADDQ    $64, AX
	CMPQ    AX, CX
	JB      loop

found:
	VZEROUPPER

done:
	MOVQ AX, ret+24(FP)
	RET

// TOTAL adds the eight words of y, whose lower half is x, into AX.
#define TOTAL(y, x) \
	VEXTRACTI128 $1, y, X0 \
	VPADDD       X0, x, x  \
	VPHADDD      x, x, x   \
	VPHADDD      x, x, x   \
	VMOVD        x, AX

TEXT ·sums(SB), NOSPLIT, $0-32
	MOVQ     data_base+0(FP), SI
	MOVQ     data_len+8(FP), CX
	VMOVDQU  weights<>(SB), Y13
	VPCMPEQD Y12, Y12, Y12
	VPSRLW   $15, Y12, Y12       // 1 in each word
	VPXOR    Y11, Y11, Y11
	VPXOR    Y2, Y2, Y2          // the total
	VPXOR    Y3, Y3, Y3          // the totals before each step
	VPXOR    Y4, Y4, Y4          // the weighted sums within each step

loop:
	VMOVDQU    (SI), Y0
	VPADDD     Y2, Y3, Y3
	VPSADBW    Y11, Y0, Y1
	VPADDD     Y1, Y2, Y2
	VPMADDUBSW Y13, Y0, Y1
	VPMADDWD   Y12, Y1, Y1
	VPADDD     Y1, Y4, Y4
	ADDQ       $32, SI
	SUBQ       $32, CX
	JNZ        loop

	VPSLLD $5, Y3, Y3
	VPADDD Y3, Y4, Y4
	TOTAL(Y2, X2)
	MOVL   AX, total+24(FP)
	TOTAL(Y4, X4)
	MOVL   AX, weighted+28(FP)
	VZEROUPPER
	RET

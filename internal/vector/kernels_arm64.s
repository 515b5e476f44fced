#include "textflag.h"

// Instructions that Go's assembler lacks. Each takes the numbers of its registers,
// with the result last.
#define OP(code, m, n, d) WORD $(code | (m)<<16 | (n)<<5 | (d))
#define UMULL(m, n, d)  OP(0x2e20c000, m, n, d) // d.8H = n.8B * m.8B
#define UMULL2(m, n, d) OP(0x6e20c000, m, n, d) // likewise, of the upper halves
#define UMLAL2(m, n, d) OP(0x6e208000, m, n, d) // d.8H += that
#define UQADD(m, n, d)  OP(0x6e200c00, m, n, d) // d.16B = min(n + m, 255)
#define URSRA8(n, d)    OP(0x6f183400, 0, n, d) // d.8H += (n.8H + 128) >> 8
#define RSHRN8(n, d)    OP(0x0f088c00, 0, n, d) // d.8B = (n.8H + 128) >> 8
#define RSHRN28(n, d)   OP(0x4f088c00, 0, n, d) // likewise, into the upper half
#define UADDLP(n, d)    OP(0x6e202800, 0, n, d) // d.8H = the pairs of n.16B, added
#define UADALP(n, d)    OP(0x6e606800, 0, n, d) // d.4S += the pairs of n.8H, added

// START points R0 at dst and R1 at src, with R2 bytes to go. It skips to done if there are none.
#define START \
	MOVD dst_base+0(FP), R0  \
	MOVD src_base+24(FP), R1 \
	MOVD src_len+32(FP), R2  \
	CBZ  R2, done

// LOAD reads the next 16 pixels into a register for each channel.
#define LOAD VLD4.P 64(R1), [V0.B16, V1.B16, V2.B16, V3.B16]

#define NEXT \
	SUBS $64, R2 \
	BNE  loop

TEXT ·swap(SB), NOSPLIT, $0-48
	START

loop:
	LOAD
	VMOV   V0.B16, V4.B16
	VMOV   V2.B16, V0.B16
	VMOV   V4.B16, V2.B16
	VST4.P [V0.B16, V1.B16, V2.B16, V3.B16], 64(R0)
	NEXT

done:
	RET

TEXT ·solid(SB), NOSPLIT, $0-48
	START

loop:
	LOAD
	VMOVI  $255, V3.B16
	VST4.P [V0.B16, V1.B16, V2.B16, V3.B16], 64(R0)
	NEXT

done:
	RET

// OVER sets below to top + below * V3 / 255, rounded.
#define OVER(top, below) \
	UMULL(3, below, 16)  \
	UMULL2(3, below, 17) \
	URSRA8(16, 16)       \
	URSRA8(17, 17)       \
	RSHRN8(16, below)    \
	RSHRN28(17, below)   \
	UQADD(top, below, below)

TEXT ·blend(SB), NOSPLIT, $0-48
	START

loop:
	LOAD
	VLD4   (R0), [V4.B16, V5.B16, V6.B16, V7.B16]
	VMOVI  $255, V7.B16
	VEOR   V7.B16, V3.B16, V3.B16                   // what each pixel leaves of the one below
	OVER(2, 4)
	OVER(1, 5)
	OVER(0, 6)
	VST4.P [V4.B16, V5.B16, V6.B16, V7.B16], 64(R0)
	NEXT

done:
	RET

TEXT ·pack(SB), NOSPLIT, $0-48
	START

loop:
	LOAD
	VST3.P [V0.B16, V1.B16, V2.B16], 48(R0)
	NEXT

done:
	RET

TEXT ·opaque(SB), NOSPLIT, $0-32
	MOVD row_base+0(FP), R1
	MOVD row_len+8(FP), R2
	MOVD ZR, R0
	CBZ  R2, done

loop:
	LOAD
	VMOV V3.D[0], R3
	VMOV V3.D[1], R4
	AND  R4, R3
	CMN  $1, R3
	BNE  done
	ADD  $64, R0
	NEXT

done:
	MOVD R0, ret+24(FP)
	RET

TEXT ·sums(SB), NOSPLIT, $0-32
	MOVD  data_base+0(FP), R1
	MOVD  data_len+8(FP), R2
	VMOVQ $0x090a0b0c0d0e0f10, $0x0102030405060708, V5 // 16 down to 1
	VMOVI $0, V2.B16                                   // the total
	VMOVI $0, V3.B16                                   // the totals before each step
	VMOVI $0, V4.B16                                   // the weighted sums within each step

loop:
	VLD1.P 16(R1), [V0.B16]
	VADD   V2.S4, V3.S4, V3.S4
	UADDLP(0, 1)
	UADALP(1, 2)
	UMULL(5, 0, 1)
	UMLAL2(5, 0, 1)
	UADALP(1, 4)
	SUBS   $16, R2
	BNE    loop

	VSHL  $4, V3.S4, V3.S4
	VADD  V3.S4, V4.S4, V4.S4
	VADDV V2.S4, V2
	VADDV V4.S4, V4
	VMOV  V2.S[0], R0
	MOVW  R0, total+24(FP)
	VMOV  V4.S[0], R0
	MOVW  R0, weighted+28(FP)
	RET

// SPDX-License-Identifier: MIT
/* SSE's denormals and NaNs. The numbers are singles, and the SDM's rules give each answer. */
#include "test.h"
#include "x86/cpu.h"

#define MASKED 0x1f80
#define DENORMAL_FLAG 0x2
#define INEXACT_FLAG 0x20
#define DAZ 0x40
#define FTZ 0x8000

#define ONE 0x3f800000
#define LEAST_DENORMAL 0x00000001
#define LEAST_NORMAL 0x00800000
#define QUIET_NAN 0x7fc00000

#define CHECK(instruction, control, a, b, result, flags)                                       \
	do {                                                                                   \
		uint32_t mxcsr = MASKED | (control), got;                                      \
		asm volatile("ldmxcsr %1; movd %2, %%xmm0; movd %3, %%xmm1;" instruction       \
			     " %%xmm1, %%xmm0; movd %%xmm0, %0; stmxcsr %1"                    \
			     : "=r"(got), "+m"(mxcsr)                                          \
			     : "r"(a), "r"(b));                                                \
		expect_eq(got, result, "%s of %x and %x", instruction, a, b);                  \
		expect_eq(mxcsr, MASKED | (control) | (flags), "MXCSR after %s", instruction); \
	} while (0)

GUEST_TEST(sse_treats_denormals_as_the_architecture_says)
{
	CHECK("addss", 0, ONE, LEAST_DENORMAL, ONE, DENORMAL_FLAG | INEXACT_FLAG);
	CHECK("minss", DAZ, ONE, LEAST_DENORMAL, 0, 0);
	/* (1 + 2^-23)(1 - 2^-23) rounds to 1, so the product does not underflow. */
	CHECK("mulss", FTZ, LEAST_NORMAL + 1, ONE - 2, LEAST_NORMAL, INEXACT_FLAG);
}

GUEST_TEST(sse_returns_the_first_of_two_nans)
{
	CHECK("addss", 0, QUIET_NAN + 1, QUIET_NAN + 2, QUIET_NAN + 1, 0);
	CHECK("addss", 0, QUIET_NAN + 2, QUIET_NAN + 1, QUIET_NAN + 2, 0);
}

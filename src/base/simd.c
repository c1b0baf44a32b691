/*
 * simd.c
 *	  The setting that turns the AVX2 loops off.
 */
#include "postgres.h"

#include "utils/guc.h"

#include "base/simd.h"

bool avx2_allowed = true;

void
simd_define_setting(void)
{
	DefineCustomBoolVariable("cuboid.avx2", "Uses AVX2 instructions if the processor has them.",
							 NULL, &avx2_allowed, true, PGC_USERSET, 0, NULL, NULL, NULL);
}

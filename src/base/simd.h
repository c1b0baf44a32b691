/*
 * simd.h
 *	  Loops that have an AVX2 version, which is chosen at run time.
 *
 * Such a version does as many whole vectors as it can, and returns how many elements that was.  The
 * portable loop goes on from there, so it also runs on every machine, and is never untested.
 */
#ifndef CUBOID_SIMD_H
#define CUBOID_SIMD_H

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2_KERNELS
#define AVX2_FUNCTION static __attribute__((target("avx2,popcnt")))
#define done_by_avx2(call) (avx2_allowed && __builtin_cpu_supports("avx2") ? (call) : 0)
#else
#define done_by_avx2(call) 0
#endif

/* A plain loop in a static function is compiled twice instead, and the loader chooses. */
#if defined(__x86_64__) && defined(__GLIBC__)
#define VECTORIZED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORIZED
#endif

extern bool avx2_allowed;

extern void simd_define_setting(void);

#endif

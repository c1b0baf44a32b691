/*
 * vector.h
 *	  Loops that the compiler turns into vector instructions.
 */
#ifndef CUBOID_VECTOR_H
#define CUBOID_VECTOR_H

/* Compiles a static function twice; the loader takes the AVX2 one if the processor has that. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(CUBOID_PORTABLE)
#define VECTORIZED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORIZED
#endif

#endif

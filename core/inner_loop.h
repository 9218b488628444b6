/* How the innermost loops are compiled. */
#pragma once

/* Inlined with its constant arguments, such a function becomes code for that case alone. */
#define FV_SPECIALIZED static inline __attribute__((always_inline))

/* Compiled a second time for AVX2 and BMI2, and chosen when the program loads. That is too early
 * for the thread sanitizer. */
#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12 && !defined(__SANITIZE_THREAD__)
#define FV_INNER_LOOP __attribute__((target_clones("avx2", "default")))
#else
#define FV_INNER_LOOP
#endif

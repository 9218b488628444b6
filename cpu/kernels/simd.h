/* Vectors as wide as the instruction set that this folder is being compiled for. They are the
 * compiler's own; an intrinsic appears only where GCC does not find the instruction itself. */
#pragma once

#include "core/base.h"

#include <string.h>

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

/* Ends every declaration that is not static, so that each build has symbols of its own. */
#define FV_PER_ISA(name) __asm__(#name "_" FV_ISA)

/* For a body that is specialized by its callers' constant arguments. */
#define FV_INLINE static inline __attribute__((always_inline))
#define FV_UNROLL _Pragma("GCC unroll 32")

#ifdef __AVX2__
#define FV_LANES 8
#else
#define FV_LANES 4
#endif
enum { FV_VECTOR_BYTES = 4 * FV_LANES };

typedef float FvFloats __attribute__((vector_size(FV_VECTOR_BYTES)));
typedef int32_t FvInts __attribute__((vector_size(FV_VECTOR_BYTES)));
typedef uint32_t FvWords __attribute__((vector_size(FV_VECTOR_BYTES)));
typedef uint8_t FvOctets __attribute__((vector_size(FV_VECTOR_BYTES)));

#ifdef __clang__
#define FV_SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define FV_SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (FvInts){__VA_ARGS__})
#endif

/* Neither needs an aligned address. */
FV_INLINE FvFloats fv_get(const void *from)
{
    FvFloats v;
    memcpy(&v, from, sizeof v);
    return v;
}

FV_INLINE void fv_put(void *to, FvFloats v)
{
    memcpy(to, &v, sizeof v);
}

FV_INLINE FvFloats fv_splat(float value)
{
    return value - (FvFloats){0};
}

/* `mask` is the result of a comparison. */
FV_INLINE FvFloats fv_blend(FvInts mask, FvFloats if_set, FvFloats if_clear)
{
    return (FvFloats)((mask & (FvInts)if_set) | (~mask & (FvInts)if_clear));
}

/* Both give b where either is NaN. */
FV_INLINE FvFloats fv_lesser(FvFloats a, FvFloats b)
{
#if defined(__AVX2__)
    return _mm256_min_ps(a, b);
#elif defined(__x86_64__)
    return _mm_min_ps(a, b);
#else
    return fv_blend(a < b, a, b);
#endif
}

FV_INLINE FvFloats fv_larger(FvFloats a, FvFloats b)
{
#if defined(__AVX2__)
    return _mm256_max_ps(a, b);
#elif defined(__x86_64__)
    return _mm_max_ps(a, b);
#else
    return fv_blend(a > b, a, b);
#endif
}

/* Keeps the compiler from loading `v` anew for each instruction that uses it. */
FV_INLINE FvFloats fv_in_register(FvFloats v)
{
#ifdef __x86_64__
    __asm__("" : "+x"(v));
#endif
    return v;
}

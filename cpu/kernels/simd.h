/* Vectors as wide as the instruction set that this folder is being compiled for. They are the
 * compiler's own; an intrinsic appears only where GCC does not find the instruction itself. */
#pragma once

#include "core/base.h"

#include <string.h>

#if defined(__AVX2__)
#include <immintrin.h>
#elif defined(__x86_64__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

/* Ends every declaration that is not static, so that each build has symbols of its own. */
#define FV_PER_ISA(name) __asm__(#name "_" FV_ISA)

/* For a body that is specialized by its callers' constant arguments. */
#define FV_INLINE static inline __attribute__((always_inline))
#ifdef FV_SANITIZED
#define FV_UNROLL /* GCC refuses the hint on a loop whose condition it has instrumented */
#else
#define FV_UNROLL _Pragma("GCC unroll 32")
#endif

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

/* For rows of a few KiB, where on Zen 3 it makes small filters a tenth faster than memcpy does. */
FV_INLINE void fv_copy_run(void *to, const void *from, size_t size)
{
    if (size < FV_VECTOR_BYTES) {
        memcpy(to, from, size);
        return;
    }
    size_t last = size - FV_VECTOR_BYTES;
    for (size_t at = 0; at < last; at += FV_VECTOR_BYTES)
        fv_put((uint8_t *)to + at, fv_in_register(fv_get((const uint8_t *)from + at)));
    fv_put((uint8_t *)to + last, fv_get((const uint8_t *)from + last));
}

/* Bit i is set where byte i of a comparison's result is. */
FV_INLINE uint32_t fv_byte_mask(FvOctets set)
{
#if defined(__AVX2__)
    return (uint32_t)_mm256_movemask_epi8((__m256i)set);
#elif defined(__x86_64__)
    return (uint32_t)_mm_movemask_epi8((__m128i)set);
#else
    FvWords nibbles = ((FvWords)set & 0x08040201) * 0x01010101 >> 24;
    return nibbles[0] | nibbles[1] << 4 | nibbles[2] << 8 | nibbles[3] << 12;
#endif
}

/* Within each group of four lanes: the even and the odd lanes of a and b, and their inverses. */
#if FV_LANES == 8
#define FV_QUADS(a, b, i, j, k, l)                                                        \
    FV_SHUFFLE(a, b, i, (j) + (j) / 4 * 4, (k) + (k) / 4 * 4, (l) + (l) / 4 * 4, (i) + 4, \
               (j) + (j) / 4 * 4 + 4, (k) + (k) / 4 * 4 + 4, (l) + (l) / 4 * 4 + 4)
#else
#define FV_QUADS(a, b, i, j, k, l) FV_SHUFFLE(a, b, i, j, k, l)
#endif
#define FV_EVENS(a, b) FV_QUADS(a, b, 0, 2, 4, 6)
#define FV_ODDS(a, b) FV_QUADS(a, b, 1, 3, 5, 7)
#define FV_ZIP_LOW(a, b) FV_QUADS(a, b, 0, 4, 1, 5)
#define FV_ZIP_HIGH(a, b) FV_QUADS(a, b, 2, 6, 3, 7)

FV_INLINE void fv_transpose(FvFloats v[FV_LANES])
{
    FV_UNROLL
    for (int i = 0; i < FV_LANES; i += 4) {
        FvFloats a = FV_EVENS(v[i], v[i + 1]), b = FV_EVENS(v[i + 2], v[i + 3]);
        FvFloats c = FV_ODDS(v[i], v[i + 1]), d = FV_ODDS(v[i + 2], v[i + 3]);
        v[i] = FV_EVENS(a, b);
        v[i + 1] = FV_EVENS(c, d);
        v[i + 2] = FV_ODDS(a, b);
        v[i + 3] = FV_ODDS(c, d);
    }
#if FV_LANES == 8
    FV_UNROLL
    for (int i = 0; i < 4; i++) {
        FvFloats low = FV_SHUFFLE(v[i], v[i + 4], 0, 1, 2, 3, 8, 9, 10, 11);
        v[i + 4] = FV_SHUFFLE(v[i], v[i + 4], 4, 5, 6, 7, 12, 13, 14, 15);
        v[i] = low;
    }
#endif
}

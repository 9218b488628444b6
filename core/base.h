/* Small definitions that every folder shares. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define FV_BEGIN_C extern "C" {
#define FV_END_C }
#else
#define FV_BEGIN_C
#define FV_END_C
#endif

/* Marks a formula that both back ends compile. The CUDA one defines it first, for device code. */
#ifndef FV_FORMULA
#define FV_FORMULA static inline
#endif

#define FV_PRINTF(format_at) __attribute__((format(printf, (format_at), (format_at) + 1)))
#define FV_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define FV_MIN(a, b) ((a) < (b) ? (a) : (b))
#define FV_MAX(a, b) ((a) > (b) ? (a) : (b))
#define FV_CLAMP(value, low, high) FV_MIN(FV_MAX(value, low), high)
#define FV_DIV_UP(a, b) (((a) + (b)-1) / (b))
#define FV_ROUND_UP(a, b) (FV_DIV_UP(a, b) * (b))

#define FV_KIB ((size_t)1 << 10)
#define FV_MIB ((size_t)1 << 20)
#define FV_GIB ((size_t)1 << 30)
#define FV_PI 3.14159265358979323846

/* Bytes that somebody else owns. */
typedef struct {
    const uint8_t *data;
    size_t size;
} FvBytes;

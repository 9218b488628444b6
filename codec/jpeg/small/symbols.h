/* The symbols of AC coefficients: a run of zeros, and the size of the value after it in bits. */
#pragma once

#include <stdlib.h>

enum { FV_JPEG_SYMBOLS = 256, FV_JPEG_EOB = 0x00, FV_JPEG_SIXTEEN_ZEROS = 0xf0 };

/* Of a magnitude above 0. */
static inline int fv_jpeg_size_of(int magnitude)
{
    return 32 - __builtin_clz((unsigned)magnitude);
}

static inline void fv_jpeg_count_value(size_t counts[FV_JPEG_SYMBOLS], int run, int size)
{
    if (run >= 16)
        counts[FV_JPEG_SIXTEEN_ZEROS] += (size_t)run / 16;
    counts[run % 16 << 4 | size]++;
}

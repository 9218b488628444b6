/* How samples are read, written and continued past the edges. Both back ends compile these. */
#pragma once

#include "core/base.h"

#include <math.h>

typedef enum {
    FV_BORDER_REFLECT, /* b a | a b */
    FV_BORDER_NEAREST,
    FV_BORDER_WRAP,
    FV_BORDER_ZERO,
    FV_BORDER_MIRROR, /* c b | a b c, which keeps a pattern of period 2; only for `map` */
} FvBorder;

/* The index within 0..length that stands for `at`, however far out; -1 where a zero does. */
FV_FORMULA int fv_border_index(int at, int length, FvBorder border)
{
    if ((unsigned)at < (unsigned)length)
        return at;
    if (border == FV_BORDER_ZERO)
        return -1;
    if (border == FV_BORDER_NEAREST)
        return at < 0 ? 0 : length - 1;
    int skipped = border == FV_BORDER_MIRROR && length > 1; /* the end is not repeated */
    int period = border == FV_BORDER_WRAP ? length : 2 * (length - skipped);
    int phase = at % period;
    if (phase < 0)
        phase += period;
    return phase < length ? phase : period - 1 + skipped - phase;
}

/* Both equal the correctly rounded quotient, without a division: the reciprocal comes in two
 * parts, of which the first is so short that its product is exact. */
FV_FORMULA float fv_from_u8(uint8_t sample)
{
    return (float)sample * 0x1.01p-8f + (float)sample * (float)(1.0 / 255 - 0x1.01p-8);
}

FV_FORMULA float fv_from_u16(uint16_t sample)
{
    return (float)sample * 0x1p-16f + (float)sample * (float)(1.0 / 65535 - 0x1p-16);
}

/* Clamps to 0..1; NaN becomes 0. */
FV_FORMULA float fv_saturate(float value)
{
    float positive = value > 0 ? value : 0;
    return positive < 1 ? positive : 1;
}

FV_FORMULA uint8_t fv_to_u8(float value)
{
    return (uint8_t)(int)(fv_saturate(value) * 255 + 0.5f);
}

FV_FORMULA uint16_t fv_to_u16(float value)
{
    return (uint16_t)(int)(fv_saturate(value) * 65535 + 0.5f);
}

/* The bits of the nearest IEEE half-precision number, of two the even one. */
FV_FORMULA uint16_t fv_to_half(float value)
{
    union {
        float value;
        unsigned bits;
    } single = {value};
    unsigned sign = single.bits >> 16 & 0x8000, size = single.bits & 0x7fffffff;
    if (size > 0x7f800000) /* NaN */
        return 0x7e00;
    if (size >= 0x477ff000) /* 65520 rounds to infinity */
        return (uint16_t)(sign | 0x7c00);
    if (size < 0x38800000) /* under 2^-14, it is subnormal */
        return (uint16_t)(sign | (unsigned)rintf(fabsf(value) * 0x1p24f));
    return (uint16_t)(sign | (size - 0x38000000 + 0xfff + (size >> 13 & 1)) >> 13);
}

/* Truncates; NaN and what lies out of range become 0. */
FV_FORMULA int32_t fv_to_i32(float value)
{
    return fabsf(value) < 0x1p31f ? (int32_t)value : 0;
}

FV_FORMULA int32_t fv_double_to_i32(double value)
{
    return fabs(value) < 0x1p31 ? (int32_t)value : 0;
}

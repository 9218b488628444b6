/* Complex arithmetic on float2. */
#pragma once

#include "gpu/runtime/prelude.cuh"

DEVICE float2 operator+(float2 a, float2 b)
{
    return make_float2(a.x + b.x, a.y + b.y);
}

DEVICE float2 operator-(float2 a, float2 b)
{
    return make_float2(a.x - b.x, a.y - b.y);
}

DEVICE float2 operator*(float2 a, float2 b)
{
    return make_float2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

DEVICE float2 operator*(float2 a, float scale)
{
    return make_float2(a.x * scale, a.y * scale);
}

DEVICE float2 as_complex(float real)
{
    return make_float2(real, 0);
}

DEVICE float2 as_complex(float2 term)
{
    return term;
}

DEVICE float2 conjugate_of(float2 a)
{
    return make_float2(a.x, -a.y);
}

DEVICE float2 conjugate_if(bool wanted, float2 a)
{
    return make_float2(a.x, wanted ? -a.y : a.y);
}

DEVICE float2 times_minus_i(float2 a)
{
    return make_float2(a.y, -a.x);
}

/* e^(-i pi half_turns) */
DEVICE float2 clockwise(float half_turns)
{
    float2 unit;
    sincospif(-half_turns, &unit.y, &unit.x);
    return unit;
}

/* e^(-2 pi i turns / 2^64). In fixed point the whole turns fall away, with no loss of digits. */
DEVICE float2 clockwise_fixed(uint64_t turns)
{
    return clockwise((float)(int32_t)(turns >> 32) * 0x1p-31f);
}

/* e^(-i pi n^2 / length), for Bluestein's method. */
DEVICE float2 chirp_at(int n, int length)
{
    uint64_t period = 2 * (uint64_t)length;
    return clockwise_fixed((uint64_t)n * n % period * (UINT64_MAX / period));
}

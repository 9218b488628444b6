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

/* Floats as unsigned integers in the same order, with -0 under 0. Both back ends compile these. */
#pragma once

#include "core/base.h"

#include <string.h>

FV_FORMULA uint32_t fv_ordered_bits(float value)
{
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits ^ (bits >> 31 ? UINT32_MAX : 1U << 31);
}

FV_FORMULA float fv_from_ordered_bits(uint32_t bits)
{
    float value = 0;
    bits ^= bits >> 31 ? 1U << 31 : UINT32_MAX;
    memcpy(&value, &bits, sizeof value);
    return value;
}

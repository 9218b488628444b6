/* Doubles as integers, for atomics and for totals. */
#pragma once

#include "core/base.h"

#include <string.h>

#define FV_TOP_BIT ((uint64_t)1 << 63)

/* These keep the order of doubles that have no sign. */
FV_FORMULA uint64_t fv_bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

FV_FORMULA double fv_double_of(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* This keeps the order of all, and makes one of the two zeros. */
FV_FORMULA uint64_t fv_key_of(double value)
{
    uint64_t bits = fv_bits_of(value + 0.0);
    return bits & FV_TOP_BIT ? ~bits : bits | FV_TOP_BIT;
}

FV_FORMULA double fv_double_of_key(uint64_t key)
{
    return fv_double_of(key & FV_TOP_BIT ? key & ~FV_TOP_BIT : ~key);
}

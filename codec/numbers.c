#include "codec/numbers.h"

#include <math.h>
#include <string.h>

bool fv_numbers_are_known(FvNumberFormat format)
{
    int bytes = format.bytes;
    if (format.kind == FV_COMPLEX)
        return bytes == 8 || bytes == 16;
    if (bytes == 1)
        return format.kind != FV_FLOAT;
    return format.kind != FV_BOOLEAN && (bytes == 2 || bytes == 4 || bytes == 8);
}

FvType fv_numbers_type(FvNumberFormat format, bool may_be_labels)
{
    if (may_be_labels && format.kind == FV_SIGNED && format.bytes == 4)
        return FV_I32;
    if (format.kind == FV_COMPLEX)
        return FV_C64;
    if (format.kind == FV_SIGNED || format.kind == FV_FLOAT || format.bytes > 2)
        return FV_F32;
    return format.bytes == 1 ? FV_U8 : FV_U16;
}

static bool keeps_its_bits(FvNumberFormat format, FvType type)
{
    return format.kind != FV_BOOLEAN && (size_t)format.bytes == fv_type_size(type) &&
           !(fv_numbers_are_integers(format) && type == FV_F32);
}

bool fv_numbers_are_native(FvNumberFormat format, FvType type)
{
    return keeps_its_bits(format, type) && (!format.swapped || format.bytes == 1);
}

static inline uint64_t load_bits(const uint8_t *at, int bytes, bool swapped)
{
    if (bytes == 1)
        return *at;
    if (bytes == 2) {
        uint16_t bits;
        memcpy(&bits, at, sizeof bits);
        return swapped ? __builtin_bswap16(bits) : bits;
    }
    if (bytes == 4) {
        uint32_t bits;
        memcpy(&bits, at, sizeof bits);
        return swapped ? __builtin_bswap32(bits) : bits;
    }
    uint64_t bits;
    memcpy(&bits, at, sizeof bits);
    return swapped ? __builtin_bswap64(bits) : bits;
}

static float from_half(uint32_t bits)
{
    int exponent = (int)(bits >> 10 & 31);
    float fraction = (float)(bits & 1023);
    float magnitude = exponent == 0   ? fraction * 0x1p-24f
                      : exponent < 31 ? (fraction + 1024) * 0x1p-25f * (float)(1 << exponent)
                      : fraction != 0 ? NAN
                                      : INFINITY;
    return bits & 0x8000 ? -magnitude : magnitude;
}

static double from_signed(uint64_t bits, int bytes)
{
    int spare = 64 - 8 * bytes;
    return (double)((int64_t)(bits << spare) >> spare);
}

static double to_double(uint64_t bits, FvNumberFormat format)
{
    if (format.kind == FV_UNSIGNED)
        return (double)bits;
    if (format.kind == FV_SIGNED)
        return from_signed(bits, format.bytes);
    if (format.bytes == 2)
        return from_half((uint32_t)bits);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static void round_to_floats(float *dst, const uint8_t *at, FvNumberFormat format, size_t count,
                            FvRounding *rounding)
{
    FvRounding own = *rounding; /* so that it stays in registers */
    for (size_t i = 0; i < count; i++, at += format.bytes) {
        double value = to_double(load_bits(at, format.bytes, format.swapped), format);
        dst[i] = (float)value;
        if (isfinite(dst[i]))
            fv_rounding_add(&own, value);
        else
            own.overflows |= isfinite(value);
    }
    *rounding = own;
}

void fv_numbers_convert(void *dst, FvType type, const void *src, FvNumberFormat format,
                        size_t count, FvRounding *rounding)
{
    if (format.kind == FV_COMPLEX) {
        format = (FvNumberFormat){FV_FLOAT, format.bytes / 2, format.swapped};
        type = FV_F32;
        count *= 2;
    }
    const uint8_t *at = src;
    if (fv_numbers_are_native(format, type))
        memcpy(dst, src, count * (size_t)format.bytes);
    else if (format.kind == FV_BOOLEAN)
        for (size_t i = 0; i < count; i++)
            ((uint8_t *)dst)[i] = at[i] ? UINT8_MAX : 0;
    else if (type == FV_U16)
        for (size_t i = 0; i < count; i++)
            ((uint16_t *)dst)[i] = (uint16_t)load_bits(at + 2 * i, 2, true);
    else if (keeps_its_bits(format, type))
        for (size_t i = 0; i < count; i++)
            ((uint32_t *)dst)[i] = (uint32_t)load_bits(at + 4 * i, 4, true);
    else if (format.bytes > 2)
        round_to_floats(dst, at, format, count, rounding);
    else
        for (size_t i = 0; i < count; i++, at += format.bytes)
            ((float *)dst)[i] =
                (float)to_double(load_bits(at, format.bytes, format.swapped), format);
}

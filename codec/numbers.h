/* The kinds of number that arrays and scientific files hold, and how they become our samples. */
#pragma once

#include "codec/rounding.h"
#include "core/image.h"

typedef enum { FV_UNSIGNED, FV_BOOLEAN, FV_SIGNED, FV_FLOAT, FV_COMPLEX } FvNumberKind;

typedef struct {
    FvNumberKind kind;
    int bytes;    /* of both parts, where there are two */
    bool swapped; /* not in the machine's byte order */
} FvNumberFormat;

bool fv_numbers_are_known(FvNumberFormat format);

static inline bool fv_numbers_are_integers(FvNumberFormat format)
{
    return format.kind == FV_UNSIGNED || format.kind == FV_SIGNED;
}

/* U8 for booleans, U8 and U16 for themselves, C64 for complex numbers and F32 for the rest. But one
 * channel of an image may be labels, which floats could not all hold, so there int32 stays I32. */
FvType fv_numbers_type(FvNumberFormat format, bool may_be_labels);

/* Whether the numbers are samples of that type already. */
bool fv_numbers_are_native(FvNumberFormat format, FvType type);

/* `type` is fv_numbers_type's. Signed and wide integers keep their values. `src` needs no
 * alignment. Numbers that a float may not hold go into `rounding`. */
void fv_numbers_convert(void *dst, FvType type, const void *src, FvNumberFormat format,
                        size_t count, FvRounding *rounding);

/* Stores `level`, of 0 to `maximum`, as a U8 or U16 sample at that type's full scale. */
static inline void fv_put_level(void *samples, FvType type, size_t index, uint32_t level,
                                uint32_t maximum)
{
    if (type == FV_U8)
        ((uint8_t *)samples)[index] = (uint8_t)((level * UINT8_MAX + maximum / 2) / maximum);
    else
        ((uint16_t *)samples)[index] = (uint16_t)((level * UINT16_MAX + maximum / 2) / maximum);
}

/* The one call into fast_float, which is C++. */
#include "codec/text/decimal.h"

#include <cfloat>
#include <fast_float/fast_float.h>

const uint8_t *fv_scan_double(const uint8_t *at, const uint8_t *end, char decimal_mark,
                              double *value)
{
    /* Unlike the library, this takes a plus sign, and no words. */
    const uint8_t *digits = at + (at < end && (*at == '+' || *at == '-'));
    if (digits >= end || *digits > '9' || *digits == '-')
        return nullptr;
    fast_float::parse_options options(fast_float::chars_format::general, decimal_mark);
    auto result = fast_float::from_chars_advanced((const char *)at + (*at == '+'),
                                                  (const char *)end, *value, options);
    if (result.ec == std::errc::invalid_argument)
        return nullptr;
    *value = FV_CLAMP(*value, -DBL_MAX, DBL_MAX);
    return (const uint8_t *)result.ptr;
}

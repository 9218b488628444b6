/* In C++, for std::to_chars and fast_float. */
#include "codec/text/decimal.h"

#include <cfloat>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fast_float/fast_float.h>

char *fv_print_integer(char *to, int64_t value)
{
    return std::to_chars(to, to + FV_INTEGER_CHARS, value).ptr;
}

/* With an exponent below 1e-4 and from `too_large` on. That has no plus sign or leading zero. */
template <typename Real> static char *print_real(char *to, int room, Real value, Real too_large)
{
    Real size = std::fabs(value);
    if (std::isnan(value))
        return (char *)mempcpy(to, "nan", 3);
    if (size > 0 && size < too_large && value == (Real)(int64_t)value)
        return fv_print_integer(to, (int64_t)value);
    if (size == 0 || std::isinf(value) || (size >= (Real)1e-4 && size < too_large))
        return std::to_chars(to, to + room, value, std::chars_format::fixed).ptr;

    char *end = std::to_chars(to, to + room, value, std::chars_format::scientific).ptr;
    char *sign = (char *)memchr(to, 'e', end - to) + 1;
    int exponent = 0;
    std::from_chars(sign + (*sign == '+'), end, exponent);
    return fv_print_integer(sign, exponent);
}

char *fv_print_float(char *to, float value)
{
    return print_real(to, FV_FLOAT_CHARS, value, 1e9F);
}

char *fv_print_double(char *to, double value)
{
    return print_real(to, FV_DOUBLE_CHARS, value + 0.0, 1e16); /* -0 becomes 0 */
}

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

/* Prints doubles. A long double has the bits to spare for scaling by powers of
 * ten, and the C library takes what that leaves in doubt. */
#include "codec/text/decimal.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(LDBL_MANT_DIG >= 64, "19 digits, and 10^27, must be exact in a long double");

enum { EXACT_POWER = 27 };

static const long double powers_of_ten[EXACT_POWER + 1] = {
    1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,  1e7L,  1e8L,  1e9L,
    1e10L, 1e11L, 1e12L, 1e13L, 1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L,
    1e20L, 1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};

/* digits * 10^exponent */
typedef struct {
    uint64_t digits;
    int exponent;
} Decimal;

static long double times_power(double value, int power)
{
    int first = FV_CLAMP(power, 0, EXACT_POWER), rest = FV_CLAMP(power - first, 0, EXACT_POWER);
    return value * powers_of_ten[first] * powers_of_ten[rest];
}

/* The value to 15, 16 or 17 digits: the fewest that are safely nearer to it than to the doubles
 * beside it. It is from 1e-36 to 2^53. */
static Decimal shorten(double value)
{
    int binary_exponent;
    double fraction = frexp(value, &binary_exponent);
    int power = 16 - (int)floor((binary_exponent - 1) * (M_LN2 / M_LN10));
    long double scaled = times_power(value, power);
    if (scaled >= 1e17L)
        scaled = times_power(value, --power);
    double reach = (double)scaled / fraction * (fraction == 0.5 ? 0x1p-55 : 0x1p-54) - 0.05;
    int64_t nearest = llrintl(scaled);
    double rest = (double)(scaled - nearest);
    for (int unit = 100; unit > 1; unit /= 10) {
        int64_t rounded = (nearest + unit / 2) / unit * unit;
        if (fabs((double)(rounded - nearest) - rest) < reach)
            return (Decimal){.digits = (uint64_t)rounded, .exponent = -power};
    }
    return (Decimal){.digits = (uint64_t)nearest, .exponent = -power};
}

static char *write_fraction(char *at, Decimal decimal)
{
    char digits[20];
    int count = (int)(fv_print_integer(digits, (int64_t)decimal.digits) - digits);
    int point = count + decimal.exponent; /* how many digits stand before it */
    while (count > FV_MAX(point, 1) && digits[count - 1] == '0')
        count--;
    if (point <= 0 && point > -4)
        return mempcpy(mempcpy(at, "0.000", (size_t)(2 - point)), digits, (size_t)count);
    int before = FV_MAX(point, 1);
    at = mempcpy(at, digits, (size_t)before);
    if (count > before)
        at = mempcpy(mempcpy(at, ".", 1), digits + before, (size_t)(count - before));
    return point > 0 ? at : fv_print_integer(mempcpy(at, "e-", 2), 1 - point);
}

static char *print_slowly(char *to, double value)
{
    char text[FV_DOUBLE_CHARS + 8];
    int length = 0;
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        length = snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    return mempcpy(to, text, (size_t)length);
}

char *fv_print_double(char *to, double value)
{
    double size = fabs(value);
    if (!isfinite(value))
        return fv_print_float(to, (float)value);
    if (size <= 0x1p53 && value == (double)(int64_t)value)
        return fv_print_integer(to, (int64_t)value);
    if (size < 1e-36 || size > 0x1p53)
        return print_slowly(to, value);
    *to = '-';
    return write_fraction(to + (value < 0), shorten(size));
}

/* Prints integers and floats. A float has so few digits that doubles can do the scaling: their
 * errors are a hundred million times smaller than the gap to the next float. */
#include "codec/text/decimal.h"

#include <math.h>
#include <string.h>

static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22}; /* all exact */
enum { TOP_POWER = FV_COUNT(powers) - 1 };

static double times_ten_to(double value, int exponent)
{
    for (; exponent > TOP_POWER; exponent -= TOP_POWER)
        value *= powers[TOP_POWER];
    for (; exponent < -TOP_POWER; exponent += TOP_POWER)
        value /= powers[TOP_POWER];
    return exponent < 0 ? value / powers[-exponent] : value * powers[exponent];
}

/* Writes the last `count` digits of `value`, and returns what is left of it. */
static uint64_t put_digits(char *to, uint64_t value, int count)
{
    static const char pairs[] = "0001020304050607080910111213141516171819202122232425262728293031"
                                "3233343536373839404142434445464748495051525354555657585960616263"
                                "6465666768697071727374757677787980818283848586878889909192939495"
                                "96979899";
    for (; count >= 2; count -= 2, value /= 100)
        memcpy(to + count - 2, pairs + value % 100 * 2, 2);
    if (count == 0)
        return value;
    *to = (char)('0' + value % 10);
    return value / 10;
}

char *fv_print_integer(char *to, int64_t value)
{
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    int count = 1;
    for (uint64_t limit = 10; limit <= magnitude; limit *= 10)
        count++;
    if (value < 0)
        *to++ = '-';
    put_digits(to, magnitude, count);
    return to + count;
}

typedef struct {
    uint64_t digits;
    int count, exponent; /* of ten, for the first digit */
} Decimal;

/* Scales a positive float to ten or eleven digits, and drops digits for as long as a whole number
 * lies between the midpoints to its neighbors. */
static Decimal shortest(float value)
{
    const double doubt = 1e-5; /* more than the scaling's error */
    uint32_t bits;
    uint64_t wide_bits;
    memcpy(&bits, &value, sizeof bits);
    memcpy(&wide_bits, &(double){value}, sizeof wide_bits);
    int shift = 9 - (((int)(wide_bits >> 52) - 1023) * 1233 >> 12); /* that is log10(2) */
    uint32_t significand = (bits & 0x7fffff) | (bits >> 23 ? 0x800000 : 0);
    double scaled = times_ten_to(value, shift), up = scaled / (2.0 * significand);
    double down = significand == 0x800000 && bits >> 23 > 1 ? up / 2 : up;

    uint64_t below = (uint64_t)(int64_t)(scaled - down + doubt);
    uint64_t last = (uint64_t)(int64_t)(scaled + up - doubt);
    int count = 9 + (last >= 1000000000) + (last >= 10000000000), dropped = 0;
    for (; below / 10 < last / 10; dropped++) {
        below /= 10;
        last /= 10;
    }
    uint64_t nearest = (uint64_t)(int64_t)(scaled / powers[dropped] + 0.5);
    return (Decimal){FV_CLAMP(nearest, below + 1, last), count - dropped, count - 1 - shift};
}

/* The digits, with a point after the first `whole` unless that is all of them. */
static char *put_pointed(char *to, Decimal d, int whole)
{
    bool has_point = whole < d.count;
    if (has_point)
        to[whole] = '.';
    put_digits(to, put_digits(to + whole + has_point, d.digits, d.count - whole), whole);
    return to + d.count + has_point;
}

static char *put_word(char *to, double value)
{
    for (const char *word = isnan(value) ? "nan" : value < 0 ? "-inf" : "inf"; *word; word++)
        *to++ = *word;
    return to;
}

char *fv_print_float(char *to, float value)
{
    if (!isfinite(value))
        return put_word(to, value);
    *to = '-';
    to += signbit(value) != 0;
    value = fabsf(value);
    if (value < 1e9f && value == (float)(int32_t)value)
        return fv_print_integer(to, (int32_t)value);

    Decimal d = shortest(value);
    if (d.exponent < -4 || d.exponent >= d.count) {
        to = put_pointed(to, d, 1);
        *to++ = 'e';
        return fv_print_integer(to, d.exponent);
    }
    if (d.exponent < 0)
        d.count -= d.exponent; /* with the zeros that lead */
    return put_pointed(to, d, FV_MAX(d.exponent, 0) + 1);
}

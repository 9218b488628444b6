/* Each is a range reduction and a Taylor series, written for one sample in a loop that the compiler
 * vectorizes. A second loop mends the rare samples that the first cannot take. */
#include "cpu/kernels/elementary.h"

#include <float.h>
#include <math.h>

#define LN2 0.69314718055994530942
/* In two parts, of which the first has so few bits that its multiples are exact. */
#define LN2_HIGH 0.693359375f
#define LN2_LOW ((float)(LN2 - LN2_HIGH))

/* Adding it rounds a float to an integer, and leaves that in the low bits. */
#define ROUNDER 0x1.8p23f
#define LARGEST_EXPONENT 87.0f
#define LARGEST_ANGLE 1e6f

FV_INLINE uint32_t bits_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

FV_INLINE float from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

FV_INLINE bool is_positive_and_normal(float a)
{
    return (a >= FLT_MIN) & (a <= FLT_MAX);
}

/* a = mantissa * 2^exponent, with the mantissa between the square roots of 1/2 and 2. */
FV_INLINE float split(float a, int *exponent)
{
    uint32_t above = (bits_of(a) - bits_of(0.70710678f)) & 0xff800000;
    *exponent = (int32_t)above >> 23;
    return from_bits(bits_of(a) - above);
}

/* log((1 + s) / (1 - s)) is 2s + s times this. */
FV_INLINE float log_tail(float s)
{
    float z = s * s;
    return z * (2.0f / 3 + z * (2.0f / 5 + z * (2.0f / 7 + z * (2.0f / 9))));
}

/* exp(r) * 2^n, for `rounded` = n + ROUNDER and r within half of LN2. */
FV_INLINE float scaled_exp(float r, float rounded)
{
    float tail = 1.0f / 24 + r * (1.0f / 120 + r * (1.0f / 720 + r * (1.0f / 5040)));
    float series = 1 + r * (1 + r * (0.5f + r * (1.0f / 6 + r * tail)));
    return series * from_bits((bits_of(rounded) + 127) << 23);
}

static int padded(int count)
{
    return FV_ROUND_UP(count, FV_LANES);
}

void fv_log_run(float *restrict to, const float *restrict as, int count)
{
    int rare = 0;
    for (int i = 0, end = padded(count); i < end; i++) {
        int exponent;
        float f = split(as[i], &exponent) - 1, s = f / (2 + f), n = (float)exponent;
        to[i] = n * LN2_HIGH + (f - (s * (f - log_tail(s)) - n * LN2_LOW));
        rare |= !is_positive_and_normal(as[i]);
    }
    for (int i = 0; rare && i < count; i++)
        if (!is_positive_and_normal(as[i]))
            to[i] = as[i] == 0 ? -INFINITY : logf(as[i]);
}

void fv_exp_run(float *restrict to, const float *restrict as, int count)
{
    int rare = 0;
    for (int i = 0, end = padded(count); i < end; i++) {
        float rounded = as[i] * (float)(1 / LN2) + ROUNDER, n = rounded - ROUNDER;
        float result = scaled_exp(as[i] - n * LN2_HIGH - n * LN2_LOW, rounded);
        bool vanishes = as[i] < -104;
        to[i] = vanishes ? 0 : result;
        rare |= !(vanishes | (fabsf(as[i]) <= LARGEST_EXPONENT));
    }
    for (int i = 0; rare && i < count; i++)
        if (!(fabsf(as[i]) <= LARGEST_EXPONENT))
            to[i] = expf(as[i]);
}

/* cos(a) is plus or minus the sine of a's distance from the nearest odd multiple of pi / 2. */
void fv_cos_run(float *restrict to, const float *restrict as, int count)
{
    int rare = 0;
    for (int i = 0, end = padded(count); i < end; i++) {
        float rounded = (as[i] * (float)(1 / FV_PI) - 0.5f) + ROUNDER;
        double r = ((double)(rounded - ROUNDER) + 0.5) * FV_PI - as[i], z = r * r;
        double tail = 1.0 / 362880 + z * (-1.0 / 39916800 + z * (1.0 / 6227020800));
        double sine = r + r * z * (-1.0 / 6 + z * (1.0 / 120 + z * (-1.0 / 5040 + z * tail)));
        to[i] = from_bits(bits_of((float)sine) ^ bits_of(rounded) << 31);
        rare |= !(fabsf(as[i]) <= LARGEST_ANGLE);
    }
    for (int i = 0; rare && i < count; i++)
        if (!(fabsf(as[i]) <= LARGEST_ANGLE))
            to[i] = cosf(as[i]);
}

/* The logarithm's leading terms are doubles, since the power multiplies their error. */
void fv_pow_run(float *restrict to, const float *restrict as, const float *restrict bs, int count)
{
    int rare = 0;
    for (int i = 0, end = padded(count); i < end; i++) {
        int exponent;
        double f = split(as[i], &exponent) - 1, s = f / (2 + f);
        double power = bs[i] * (exponent * LN2 + s * (2 + (double)log_tail((float)s)));
        float rounded = (float)power * (float)(1 / LN2) + ROUNDER;
        float result = scaled_exp((float)(power - (rounded - ROUNDER) * LN2), rounded);
        bool everyday = is_positive_and_normal(as[i]) & (fabsf(bs[i]) <= 64) &
                        (fabsf((float)power) <= LARGEST_EXPONENT);
        bool black = (bits_of(as[i]) == 0) & (bs[i] > 0);
        to[i] = black ? 0 : everyday ? result : NAN;
        rare |= !(black | everyday);
    }
    for (int i = 0; rare && i < count; i++)
        if (isnan(to[i]))
            to[i] = powf(as[i], bs[i]);
}

/* The device's float functions. The fast ones are exact here, so their error shows only on a GPU.
 */
#pragma once

#include "shim/collectives.h"

/* Leaves out libstdc++'s Bessel functions and their kin, which are three quarters of <math.h>. */
#define _GLIBCXX_BITS_SPECFUN_H

#include <limits>
#include <math.h>

namespace shim
{

/* The device's conversions saturate, and make 0 of NaN. */
template <typename T> inline T saturated(double whole)
{
    using Limits = std::numeric_limits<T>;
    if (isnan(whole))
        return 0;
    if (whole >= (double)Limits::max())
        return Limits::max();
    return whole <= (double)Limits::min() ? Limits::min() : (T)whole;
}

inline float toward_zero(double exact)
{
    float nearest = (float)exact;
    return fabs(nearest) > fabs(exact) ? nextafterf(nearest, 0) : nearest;
}

} // namespace shim

#define SHIM_FUNCTION(Result, declarator, formula) \
    inline Result declarator                       \
    {                                              \
        return formula;                            \
    }
#define SHIM_CONVERSIONS(name, From, To)                                \
    SHIM_FUNCTION(To, name##_rn(From a), shim::saturated<To>(rint(a)))  \
    SHIM_FUNCTION(To, name##_rz(From a), shim::saturated<To>(trunc(a))) \
    SHIM_FUNCTION(To, name##_rd(From a), shim::saturated<To>(floor(a))) \
    SHIM_FUNCTION(To, name##_ru(From a), shim::saturated<To>(ceil(a)))

SHIM_CONVERSIONS(__float2int, float, int)
SHIM_CONVERSIONS(__float2uint, float, unsigned)
SHIM_CONVERSIONS(__float2ll, float, long long)
SHIM_CONVERSIONS(__double2int, double, int)
SHIM_CONVERSIONS(__double2uint, double, unsigned)
SHIM_CONVERSIONS(__double2ll, double, long long)
#undef SHIM_CONVERSIONS

SHIM_FUNCTION(float, __int2float_rn(int a), (float)a)
SHIM_FUNCTION(float, __uint2float_rn(unsigned a), (float)a)
SHIM_FUNCTION(float, __double2float_rn(double a), (float)a)

SHIM_FUNCTION(int, __float_as_int(float a), shim::bits_as<int>(a))
SHIM_FUNCTION(unsigned, __float_as_uint(float a), shim::bits_as<unsigned>(a))
SHIM_FUNCTION(float, __int_as_float(int a), shim::bits_as<float>(a))
SHIM_FUNCTION(float, __uint_as_float(unsigned a), shim::bits_as<float>(a))
SHIM_FUNCTION(long long, __double_as_longlong(double a), shim::bits_as<long long>(a))
SHIM_FUNCTION(int, __double2hiint(double a), (int)(__double_as_longlong(a) >> 32))
SHIM_FUNCTION(int, __double2loint(double a), (int)__double_as_longlong(a))
SHIM_FUNCTION(double, __longlong_as_double(long long a), shim::bits_as<double>(a))

SHIM_FUNCTION(float, __fadd_rn(float a, float b), a + b)
SHIM_FUNCTION(float, __fadd_rz(float a, float b), shim::toward_zero((double)a + b))
SHIM_FUNCTION(float, __fsub_rn(float a, float b), a - b)
SHIM_FUNCTION(float, __fmul_rn(float a, float b), (a * b))
SHIM_FUNCTION(float, __fdiv_rn(float a, float b), a / b)
SHIM_FUNCTION(float, __fdividef(float a, float b), a / b)
SHIM_FUNCTION(float, __fmaf_rn(float a, float b, float c), fmaf(a, b, c))
SHIM_FUNCTION(float, __frcp_rn(float a), 1 / a)
SHIM_FUNCTION(float, __fsqrt_rn(float a), sqrtf(a))
SHIM_FUNCTION(float, __saturatef(float a), fminf(fmaxf(a, 0), 1))
SHIM_FUNCTION(double, __dadd_rn(double a, double b), a + b)
SHIM_FUNCTION(double, __dsub_rn(double a, double b), a - b)
SHIM_FUNCTION(double, __dmul_rn(double a, double b), (a * b))

/* The C library declares these names for its own use. */
#define __expf expf
#define __logf logf
#define __log2f log2f
#define __powf powf
#define __sinf sinf
#define __cosf cosf

/* Macros too, since newer C libraries have them and older ones do not. */
#define rsqrtf(a) (1 / sqrtf(a))
#define sinpif(a) ((float)sin(M_PI * (a)))
#define cospif(a) ((float)cos(M_PI * (a)))
#define sinpi(a) sin(M_PI *(a))
#define cospi(a) cos(M_PI *(a))

inline void sincospi(double a, double *sine, double *cosine)
{
    *sine = sinpi(a);
    *cosine = cospi(a);
}

inline void sincospif(float a, float *sine, float *cosine)
{
    *sine = sinpif(a);
    *cosine = cospif(a);
}

SHIM_FUNCTION(float, min(float a, float b), fminf(a, b))
SHIM_FUNCTION(float, max(float a, float b), fmaxf(a, b))
SHIM_FUNCTION(double, min(double a, double b), fmin(a, b))
SHIM_FUNCTION(double, max(double a, double b), fmax(a, b))

/* A windowed sinc, designed as scipy.signal.firwin does, and centered so that it delays nothing. */
#include "ops/arithmetic/complex.h"
#include "ops/common/alpha.h"
#include "ops/linear/kernel.h"
#include "ops/signal/axis.h"

enum { USUAL_TAPS = 101, MOST_TAPS = 100001 };
/* A Hamming window's gain takes about 3.3 / taps cycles a sample to fall. */
#define TAPS_TIMES_BAND 4.0

typedef struct {
    double low, high;
    bool stop;
    int taps;
    FvBorder border;
    int axis, unit;
} Fir;

static const FvParam params[] = {
    FV_FREQUENCY_REAL(Fir, low, 0, 0, 0.5, "Where the band begins, in cycles a sample"),
    FV_FREQUENCY_REAL(Fir, high, 0.5, 1e-6, 0.5, "Where it ends"),
    FV_FLAG(Fir, stop, false, "Remove the band and pass the rest, as for mains hum"),
    FV_OPTIONAL_INTEGER(Fir, taps, 3, MOST_TAPS,
                        "An odd number; more make the band's edges steeper. Without it, 101, or "
                        "more where a narrow band needs them"),
    FV_BORDER(Fir, border),
    FV_AXIS(Fir),
    FV_UNIT(Fir),
};

/* Of the band itself, and of those that lie below and above it. */
static double narrowest_band(const Fir *a)
{
    double below = a->low > 0 ? a->low : 1, above = a->high < 0.5 ? 0.5 - a->high : 1;
    return fmin(a->high - a->low, fmin(below, above));
}

/* 0 where it fails. The bands of a recording are often a thousandth of its rate. */
static int count_taps(FvExec *x, const Fir *a)
{
    if (fv_given(a->taps))
        return a->taps;
    double needed = 2 * ceil(TAPS_TIMES_BAND / narrowest_band(a) / 2) + 1;
    if (needed <= MOST_TAPS)
        return (int)fmax(needed, USUAL_TAPS);
    fv_fail_parameter(x->error, FV_UNUSABLE, "taps",
                      "The band, or what it leaves on one side, is so narrow that it needs more "
                      "than %d taps. Widen it, or give taps for softer edges, or use notch.",
                      MOST_TAPS);
    return 0;
}

static bool check(const void *args, FvError *error)
{
    const Fir *a = args;
    if (fv_given(a->taps) && a->taps % 2 == 0)
        return fv_fail_parameter(error, FV_BAD_REQUEST, "taps", "taps must be odd, such as %d.",
                                 a->taps + 1);
    if (a->low >= a->high)
        return fv_fail_parameter(error, FV_BAD_REQUEST, "low",
                                 "low must be under high: the band lies between them.");
    return !a->stop || a->low > 0 || a->high < 0.5 ||
           fv_fail_parameter(error, FV_BAD_REQUEST, "stop",
                             "This would stop every frequency. Give the band with low and high.");
}

/* The middle of the first band that passes, or the end of the spectrum that it includes. */
static double reference_frequency(const Fir *a)
{
    if (a->stop)
        return a->low == 0 ? 0.5 : 0;
    return a->low == 0 ? 0 : a->high == 0.5 ? 0.5 : (a->low + a->high) / 2;
}

/* Returns the filter's gain at that frequency. */
static double design(double *weights, int taps, const Fir *a)
{
    double reference = reference_frequency(a), gain = 0;
    int reach = taps / 2;
    for (int i = -reach; i <= reach; i++) {
        double turn = 2 * FV_PI * i, hamming = 0.54 + 0.46 * cos(FV_PI * i / reach);
        double band = i ? (sin(turn * a->high) - sin(turn * a->low)) / turn : a->high - a->low;
        weights[reach + i] = (a->stop ? (i ? 0 : 0.5) - band : band) * hamming;
        gain += weights[reach + i] * cos(turn * reference);
    }
    return gain;
}

static FvImage filter_along_x(FvExec *x, FvImage in, const void *args)
{
    const Fir *a = args;
    int taps = count_taps(x, a);
    double *weights = taps ? fv_host_scratch(x, taps * sizeof *weights) : NULL;
    if (!weights)
        return in;
    double gain = design(weights, taps, a);
    if (reference_frequency(a) > 0)
        fv_describe_quantity(&x->description); /* it lies around 0 */
    FvImage out = fv_filter_target(x, in);
    fv_convolve(x, out, fv_split_alpha(x, in), (FvKernel){weights, taps, 1}, 1 / gain, a->border);
    return fv_filter_result(x, out, in);
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    return fv_along_axis(x, in, ((const Fir *)args)->axis, args, filter_along_x);
}

static FvImage run_complex(FvExec *x, FvImage in, const void *args)
{
    return fv_on_both_parts(x, in, args, run);
}

const FvOpDef fv_op_fir = {
    .name = "fir",
    .summary = "Passes or stops a band of frequencies, with a Hamming-windowed sinc FIR filter and "
               "no delay",
    FV_PARAMS(Fir, params),
    FV_EXAMPLES("fir:high=0.05", "fir:low=0.1,high=0.2,stop=true"),
    .check = check,
    .run = run,
    .run_complex = run_complex,
};

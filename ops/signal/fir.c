/* A windowed sinc, designed as scipy.signal.firwin does, and centered so that it delays nothing. */
#include "ops/common/alpha.h"
#include "ops/linear/kernel.h"
#include "ops/op.h"
#include "ops/signal/axis.h"

typedef struct {
    double low, high;
    int taps;
    FvBorder border;
    int axis;
} Fir;

static const FvParam params[] = {
    FV_REAL(Fir, low, 0, 0, 0.5, "Where the band that passes begins, in cycles a sample"),
    FV_REAL(Fir, high, 0.5, 1e-6, 0.5, "Where it ends"),
    FV_INTEGER(Fir, taps, 101, 3, 100001, "An odd number; more make the band's edges steeper"),
    FV_BORDER(Fir, border),
    FV_AXIS(Fir),
};

static bool check(const void *args, FvError *error)
{
    const Fir *a = args;
    if (a->taps % 2 == 0)
        return fv_fail_parameter(error, FV_BAD_REQUEST, "taps", "taps must be odd, such as %d.",
                                 a->taps + 1);
    return a->low < a->high ||
           fv_fail_parameter(error, FV_BAD_REQUEST, "low", "low (%g) must be under high (%g).",
                             a->low, a->high);
}

/* Returns the filter's gain in the middle of its band, or at the end that the band includes. */
static double design(double *weights, const Fir *a)
{
    double middle = a->low == 0 ? 0 : a->high == 0.5 ? 0.5 : (a->low + a->high) / 2, gain = 0;
    int reach = a->taps / 2;
    for (int i = -reach; i <= reach; i++) {
        double turn = 2 * FV_PI * i, hamming = 0.54 + 0.46 * cos(FV_PI * i / reach);
        double ideal = i ? (sin(turn * a->high) - sin(turn * a->low)) / turn : a->high - a->low;
        weights[reach + i] = ideal * hamming;
        gain += weights[reach + i] * cos(turn * middle);
    }
    return gain;
}

static FvImage filter_along_x(FvExec *x, FvImage in, const void *args)
{
    const Fir *a = args;
    double *weights = fv_host_scratch(x, a->taps * sizeof *weights);
    if (!weights)
        return in;
    double gain = design(weights, a);
    if (a->low > 0)
        fv_describe_quantity(&x->description); /* it lies around 0 */
    FvImage out = fv_filter_target(x, in);
    fv_convolve(x, out, fv_split_alpha(x, in), (FvKernel){weights, a->taps, 1}, 1 / gain,
                a->border);
    return fv_filter_result(x, out, in);
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    return fv_along_axis(x, in, ((const Fir *)args)->axis, args, filter_along_x);
}

const FvOpDef fv_op_fir = {
    .name = "fir",
    .summary = "Passes a band of frequencies, with a Hamming-windowed sinc FIR filter and no delay",
    FV_PARAMS(Fir, params),
    FV_EXAMPLES("fir:high=0.05"),
    .check = check,
    .run = run,
};

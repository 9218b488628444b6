/* Filters that pass a range of frequencies, alike in every direction. */
#include "ops/common/alpha.h"
#include "ops/common/pixel.h"
#include "ops/fourier/response.h"
#include "ops/op.h"

typedef enum { GAUSSIAN, BUTTERWORTH, IDEAL } Shape;
static const char *const shapes[] = {"gaussian", "butterworth", "ideal", NULL};

typedef struct {
    double cutoff, low, high;
    Shape shape;
    int order, unit, border;
} Pass;

#define FREQUENCY(field, preset, help) FV_FREQUENCY_REAL(Pass, field, preset, 1e-6, 1, help)
#define SHAPE                                                                                      \
    FV_CHOICE(Pass, shape, GAUSSIAN, shapes,                                                       \
              "The low-pass gain at r times the cutoff: exp(-r^2 / 2), 1 / (1 + r^(2 order)), or " \
              "1 up to r = 1")
#define ORDER FV_INTEGER(Pass, order, 2, 1, 16, "Steepness of the butterworth shape")
#define BORDER                                                                                     \
    FV_OPTIONAL_CHOICE(Pass, border, fv_border_names,                                              \
                       "What lies beyond the edges. Without it, wrap, which mixes opposite edges " \
                       "as NumPy does; but reflect for a signal with a rate")

static const FvParam params[] = {
    FREQUENCY(cutoff, 0.1, "In cycles a pixel; 0.5 is the finest detail along an axis"),
    SHAPE,
    ORDER,
    BORDER,
    FV_UNIT(Pass),
};

static const FvParam band_params[] = {
    FREQUENCY(low, 0.02, "Where the band begins, in cycles a pixel"),
    FREQUENCY(high, 0.2, "Where it ends"),
    SHAPE,
    ORDER,
    BORDER,
    FV_UNIT(Pass),
};

/* `ratio` is the square of the frequency over the cutoff. */
static FvValue shaped_gain(FvProgram *p, const Pass *a, FvValue ratio)
{
    FvValue one = fv_const(p, 1);
    if (a->shape == GAUSSIAN)
        return fv_exp(p, fv_scale(p, ratio, -0.5));
    if (a->shape == BUTTERWORTH)
        return fv_div(p, one, fv_add(p, one, fv_pow(p, ratio, fv_const(p, a->order))));
    /* A frequency at the very cutoff passes, however it was rounded. */
    return fv_greater(p, fv_const(p, 1 + 1e-6), ratio);
}

static FvValue low_gain(const FvResponse *f, const Pass *a, double cutoff)
{
    FvProgram *p = f->program;
    FvValue squared = fv_mul_add(p, f->u, f->u, fv_mul(p, f->v, f->v));
    return shaped_gain(p, a, fv_scale(p, squared, 1 / (cutoff * cutoff)));
}

/* The classical low-pass to band-pass transformation. However narrow the band, its middle has a
 * gain of 1, and its ends have that of a cutoff. */
static FvValue band_gain(const FvResponse *f, const Pass *a)
{
    FvProgram *p = f->program;
    FvValue frequency = fv_max(p, fv_hypot(p, f->u, f->v), fv_const(p, 1e-12));
    FvValue mirrored = fv_div(p, fv_const(p, a->low * a->high), frequency);
    FvValue offset = fv_scale(p, fv_sub(p, frequency, mirrored), 1 / (a->high - a->low));
    return shaped_gain(p, a, fv_mul(p, offset, offset));
}

/* The smooth shapes' kernels have died away two wavelengths out. */
static FvResponse begin(FvExec *x, FvImage src, const Pass *a, double lowest)
{
    /* A recording is no period: one that drifts would get a jump at both ends. */
    bool is_recording = src.kind == FV_SIGNAL && x->description.rate > 0;
    FvBorder usual = is_recording ? FV_BORDER_REFLECT : FV_BORDER_WRAP;
    return fv_response(x, src, 2 / lowest, fv_given(a->border) ? (FvBorder)a->border : usual);
}

static FvImage run_lowpass(FvExec *x, FvImage in, const void *args)
{
    const Pass *a = args;
    FvResponse f = begin(x, in, a, a->cutoff);
    return fv_apply_response(&f, fv_result(x, in), low_gain(&f, a, a->cutoff));
}

static FvImage run_highpass(FvExec *x, FvImage in, const void *args)
{
    const Pass *a = args;
    FvResponse f = begin(x, fv_split_alpha(x, in), a, a->cutoff);
    FvValue gain = fv_sub(f.program, fv_const(f.program, 1), low_gain(&f, a, a->cutoff));
    return fv_filter_result(x, fv_apply_response(&f, fv_filter_target(x, in), gain), in);
}

static bool check_band(const void *args, FvError *error)
{
    const Pass *a = args;
    return a->low < a->high ||
           fv_fail_parameter(error, FV_BAD_REQUEST, "low",
                             "low (%g) must be under high (%g), in cycles a sample.", a->low,
                             a->high);
}

static FvImage run_bandpass(FvExec *x, FvImage in, const void *args)
{
    const Pass *a = args;
    /* An image gets the product of two filters, as in ImageJ. For ideal ones that loses nothing. */
    bool is_product = in.kind != FV_SIGNAL || a->shape == IDEAL;
    double lowest = is_product ? a->low : fmin(a->low, (a->high - a->low) / 2);
    FvResponse f = begin(x, fv_split_alpha(x, in), a, lowest);
    FvValue above = fv_sub(f.program, fv_const(f.program, 1), low_gain(&f, a, a->low));
    FvValue gain =
        is_product ? fv_mul(f.program, above, low_gain(&f, a, a->high)) : band_gain(&f, a);
    return fv_filter_result(x, fv_apply_response(&f, fv_filter_target(x, in), gain), in);
}

const FvOpDef fv_op_lowpass = {
    .name = "lowpass",
    .summary = "Keeps the frequencies under a cutoff, with a Gaussian, Butterworth or ideal filter",
    FV_PARAMS(Pass, params),
    FV_EXAMPLES("lowpass:cutoff=0.05", "lowpass:cutoff=0.1,shape=butterworth,border=reflect"),
    .alpha = FV_WANTS_PREMULTIPLIED,
    .run = run_lowpass,
};

const FvOpDef fv_op_highpass = {
    .name = "highpass",
    .summary = "Keeps what lowpass removes; the result lies around 0",
    FV_PARAMS(Pass, params),
    FV_EXAMPLES("highpass:cutoff=0.02"),
    .gives = FV_GIVES_QUANTITY,
    .run = run_highpass,
};

const FvOpDef fv_op_bandpass = {
    .name = "bandpass",
    .summary = "Keeps a band of frequencies. In a signal, the middle of the band passes whole. In "
               "an image, it is highpass at low and lowpass at high, which dim a narrow band",
    FV_PARAMS(Pass, band_params),
    FV_EXAMPLES("bandpass:low=0.02,high=0.1"),
    .gives = FV_GIVES_QUANTITY,
    .check = check_band,
    .run = run_bandpass,
};

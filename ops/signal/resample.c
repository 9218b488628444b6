#include "ops/fourier/response.h"
#include "ops/op.h"
#include "ops/signal/axis.h"

typedef struct {
    int length, axis;
    double new_rate;
} Resample;

static const FvParam params[] = {
    FV_OPTIONAL_INTEGER(Resample, length, 1, FV_MAX_SIDE,
                        "How many samples the result has along the axis"),
    FV_OPTIONAL_REAL(Resample, new_rate, 1e-9, 1e15,
                     "In place of length: samples a second, for a signal that has a rate"),
    FV_AXIS(Resample),
};

static bool check(const void *args, FvError *error)
{
    const Resample *a = args;
    return fv_given(a->length) != fv_given(a->new_rate) ||
           fv_fail_parameter(error, FV_BAD_REQUEST, "length",
                             "resample needs length or new_rate, and not both, as in "
                             "resample:length=100.");
}

static int length_at_rate(FvExec *x, FvImage in, double new_rate)
{
    double rate = x->description.rate, length = rate ? round(in.width * new_rate / rate) : 0;
    if (!rate)
        fv_fail_parameter(x->error, FV_UNUSABLE, "rate",
                          "new_rate needs the present rate, which this file does not give. Add it "
                          "to the query, as in ?rate=48000.");
    else if (length < 1 || length > FV_MAX_SIDE)
        fv_fail_parameter(x->error, FV_UNUSABLE, "new_rate",
                          "At that rate the signal has %.0f samples, and it can have 1 to %d.",
                          length, FV_MAX_SIDE);
    return fv_failed(x->error) ? 1 : (int)length;
}

/* Only the frequencies from 0 up are kept, and each counts twice: for itself and for its negative.
 * Frequency 0 has none, nor has the last one of an input of even length. */
static FvImage one_sided_gains(FvExec *x, FvImage out, int input_length)
{
    FvProgram *p = fv_program(x);
    FvValue column = fv_column(p), once = fv_const(p, (double)out.width / input_length);
    FvValue paired = fv_mul(p, column, fv_sub(p, column, fv_const(p, input_length / 2.0)));
    FvValue gain = fv_select(p, paired, fv_scale(p, once, 2), once);
    return fv_map_value(p, fv_floats(x, fv_channel(out, 0)), gain);
}

static FvImage resample_along_x(FvExec *x, FvImage in, const void *args)
{
    const Resample *a = args;
    int length = fv_given(a->length) ? a->length : length_at_rate(x, in, a->new_rate);
    FvImage out = fv_result(x, fv_resized(in, length, in.height));
    FvImage kept = fv_window(fv_spectrum(x, in), 0, 0, FV_MIN(in.width, length) / 2 + 1, in.height);
    FvImage spectrum = fv_extend(x, fv_new(x, fv_retyped(out, FV_C64)), kept, 0, 0, FV_BORDER_ZERO);
    fv_describe_resampling(&x->description, (double)length / in.width, 1);
    if (fv_given(a->new_rate)) /* whatever the length's rounding made of it */
        x->description.rate = a->new_rate;
    return fv_filter_and_invert(x, out, spectrum, one_sided_gains(x, out, in.width));
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    return fv_along_axis(x, in, ((const Resample *)args)->axis, args, resample_along_x);
}

const FvOpDef fv_op_resample = {
    .name = "resample",
    .summary = "Changes the length through the Fourier transform, which takes the samples "
               "as one period; resize does not",
    FV_PARAMS(Resample, params),
    FV_EXAMPLES("resample:length=100"),
    .alpha = FV_WANTS_PREMULTIPLIED,
    .check = check,
    .run = run,
};

/* The complex kernel is a row times a column, so its parts take four separable passes. */
#include "ops/common/alpha.h"
#include "ops/common/pixel.h"
#include "ops/linear/gaussian.h"
#include "ops/op.h"

typedef enum { MAGNITUDE, REAL, IMAGINARY } Part;
static const char *const parts[] = {"magnitude", "real", "imaginary", NULL};

typedef struct {
    double frequency, angle, sigma;
    Part part;
    FvBorder border;
} Gabor;

static const FvParam params[] = {
    FV_REAL(Gabor, frequency, 0.1, 0.002, 0.5, "Of the wave, in cycles a pixel"),
    FV_REAL(Gabor, angle, 0, -360, 360, "The way that the wave runs; 0 finds upright stripes"),
    FV_OPTIONAL_REAL(Gabor, sigma, 0, FV_MAX_SIGMA,
                     "Of the bell around the wave; without it, what passes one octave"),
    FV_CHOICE(Gabor, part, MAGNITUDE, parts, "Of the complex response"),
    FV_BORDER(Gabor, border),
};

typedef struct {
    FvTaps cosine, sine;
} Wave;

static Wave modulate(FvExec *x, FvTaps bell, double frequency)
{
    float *weights = fv_host_scratch(x, 2 * sizeof *weights * bell.count);
    if (!weights)
        return (Wave){bell, bell};
    for (int i = 0; i < bell.count; i++) {
        double phase = 2 * FV_PI * frequency * (bell.origin - i);
        weights[i] = (float)(bell.weights[i] * cos(phase));
        weights[bell.count + i] = (float)(bell.weights[i] * sin(phase));
    }
    return (Wave){{weights, bell.count, bell.origin},
                  {weights + bell.count, bell.count, bell.origin}};
}

/* One pass plus `sign` times another. */
static FvPixel sum_of_passes(FvProgram *p, FvImage src, const FvTaps taps[4], double sign,
                             FvBorder border)
{
    FvExec *x = fv_program_exec(p);
    FvImage first = fv_separable(x, fv_floats(x, src), src, taps[0], taps[1], border);
    FvImage second = fv_separable(x, fv_floats(x, src), src, taps[2], taps[3], border);
    FvPixel sum = fv_load(p, first);
    for (int c = 0; c < src.channels; c++)
        sum.at[c] = fv_mul_add(p, fv_sample(p, second, c), fv_const(p, sign), sum.at[c]);
    return sum;
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Gabor *a = args;
    double sigma = fv_given(a->sigma) ? a->sigma : 3 * sqrt(log(2) / 2) / (FV_PI * a->frequency);
    double radians = a->angle * FV_PI / 180;
    Wave u = modulate(x, fv_gaussian_taps(x, sigma), a->frequency * cos(radians));
    Wave v = modulate(x, fv_gaussian_taps(x, in.kind == FV_SIGNAL ? 0 : sigma),
                      -a->frequency * sin(radians));
    const FvTaps real[] = {u.cosine, v.cosine, u.sine, v.sine};
    const FvTaps imaginary[] = {u.sine, v.cosine, u.cosine, v.sine};

    FvImage src = fv_split_alpha(x, in);
    FvProgram *p = fv_program(x);
    FvPixel pixel = a->part == IMAGINARY ? sum_of_passes(p, src, imaginary, 1, a->border)
                                         : sum_of_passes(p, src, real, -1, a->border);
    pixel = fv_restore_alpha(p, pixel, in);
    if (a->part == MAGNITUDE) {
        FvPixel other = fv_restore_alpha(p, sum_of_passes(p, src, imaginary, 1, a->border), in);
        for (int c = 0; c < fv_color_count(in); c++)
            pixel.at[c] = fv_hypot(p, pixel.at[c], other.at[c]);
    }
    return fv_map(p, fv_result(x, in), pixel);
}

const FvOpDef fv_op_gabor = {
    .name = "gabor",
    .summary = "Finds texture of one frequency and direction, with a Gabor filter",
    FV_PARAMS(Gabor, params),
    FV_EXAMPLES("gray/gabor:frequency=0.2,angle=45/normalize"),
    .gives = FV_GIVES_QUANTITY,
    .run = run,
};

/* Fills holes with a thin plate, the biharmonic surface that goes on smoothly from their rims.
 * Relaxation settles only narrow holes, so the image is halved until it has none, and each size
 * begins from the result of the smaller one. */
#include "ops/common/components.h"
#include "ops/common/images.h"
#include "ops/common/nonzero.h"
#include "ops/common/pixel.h"

/* The eigenvalues that the rounds damp: from that of a slit 12 pixels wide, to the greatest. */
#define SLOWEST 0.015
#define FASTEST 64.0
enum { ROUNDS = 160, COARSE_ROUNDS = 64 };

typedef struct {
    FvImage mask;
    double level;
} Inpaint;

static const FvParam params[] = {
    FV_OPTIONAL_IMAGE(Inpaint, mask, FV_PLAIN,
                      "An image of the same size, which is white where to fill. Float data can do "
                      "without it"),
    FV_REAL(Inpaint, level, 0, 0, FV_MAX_VALUE,
            "The mask counts where its luma is above this; 0.5 suits a JPEG"),
};

/* The share of each pixel that is known, and its colors times that. */
typedef struct {
    FvImage cover, colors;
} Known;

static FvImage rescaled(FvExec *x, FvImage src, int width, int height, FvSampling sampling)
{
    return fv_resample(x, fv_floats(x, fv_resized(src, width, height)), src, sampling, sampling);
}

static FvImage halved(FvExec *x, FvImage src)
{
    return rescaled(x, src, FV_DIV_UP(src.width, 2), FV_DIV_UP(src.height, 2),
                    (FvSampling){0, 2, FV_FILTER_BOX});
}

/* Chebyshev's method, which needs no sums over the image. Overwrites `newer`. */
static FvImage relaxed(FvExec *x, FvImage newer, FvImage points, int rounds)
{
    FvImage older = fv_copy(x, fv_floats(x, newer), newer);
    double ratio = (FASTEST - SLOWEST) / (FASTEST + SLOWEST), weight = 2;
    for (int round = 0; round < rounds; round++) {
        FvBiharmonicStep step = {(float)(2 / (FASTEST + SLOWEST)), round ? (float)weight : 1};
        FvImage next = fv_biharmonic_step(x, older, newer, points, step);
        older = newer;
        newer = next;
        weight = 1 / (1 - ratio * ratio * weight / 4);
    }
    return newer;
}

/* A pixel that is known much less than a neighbor lies on a rim, and its colors are off center. */
static FvValue trust(FvProgram *p, FvImage cover)
{
    FvValue most = fv_max(p, fv_sample(p, cover, 0), fv_const(p, 1e-30));
    for (int way = -1; way <= 1; way += 2) {
        most = fv_max(p, most, fv_neighbor(p, cover, 0, way, 0, FV_BORDER_NEAREST));
        most = fv_max(p, most, fv_neighbor(p, cover, 0, 0, way, FV_BORDER_NEAREST));
    }
    return fv_div(p, fv_sample(p, cover, 0), most);
}

/* Fills dst from `guess` where too little is known, and keeps it within the range of the rest. */
static FvImage refine(FvExec *x, FvImage dst, Known known, FvImage guess, int rounds)
{
    FvProgram *p = fv_program(x);
    FvValue share = trust(p, known.cover), is_open = fv_greater(p, fv_const(p, 0.9), share);
    FvValue cover = fv_max(p, fv_sample(p, known.cover, 0), fv_const(p, 1e-30));
    FvPixel pixel = fv_load(p, known.colors);
    for (int c = 0; c < dst.channels; c++) {
        FvValue own = fv_div(p, pixel.at[c], cover);
        pixel.at[c] = fv_select(p, is_open, fv_lerp(p, fv_sample(p, guess, c), own, share), own);
    }
    FvImage start = fv_map(p, guess, pixel), range = fv_moments(x, start);
    FvImage points =
        fv_nonzero(x, fv_mask_where(p, dst, is_open), (FvImage){0}, fv_pixel_count(dst));

    p = fv_program(x);
    pixel = fv_load(p, relaxed(x, start, points, rounds));
    FvImage low = fv_moment(range, FV_MOMENT_MIN), high = fv_moment(range, FV_MOMENT_MAX);
    for (int c = 0; c < dst.channels; c++)
        pixel.at[c] =
            fv_min(p, fv_sample(p, high, c), fv_max(p, fv_sample(p, low, c), pixel.at[c]));
    return fv_map(p, dst, pixel);
}

static FvImage fill(FvExec *x, FvImage dst, Known known, int rounds)
{
    const double *cover = fv_read(x, fv_moments(x, known.cover));
    if (cover && cover[FV_MOMENT_MAX] == 0)
        fv_fail_parameter(x->error, FV_UNUSABLE, "mask",
                          "There is no pixel to fill from. The image must be finite and mask "
                          "black where it is good: invert the mask, or raise level.");
    if (fv_failed(x->error) || fv_pixel_count(dst) == 1 || (cover && cover[FV_MOMENT_MIN] > 0)) {
        FvProgram *p = fv_program(x);
        FvPixel pixel = fv_load(p, known.colors);
        for (int c = 0; c < dst.channels; c++)
            pixel.at[c] = fv_div(p, pixel.at[c], fv_sample(p, known.cover, 0));
        return fv_map(p, dst, pixel);
    }
    FvScope scope = fv_scope(x);
    Known half = {halved(x, known.cover), halved(x, known.colors)};
    FvImage coarse = fill(x, fv_floats(x, half.colors), half, COARSE_ROUNDS);
    FvImage guess =
        rescaled(x, coarse, dst.width, dst.height, (FvSampling){0, 0.5, FV_FILTER_LINEAR});
    refine(x, dst, known, fv_scope_keep(x, scope, guess), rounds);
    fv_scope_end(x, scope);
    return dst;
}

static Known known_pixels(FvExec *x, FvImage in, const Inpaint *a)
{
    FvProgram *p = fv_program(x);
    FvValue zero = fv_const(p, 0), is_bad = zero;
    if (fv_given(a->mask))
        is_bad = fv_greater(p, fv_load_luma(p, a->mask), fv_const(p, a->level));
    for (int c = 0; in.type == FV_F32 && c < in.channels; c++)
        is_bad = fv_mul_add(p, fv_sample(p, in, c), zero, is_bad); /* NaN unless it is finite */
    FvImage cover = fv_mask_where(p, in, fv_select(p, is_bad, zero, fv_const(p, 1)));

    FvPixel pixel = fv_load(p, in);
    for (int c = 0; c < in.channels; c++)
        pixel.at[c] = fv_select(p, fv_sample(p, cover, 0), pixel.at[c], zero);
    return (Known){cover, fv_map(p, fv_floats(x, in), pixel)};
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Inpaint *a = args;
    if (fv_given(a->mask))
        fv_check_size(x, in, a->mask, "mask");
    else if (in.type != FV_F32)
        fv_fail_parameter(x->error, FV_BAD_REQUEST, "mask",
                          "inpaint needs the part \"mask\", since only float data can mark its own "
                          "holes. Send it as in curl -F image=@in.png -F mask=@mask.png.");
    if (fv_failed(x->error))
        return in;
    return fill(x, fv_result(x, in), known_pixels(x, in, a), ROUNDS);
}

const FvOpDef fv_op_inpaint = {
    .name = "inpaint",
    .summary = "Fills what a mask marks, and any pixel that is not finite, by biharmonic "
               "inpainting. Suits scratches, dust and lettering; it invents no texture",
    FV_PARAMS(Inpaint, params),
    FV_EXAMPLES("inpaint:mask=image,level=0.7"),
    .alpha = FV_WANTS_PREMULTIPLIED,
    .run = run,
};

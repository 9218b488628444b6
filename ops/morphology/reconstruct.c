#include "ops/common/components.h"
#include "ops/common/images.h"
#include "ops/common/range.h"
#include "ops/common/table.h"

typedef enum { DILATION, EROSION } Method;
static const char *const methods[] = {"dilation", "erosion", NULL};

typedef struct {
    FvImage seed;
    double height;
    Method method;
    FvConnectivity connectivity;
} Reconstruct;

static const FvParam params[] = {
    FV_OPTIONAL_IMAGE(Reconstruct, seed, FV_OPERAND,
                      "What spreads, of the same size. Without it or height, the image's rim"),
    FV_OPTIONAL_REAL(Reconstruct, height, 0, FV_MAX_VALUE,
                     "In place of a seed: the image less this, which cuts so much off each peak. "
                     "In an erosion, plus this"),
    FV_CHOICE(Reconstruct, method, DILATION, methods,
              "dilation spreads what is bright under the image, and erosion what is dark over it"),
    FV_CONNECTIVITY(Reconstruct, FV_EIGHT),
};

static FvImage seed_of(FvExec *x, FvImage colors, const Reconstruct *a)
{
    if (fv_given(a->seed))
        return fv_colors(fv_premultiplied(x, a->seed));
    FvProgram *p = fv_program(x);
    FvValue shift = fv_const(p, a->method == DILATION ? -a->height : a->height);
    if (!fv_given(a->height)) {
        FvValue is_rim = fv_sample(p, fv_border_mask(x, colors), 0);
        shift = fv_select(p, is_rim, fv_const(p, 0), fv_const(p, NAN));
    }
    FvPixel pixel = fv_load(p, colors);
    for (int c = 0; c < colors.channels; c++)
        pixel.at[c] = fv_add(p, pixel.at[c], shift);
    return fv_map(p, fv_floats(x, colors), pixel);
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Reconstruct *a = args;
    if (fv_given(a->seed) && fv_given(a->height))
        fv_fail_parameter(x->error, FV_BAD_REQUEST, "height",
                          "Give either seed or height, not both.");
    fv_check_level(x, in, "height", a->height);
    if (fv_given(a->seed) && fv_check_size(x, in, a->seed, "seed"))
        fv_check_colors(x, in, a->seed, "seed");
    if (fv_failed(x->error))
        return in;

    FvImage colors = fv_colors(in), seed = seed_of(x, colors, a);
    if (seed.channels > colors.channels)
        seed = fv_luma_image(x, seed);
    FvImage result = fv_recolored_result(x, in, colors.channels);
    fv_reconstruct(x, fv_colors(result), seed, colors, a->method == DILATION,
                   a->connectivity == FV_EIGHT);
    if (in.alpha != FV_NO_ALPHA)
        result.alpha = FV_STRAIGHT;
    return result;
}

const FvOpDef fv_op_reconstruct = {
    .name = "reconstruct",
    .summary =
        "Morphological reconstruction: spreads a seed as far as the image lets it, each color on "
        "its own. It keeps the shapes that a seed touches, levels peaks (h-maxima), or fills pits",
    FV_PARAMS(Reconstruct, params),
    FV_EXAMPLES("reconstruct:height=0.2", "reconstruct:method=erosion",
                "erode:radius=3/reconstruct:seed=image,method=erosion"),
    .alpha = FV_WANTS_PREMULTIPLIED,
    .volumes = FV_IN_3D,
    .run = run,
};

/* Erosion, dilation, and the steps that are made of the two. */
#include "ops/morphology/extreme.h"
#include "ops/volume/windows.h"

static const char *const shapes[] = {"square", "disk", NULL};

static const FvParam params[] = {
    FV_INTEGER(FvElement, radius, 1, 0, FV_MAX_DISK_RADIUS, "How far the shape reaches, in pixels"),
    FV_RADIUS_Z(FvElement, FV_MAX_DISK_RADIUS),
    FV_CHOICE(FvElement, shape, FV_SQUARE, shapes,
              "A disk holds the pixels within the radius. In a volume they are a box and a ball"),
    FV_BORDER(FvElement, border),
};

typedef FvImage Morph(FvExec *x, FvImage dst, FvImage src, FvElement element);

static FvImage opening(FvExec *x, FvImage dst, FvImage src, FvElement element)
{
    return fv_dilate(x, dst, fv_erode(x, fv_exact_scratch(x, src), src, element), element);
}

static FvImage closing(FvExec *x, FvImage dst, FvImage src, FvElement element)
{
    return fv_erode(x, dst, fv_dilate(x, fv_exact_scratch(x, src), src, element), element);
}

/* `upper` less `lower`, where NULL stands for the input. It keeps the input's alpha. */
static FvImage difference(FvExec *x, FvImage in, const FvElement *a, Morph *upper, Morph *lower)
{
    FvImage colors = fv_colors(in);
    FvImage high = upper ? upper(x, fv_exact_scratch(x, colors), colors, *a) : colors;
    FvImage low = lower ? lower(x, fv_exact_scratch(x, colors), colors, *a) : colors;
    FvProgram *p = fv_program(x);
    FvPixel pixel = fv_load(p, in);
    for (int c = 0; c < colors.channels; c++)
        pixel.at[c] = fv_sub(p, fv_sample(p, high, c), fv_sample(p, low, c));
    if (in.alpha != FV_NO_ALPHA)
        pixel.shape.alpha = FV_STRAIGHT;
    return fv_map(p, fv_result(x, pixel.shape), pixel);
}

#define MORPHOLOGY(op, result, text, example)                        \
    static FvImage run_##op(FvExec *x, FvImage in, const void *args) \
    {                                                                \
        const FvElement *a = args;                                   \
        return result;                                               \
    }                                                                \
    const FvOpDef fv_op_##op = {                                     \
        .name = #op,                                                 \
        .summary = (text),                                           \
        FV_PARAMS(FvElement, params),                                \
        FV_EXAMPLES(example),                                        \
        .alpha = FV_WANTS_PREMULTIPLIED,                             \
        .volumes = FV_IN_3D,                                         \
        .run = run_##op,                                             \
    }

MORPHOLOGY(erode, fv_erode(x, fv_result(x, in), in, *a),
           "Shrinks what is bright, to the least sample under the shape", "erode:radius=2");
MORPHOLOGY(dilate, fv_dilate(x, fv_result(x, in), in, *a),
           "Grows what is bright, to the greatest sample under the shape",
           "dilate:radius=4,shape=disk");
MORPHOLOGY(open, opening(x, fv_result(x, in), in, *a),
           "Removes bright specks smaller than the shape: erode, then dilate",
           "threshold/open:radius=2");
MORPHOLOGY(close, closing(x, fv_result(x, in), in, *a),
           "Fills dark gaps smaller than the shape: dilate, then erode",
           "threshold/close:radius=2");
MORPHOLOGY(
    tophat, difference(x, in, a, NULL, opening),
    "The white top-hat transform: keeps what open removes, which levels an uneven dark background",
    "tophat:radius=12");
MORPHOLOGY(blackhat, difference(x, in, a, closing, NULL),
           "Keeps what close fills, such as ink on uneven paper", "blackhat:radius=12");
MORPHOLOGY(gradient, difference(x, in, a, fv_dilate, fv_erode),
           "Gives outlines by the morphological gradient: dilate less erode", "gradient");

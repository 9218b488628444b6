/* Steps that give colors another meaning. */
#include "ops/color/spaces.h"
#include "ops/common/pixel.h"
#include "ops/op.h"

static FvPixel three_colors(FvProgram *p, FvPixel in)
{
    int colors = fv_color_count(in.shape);
    if (colors != 1 && colors != 3)
        fv_fail(fv_program_exec(p)->error, FV_UNUSABLE,
                "This step needs a gray or a color picture, and the image has %d channels.",
                colors);
    return fv_widen_input(p, in, fv_shape(1, 1, 3, FV_F32));
}

typedef struct {
    FvSpace from, to;
} Colorspace;

static const FvParam colorspace_params[] = {
    FV_CHOICE(Colorspace, from, FV_SPACE_RGB, fv_space_names, "What the channels hold"),
    FV_CHOICE(Colorspace, to, FV_SPACE_RGB, fv_space_names,
              "rgb, hsv and xyz run to about 1, ycbcr from 16 to 240, and lab's L to 100"),
};

static FvPixel colorspace(FvProgram *p, FvPixel in, const void *args)
{
    const Colorspace *a = args;
    FvPixel pixel = three_colors(p, in);
    FvDescription *description = &fv_program_exec(p)->description;
    if (a->to == FV_SPACE_RGB && a->from != a->to) {
        description->meaning = FV_INTENSITY;
    } else if (a->from != a->to) {
        fv_describe_image(description); /* these channels have ranges of their own, not counts */
        if (a->to != FV_SPACE_HSV)
            fv_describe_quantity(description);
    }
    return a->from == a->to ? pixel : fv_from_rgb(p, fv_to_rgb(p, pixel, a->from), a->to);
}

static FvPixel linearize(FvProgram *p, FvPixel in, const void *args)
{
    (void)args;
    return fv_linearize(p, in);
}

static FvPixel srgb(FvProgram *p, FvPixel in, const void *args)
{
    (void)args;
    return fv_encode_srgb(p, in);
}

typedef struct {
    FvList values;
} Matrix;

static const FvParam matrix_params[] = {
    FV_OPTIONAL_LIST(Matrix, values, -FV_MAX_VALUE, FV_MAX_VALUE,
                     "For each new color, the weights of red, green and blue: 9 numbers, or 12 "
                     "with an offset after each three"),
};

static bool check_matrix(const void *args, FvError *error)
{
    int count = ((const Matrix *)args)->values.count;
    return count == 9 || count == 12 ||
           fv_fail_parameter(error, FV_BAD_REQUEST, "values",
                             "values must list 9 or 12 numbers, not %d, as in "
                             "values=0:0:1:0:1:0:1:0:0.",
                             count);
}

static FvPixel matrix(FvProgram *p, FvPixel in, const void *args)
{
    FvList list = ((const Matrix *)args)->values;
    FvColorMatrix weights = {0};
    int columns = list.count / 3;
    for (int i = 0; i < list.count; i++)
        weights.rows[i / columns][i % columns] = list.values[i];
    return fv_apply_matrix(p, three_colors(p, in), &weights);
}

const FvOpDef fv_op_colorspace = {
    .name = "colorspace",
    .summary = "Converts between color spaces",
    FV_PARAMS(Colorspace, colorspace_params),
    FV_EXAMPLES("colorspace:to=hsv/channel:index=1",
                "colorspace:to=lab/multiply:value=1:1.4:1.4/colorspace:from=lab"),
    .recolors = true,
    .scale = FV_WANTS_UNIT,
    .pointwise = colorspace,
};

const FvOpDef fv_op_linearize = {
    .name = "linearize",
    .summary = "Undoes the sRGB curve, so that later steps mix light as it mixes in nature",
    FV_EXAMPLES("linearize/gaussian:sigma=4/srgb"),
    .recolors = true,
    .scale = FV_WANTS_UNIT,
    .pointwise = linearize,
};

const FvOpDef fv_op_srgb = {
    .name = "srgb",
    .summary = "Applies the sRGB curve to linear light",
    FV_EXAMPLES("linearize/resize:scale=0.5/srgb"),
    .recolors = true,
    .scale = FV_WANTS_UNIT,
    .pointwise = srgb,
};

const FvOpDef fv_op_matrix = {
    .name = "matrix",
    .summary = "Mixes the three colors",
    FV_PARAMS(Matrix, matrix_params),
    FV_EXAMPLES("matrix:values=0.39:0.77:0.19:0.35:0.69:0.17:0.27:0.53:0.13"),
    .gives = FV_GIVES_SCALED,
    .check = check_matrix,
    .pointwise = matrix,
};

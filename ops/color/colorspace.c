/* Steps that give colors another meaning. */
#include "ops/color/spaces.h"
#include "ops/common/pixel.h"
#include "ops/op.h"

static FvPixel three_colors(FvProgram *p, FvPixel in)
{
    int colors = fv_color_count(in.shape);
    if (colors != 1 && colors != 3)
        fv_fail(fv_program_exec(p)->error, FV_UNUSABLE,
                "This step needs a gray or a color image, and the image has %d channels.", colors);
    return fv_widen(p, in, fv_shape(1, 1, 3, FV_F32));
}

typedef struct {
    FvSpace from, to;
} Colorspace;

static const FvParam colorspace_params[] = {
    FV_CHOICE(Colorspace, from, FV_SPACE_RGB, fv_space_names, "What the channels hold"),
    FV_CHOICE(Colorspace, to, FV_SPACE_RGB, fv_space_names,
              "rgb, hsv and xyz run to about 1, ycbcr from 16 to 240, and lab's L to 100"),
};

/* For a step that turns the input into light: its model, with the pixel ready for it. */
static const FvColorModel *leave_space(FvProgram *p, FvPixel *pixel)
{
    FvExec *x = fv_program_exec(p);
    const FvColorModel *model = fv_color_model(x->description.color, x->error);
    if (x->description.color)
        x->description.linearized_from = x->description.color;
    x->description.color = NULL;
    if (!fv_color_model_is_invertible(model)) /* which takes most of a program */
        *pixel = fv_load(p, fv_map(p, fv_floats(x, pixel->shape), *pixel));
    return model;
}

/* For the step that comes back: the model of the space that was left, and else sRGB's. */
static const FvColorModel *return_to_space(FvExec *x)
{
    const FvColorSpace *space = x->description.linearized_from;
    const FvColorModel *model = fv_color_model(space, x->error);
    x->description.linearized_from = NULL;
    x->description.color = fv_color_model_is_invertible(model) ? space : NULL;
    return x->description.color ? model : NULL;
}

static bool is_colorimetric(FvSpace space)
{
    return space == FV_SPACE_LAB || space == FV_SPACE_XYZ;
}

static FvPixel colorspace(FvProgram *p, FvPixel in, const void *args)
{
    const Colorspace *a = args;
    FvExec *x = fv_program_exec(p);
    FvDescription *description = &x->description;
    FvPixel pixel = three_colors(p, in);
    if (a->from == a->to)
        return pixel;
    if (a->from != FV_SPACE_RGB && !is_colorimetric(a->from))
        fv_describe_joining(description);
    pixel = fv_to_rgb(p, pixel, is_colorimetric(a->from) ? return_to_space(x) : NULL, a->from);
    /* HSV's value is a color's own, so counts stay a quantity on the way there and back. */
    bool is_scaled = is_colorimetric(a->from) || a->from == FV_SPACE_YCBCR;
    FvMeaning meaning = description->meaning = is_scaled ? FV_INTENSITY : description->meaning;
    if (a->to == FV_SPACE_RGB)
        return pixel;

    const FvColorModel *model = is_colorimetric(a->to) ? leave_space(p, &pixel) : NULL;
    description->split_from = description->color;
    description->color = NULL;
    fv_describe_image(description); /* these channels have ranges of their own, not counts */
    description->meaning = meaning;
    if (a->to != FV_SPACE_HSV)
        fv_describe_quantity(description);
    return fv_from_rgb(p, pixel, model, a->to);
}

static FvPixel linearize(FvProgram *p, FvPixel in, const void *args)
{
    (void)args;
    const FvColorModel *model = leave_space(p, &in);
    return fv_to_light(p, in, model);
}

/* The samples are taken for linear light, whatever curve their file declares. */
static FvPixel srgb(FvProgram *p, FvPixel in, const void *args)
{
    (void)args;
    FvExec *x = fv_program_exec(p);
    const FvColorModel *declared = fv_color_model(x->description.color, x->error);
    if (declared && !declared->has_grid)
        in = fv_mix_colors(p, in, &declared->to_srgb);
    return fv_from_light(p, in, return_to_space(x));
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
    .summary = "Converts between RGB, HSV, YCbCr, CIELAB and XYZ",
    FV_PARAMS(Colorspace, colorspace_params),
    FV_EXAMPLES("colorspace:to=hsv/channel:index=1",
                "colorspace:to=lab/multiply:value=1:1.4:1.4/colorspace:from=lab"),
    .scale = FV_WANTS_UNIT,
    .pointwise = colorspace,
};

const FvOpDef fv_op_linearize = {
    .name = "linearize",
    .summary = "Gives linear sRGB, so that later steps mix light as it mixes in nature",
    FV_EXAMPLES("linearize/gaussian:sigma=4/srgb"),
    .scale = FV_WANTS_UNIT,
    .pointwise = linearize,
};

const FvOpDef fv_op_srgb = {
    .name = "srgb",
    .summary = "Applies the sRGB curve to linear light; after linearize, the curve that was undone",
    FV_EXAMPLES("linearize/resize:scale=0.5/srgb"),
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

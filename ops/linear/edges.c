/* The 3 by 3 derivative filters. They differ only in how they smooth across the derivative. */
#include "ops/common/alpha.h"
#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/op.h"

typedef enum { MAGNITUDE, ALONG_X, ALONG_Y } Direction;
static const char *const directions[] = {"magnitude", "x", "y", NULL};

typedef struct {
    Direction direction;
    FvBorder border;
} Edges;

static const FvParam params[] = {
    FV_CHOICE(Edges, direction, MAGNITUDE, directions,
              "The rise to the right (x), the rise downward (y), or their hypotenuse"),
    FV_BORDER(Edges, border),
};

typedef struct {
    FvPixel x, y;
} Gradient;

/* Smooths with the weights side, 1 - 2 side, side. */
static Gradient gradient(FvProgram *p, FvImage src, double side, FvBorder border)
{
    Gradient g = {{.shape = src}, {.shape = src}};
    FvValue middle = fv_const(p, 1 - 2 * side);
    for (int c = 0; c < src.channels; c++) {
        g.x.at[c] = fv_rise(p, src, c, 1, 0, border);
        g.y.at[c] = fv_const(p, 0);
        if (src.kind == FV_SIGNAL)
            continue;
        FvValue down = fv_rise(p, src, c, 1, 1, border), up = fv_rise(p, src, c, 1, -1, border);
        g.x.at[c] = fv_mul_add(p, g.x.at[c], middle, fv_scale(p, fv_add(p, down, up), side));
        g.y.at[c] = fv_mul_add(p, fv_rise(p, src, c, 0, 1, border), middle,
                               fv_scale(p, fv_sub(p, down, up), side));
    }
    return g;
}

static FvPixel magnitude(FvProgram *p, FvImage in, double side, FvBorder border)
{
    Gradient g = gradient(p, fv_split_alpha(fv_program_exec(p), in), side, border);
    FvPixel pixel = fv_restore_alpha(p, g.x, in), down = fv_restore_alpha(p, g.y, in);
    for (int c = 0; c < fv_color_count(in); c++)
        pixel.at[c] = fv_hypot(p, pixel.at[c], down.at[c]);
    return pixel;
}

static FvImage derivative(FvExec *x, FvImage in, const Edges *a, float side)
{
    const float rises[] = {-1, 0, 1}, weights[] = {side, 1 - 2 * side, side};
    FvTaps along = {rises, 3, 1}, across = {weights, 3, 1};
    FvTaps taps_x = a->direction == ALONG_X ? along : across;
    FvTaps taps_y = a->direction == ALONG_X ? across : along;
    if (in.kind == FV_SIGNAL) /* the weight 1, or 0 for a rise along y */
        taps_y = (FvTaps){&rises[a->direction == ALONG_X ? 2 : 1], 1, 0};
    FvImage out = fv_filter_target(x, in);
    fv_separable(x, out, fv_split_alpha(x, in), taps_x, taps_y, a->border);
    return fv_filter_result(x, out, in);
}

static FvImage find_edges(FvExec *x, FvImage in, const Edges *a, double side)
{
    if (a->direction != MAGNITUDE)
        return derivative(x, in, a, (float)side);
    FvImage out = fv_result(x, in);
    for (int c = 0; c < in.channels; c += FV_CHANNEL_GROUP) {
        FvProgram *p = fv_program(x);
        fv_map(p, fv_channel_group(out, c), magnitude(p, fv_channel_group(in, c), side, a->border));
    }
    return out;
}

static FvImage run_sobel(FvExec *x, FvImage in, const void *args)
{
    return find_edges(x, in, args, 1.0 / 4);
}

static FvImage run_scharr(FvExec *x, FvImage in, const void *args)
{
    return find_edges(x, in, args, 3.0 / 16);
}

static FvImage run_prewitt(FvExec *x, FvImage in, const void *args)
{
    return find_edges(x, in, args, 1.0 / 3);
}

const FvOpDef fv_op_sobel = {
    .name = "sobel",
    .summary = "Finds each channel's edges with Sobel's filter; a step from 0 to 1 gives 1",
    FV_PARAMS(Edges, params),
    FV_EXAMPLES("sobel", "gray/sobel:direction=x"),
    .gives = FV_GIVES_QUANTITY,
    .run = run_sobel,
};

const FvOpDef fv_op_scharr = {
    .name = "scharr",
    .summary = "Finds edges with Scharr's filter, which favors no angle",
    FV_PARAMS(Edges, params),
    FV_EXAMPLES("scharr"),
    .gives = FV_GIVES_QUANTITY,
    .run = run_scharr,
};

const FvOpDef fv_op_prewitt = {
    .name = "prewitt",
    .summary = "Finds edges with Prewitt's filter",
    FV_PARAMS(Edges, params),
    FV_EXAMPLES("prewitt"),
    .gives = FV_GIVES_QUANTITY,
    .run = run_prewitt,
};

#include "ops/signal/window.h"

#include "ops/common/pixel.h"
#include "ops/op.h"
#include "ops/signal/axis.h"

const char *const fv_window_names[] = {"hann", "hamming", "blackman", NULL};
/* For each shape, the weights of the cosines of 0, 1 and 2 cycles. */
static const double terms[][3] = {{0.5, -0.5, 0}, {0.54, -0.46, 0}, {0.42, -0.5, 0.08}};

typedef struct {
    int shape;
    bool periodic;
} Window;

static const FvParam params[] = {
    FV_CHOICE(Window, shape, 0, fv_window_names, "Which sum of cosines"),
    FV_FLAG(Window, periodic, true, "As suits fft; with false, the two ends are alike"),
};

FvValue fv_window_weight(FvProgram *p, FvValue position, int length, int shape, bool periodic)
{
    if (length == 1)
        return fv_const(p, 1);
    const double *w = terms[shape];
    FvValue wave = fv_cos(p, fv_scale(p, position, 2 * FV_PI / (periodic ? length : length - 1)));
    /* cos 2t is 2 cos^2 t - 1 */
    return fv_mul_add(p, wave, fv_affine(p, wave, 2 * w[2], w[1]), fv_const(p, w[0] - w[2]));
}

/* A volume of one pixel a plane. */
static FvImage weights_along_z(FvExec *x, int depth, const Window *a)
{
    FvProgram *p = fv_program(x);
    FvImage row = fv_map_value(p, fv_workspace(x, fv_shape(depth, 1, 1, FV_F32)),
                               fv_window_weight(p, fv_column(p), depth, a->shape, a->periodic));
    return fv_swapped_yz(fv_transposed(row));
}

static FvPixel pointwise(FvProgram *p, FvPixel pixel, const void *args)
{
    const Window *a = args;
    int width = !fv_is_volume(pixel.shape) && fv_has_columns(fv_program_exec(p), pixel.shape)
                    ? 1
                    : pixel.shape.width;
    FvValue factor =
        fv_mul(p, fv_window_weight(p, fv_column(p), width, a->shape, a->periodic),
               fv_window_weight(p, fv_row(p), pixel.shape.height, a->shape, a->periodic));
    if (fv_is_volume(pixel.shape))
        factor = fv_mul(p, factor,
                        fv_sample(p, weights_along_z(fv_program_exec(p), pixel.shape.depth, a), 0));
    for (int c = 0; c < fv_color_count(pixel.shape); c++)
        pixel.at[c] = fv_mul(p, pixel.at[c], factor);
    return pixel;
}

const FvOpDef fv_op_window = {
    .name = "window",
    .summary = "Tapers toward the ends with a Hann, Hamming or Blackman window, along all axes of "
               "an image, so that fft leaks less",
    FV_PARAMS(Window, params),
    FV_EXAMPLES("gray/window/fft", "window:shape=hamming"),
    .pointwise = pointwise,
};

#include "ops/pipeline/draw.h"

#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/fourier/response.h"

void fv_draw_labels(FvFlow *flow)
{
    /* Steps of these two sizes around a circle never come back near their last few stops. */
    const double golden = 0.618033988749895, silver = 0.414213562373095;
    /* The colors repeat after this many, which leaves a float enough bits for the fractions. */
    const double period = 4096;

    fv_flow_defer(flow);
    FvProgram *p = flow->program;
    FvValue label = flow->pixel.at[0];
    FvValue turn = fv_scale(p, fv_fraction(p, fv_scale(p, label, 1 / period)), period);
    FvValue hue = fv_scale(p, fv_fraction(p, fv_scale(p, turn, golden)), 2 * FV_PI);
    FvValue shade = fv_fraction(p, fv_scale(p, turn, silver));
    FvValue half = fv_mul_add(p, shade, fv_const(p, -0.15), fv_const(p, 0.5));
    for (int c = 0; c < 3; c++) {
        FvValue wave = fv_cos(p, fv_sub(p, hue, fv_const(p, 2 * FV_PI * c / 3)));
        flow->pixel.at[c] = fv_select(p, label, fv_mul_add(p, wave, half, half), fv_const(p, 0));
    }
    flow->pixel.shape.channels = 3;
    flow->pixel.shape.alpha = FV_NO_ALPHA;
}

static void scale_to_peak(FvFlow *flow)
{
    fv_flow_settle(flow);
    fv_flow_defer(flow);
    FvProgram *p = flow->program;
    FvImage colors = fv_colors(flow->image);
    FvPixel peaks = fv_load(p, fv_moment(fv_moments(flow->x, colors), FV_MOMENT_MAX));
    FvValue peak = fv_const(p, 1e-30);
    for (int c = 0; c < colors.channels; c++)
        peak = fv_max(p, peaks.at[c], peak);
    for (int c = 0; c < colors.channels; c++)
        flow->pixel.at[c] = fv_div(p, flow->pixel.at[c], peak);
}

static FvImage log_magnitude(FvExec *x, FvImage spectrum)
{
    FvProgram *p = fv_program(x);
    FvPixel pixel = {.shape = spectrum};
    for (int c = 0; c < spectrum.channels; c++)
        pixel.at[c] =
            fv_log(p, fv_add(p, fv_sqrt(p, fv_squared_magnitude(p, spectrum, c)), fv_const(p, 1)));
    return fv_map(p, fv_floats(x, spectrum), pixel);
}

void fv_draw_spectrum(FvFlow *flow)
{
    FvExec *x = flow->x;
    FvScope scope = fv_scope(x);
    fv_flow_advance(flow, scope, log_magnitude(x, fv_colors(flow->image)));

    scope = fv_scope(x);
    fv_flow_advance(flow, scope, fv_center_spectrum(x, fv_floats(x, flow->image), flow->image));
    scale_to_peak(flow);
}

void fv_draw_kernel(FvFlow *flow)
{
    scale_to_peak(flow);
}

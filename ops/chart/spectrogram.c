#include "ops/chart/chart.h"
#include "ops/chart/figure.h"
#include "ops/color/colormap.h"
#include "ops/common/images.h"
#include "ops/common/pixel.h"

enum { RIGHT_MARGIN = 88, BAR_GAP = 16, BAR_WIDTH = 14, SHOWN_DECIBELS = 80 };
enum { SILENCE = -370 }; /* in decibels, near the least float */

/* Shrinking averages the power, and enlarging draws straight lines. */
static FvImage decibels_at(FvExec *x, FvImage power, FvRectangle area)
{
    FvImage shape = fv_shape(area.width, area.height, 1, FV_F32), fitted = fv_workspace(x, shape);
    fv_resize_into(x, fitted, power, FV_FILTER_LINEAR);
    FvProgram *p = fv_program(x);
    FvValue level = fv_max(p, fv_sample(p, fitted, 0), fv_const(p, pow(10, SILENCE / 10.0)));
    return fv_map_value(p, fitted, fv_scale(p, fv_log(p, level), 10 / M_LN10));
}

static void draw_heatmap(FvExec *x, FvImage image, FvRectangle area, FvImage levels, FvAxis scale)
{
    FvImage window = fv_window(image, area.left, area.top, area.width, area.height);
    fv_lookup(x, fv_flipped_y(window), levels, fv_palette(x, FV_PALETTE_MAGMA),
              (FvDomain){scale.low, scale.high, true});
}

FvImage fv_chart_spectrogram(FvExec *x, FvImage power, FvChart chart)
{
    FvFrames frames = x->description.frames;
    double rate = chart.rate, unit = rate ? rate : 1;
    double start = (frames.length - frames.hop) / 2.0, bin = unit / frames.length;
    FvAxis along = {start / unit, (start + (double)power.width * frames.hop) / unit,
                    rate ? "seconds" : "sample", !rate};
    bool has_negatives = power.height > frames.length / 2 + 1;
    int lowest = has_negatives ? -(power.height / 2) : 0;
    if (has_negatives)
        power = fv_extend(x, fv_workspace(x, power), power, 0, -lowest, FV_BORDER_WRAP);
    FvAxis up = {(lowest - 0.5) * bin, (lowest + power.height - 0.5) * bin,
                 rate ? "Hz" : "cycles a sample", false};
    FvFigure figure = fv_figure(x, chart, along, up, RIGHT_MARGIN);
    FvRectangle area = figure.area;
    FvRectangle bar = {area.left + area.width + BAR_GAP, area.top, BAR_WIDTH, area.height};

    FvImage decibels = decibels_at(x, power, area);
    const double *moments = fv_read(x, fv_moments(x, decibels));
    bool is_silent = !moments || !moments[FV_MOMENT_COUNT] || moments[FV_MOMENT_MAX] < SILENCE + 1;
    double peak = is_silent ? 0 : moments[FV_MOMENT_MAX];
    double least = moments ? fmin(moments[FV_MOMENT_MIN], peak - 10) : peak;
    FvAxis scale = {fmax(least, peak - SHOWN_DECIBELS), peak, "dB", true};
    if (fv_is_live(x))
        fv_figure_colorbar(&figure, bar, scale);

    FvImage image = fv_figure_upload(x, &figure);
    FvProgram *p = fv_program(x);
    FvValue ramp = fv_affine(p, fv_row(p), (scale.high - scale.low) / (bar.height - 1), scale.low);
    draw_heatmap(x, image, area, decibels, scale);
    draw_heatmap(x, image, bar,
                 fv_map_value(p, fv_workspace(x, fv_shape(1, bar.height, 1, FV_F32)), ramp), scale);
    return image;
}

#include "tests/backend/checks.h"

#include <stdio.h>
#include <string.h>

/* Every length up to `common` in turn, and now and then one that no kernel is specialized for. */
static int swept_length(Case *c, int common)
{
    static const int long_ones[] = {48, 63, 64, 65, 101, 129, 257, 601, 1500, FV_MAX_TAPS};
    int turn = sweep(c, common + 4);
    if (is_large(c))
        return draw_int(c, 2, common / 2);
    return turn < common ? turn + 1 : DRAW_FROM(c, long_ones);
}

static int draw_origin(Case *c, int count)
{
    return one_in(c, form_of(c) == ANY_FORM ? 2 : 6) ? draw_int(c, 0, count - 1) : count / 2;
}

typedef struct {
    float weights[FV_MAX_TAPS];
    int count, origin;
} Taps;

/* A bell that sums to 1, or signed noise whose sizes do. */
static void draw_taps(Case *c, Taps *taps, int count, bool bell)
{
    taps->count = count;
    taps->origin = draw_origin(c, count);
    double sigma = count * draw_real(c, 0.12, 0.5), total = 0;
    for (int i = 0; i < count; i++) {
        double offset = (i - (count - 1) / 2.0) / sigma;
        taps->weights[i] = (float)(bell ? exp(-offset * offset / 2) : draw_real(c, -0.4, 1));
        total += fabsf(taps->weights[i]);
    }
    for (int i = 0; i < count; i++)
        taps->weights[i] = (float)(taps->weights[i] / total);
}

static void note_taps(Case *c, const char *axis, const Taps *taps)
{
    char list[160] = "";
    for (int i = 0; i < FV_MIN(taps->count, 9); i++)
        snprintf(list + strlen(list), sizeof list - strlen(list), " %.4g", taps->weights[i]);
    note(c, "along %s: %d taps, origin %d:%s%s", axis, taps->count, taps->origin, list,
         taps->count > 9 ? " ..." : "");
}

static void run_separable(Case *c, FvImage dst, FvImage src, const Taps taps[2], FvBorder border)
{
    /* The weights are the caller's again as soon as the call returns. */
    static Taps lent[2];
    memcpy(lent, taps, sizeof lent);
    CALL_FILTER(c, separable, dst, src, taps[0].count, taps[1].count,
                (FvTaps){lent[0].weights, lent[0].count, lent[0].origin},
                (FvTaps){lent[1].weights, lent[1].count, lent[1].origin}, border);
    memset(lent, 0xff, sizeof lent);
}

void check_separable(Case *c)
{
    Taps taps[2] = {0};
    bool bell = !one_in(c, 3);
    int first = draw_int(c, 0, 1), count = swept_length(c, 35);
    draw_taps(c, &taps[first], count, bell);
    if (count < 200 && !one_in(c, form_of(c) == ANY_FORM ? 2 : 5))
        taps[!first] = taps[first];
    else
        draw_taps(c, &taps[!first], one_in(c, 3) ? 1 : draw_int(c, 1, 35), bell);
    int terms = taps[0].count + taps[1].count;

    Sides sides = draw_sides(c, terms);
    draw_other_size(c, &sides, FV_MIN(taps[0].count, 40) + 3, FV_MIN(taps[1].count, 40) + 3);
    FvImage src = add_input(c, "src", sides.src, sides.src_layout);
    FvImage dst = add_output(c, "dst", sides.dst, sides.dst_layout);
    FvBorder border = draw_border(c);
    note_taps(c, "x", &taps[0]);
    note_taps(c, "y", &taps[1]);

    while (next_run(c))
        run_separable(c, dst, src, taps, border);
    expect(c, dst, sum_tolerance(terms, noise_high(src.type)));
}

void check_box(Case *c)
{
    int radii[2], first = draw_int(c, 0, 1), length = swept_length(c, 18);
    radii[first] = length <= 18 ? length - 1 : length / 2;
    radii[!first] = length < 300 && !one_in(c, 3) ? radii[first] : draw_int(c, 0, 20);
    Sides sides = draw_sides(c, 12);
    FvImage src = add_input(c, "src", sides.src, sides.src_layout);
    FvImage dst = add_output(c, "dst", sides.dst, sides.dst_layout);
    FvBorder border = draw_border(c);
    note(c, "radius x %d, y %d", radii[0], radii[1]);
    if (one_in(c, 5))
        fill_runs(c, src); /* white fills a narrow sum soonest */

    while (next_run(c))
        CALL_FILTER(c, box, dst, src, 2 * radii[0] + 1, 2 * radii[1] + 1, radii[0], radii[1],
                    border);
    /* A running sum has more roundings than its window has terms, but may not drift far. */
    expect(c, dst, sum_tolerance(2 * (radii[0] + radii[1]) + 128, noise_high(src.type)));
}

/* Scales the kernel so that the sizes of its weights sum to 1. */
static void normalize(FvImage kernel)
{
    double total = 0;
    FOR_EACH_SAMPLE(kernel, x, y, channel)
    total += fabsf(*(float *)sample_at(&kernel, x, y, channel));
    /* A broadcast sample is scaled once. */
    kernel.width = kernel.x_stride ? kernel.width : 1;
    kernel.height = kernel.y_stride ? kernel.height : 1;
    FOR_EACH_SAMPLE(kernel, x, y, channel)
    *(float *)sample_at(&kernel, x, y, channel) /= (float)total;
}

void check_correlate(Case *c)
{
    int size[2], first = draw_int(c, 0, 1), length = swept_length(c, is_large(c) ? 14 : 25);
    size[first] = length;
    bool square = length <= 101 && !one_in(c, form_of(c) == ANY_FORM ? 2 : 5);
    size[!first] = square ? length : draw_int(c, 1, length > 300 ? 3 : 12);
    Sides sides = draw_sides(c, size[0] * size[1]);
    draw_other_size(c, &sides, FV_MIN(size[0], 12) + 3, FV_MIN(size[1], 12) + 3);
    FvImage src = add_input(c, "src", sides.src, sides.src_layout);
    FvImage dst = add_output(c, "dst", sides.dst, sides.dst_layout);
    FvImage kernel = add_input(c, "kernel", fv_shape(size[0], size[1], 1, FV_F32),
                               one_in(c, 3) ? ANY_VIEW : PLANAR);
    normalize(kernel);
    int origin_x = draw_origin(c, size[0]);
    int origin_y = draw_origin(c, size[1]);
    FvBorder border = draw_border(c);
    note(c, "origin x %d, y %d", origin_x, origin_y);
    /* Term by term, NaN spreads over the kernel's extent and no further. */
    if (one_in(c, 4))
        sprinkle_non_finite(c, src, 4 * size[0] * size[1]);

    while (next_run(c))
        CALL(c, filters, correlate, on_device(c, dst), on_device(c, src), on_device(c, kernel),
             origin_x, origin_y, border);
    expect(c, dst, sum_tolerance(size[0] * size[1], noise_high(src.type)));
}

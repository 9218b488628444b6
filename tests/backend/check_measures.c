#include "tests/backend/checks.h"

static FvImage add_measured_input(Case *c)
{
    static const int rarities[] = {1, 2, 50};
    Sides sides = draw_sides(c, 4);
    FvImage src = add_input(c, "src", sides.src, sides.src_layout);
    if (one_in(c, 3))
        fill_runs(c, src);
    if (one_in(c, 2))
        sprinkle_non_finite(c, src, DRAW_FROM(c, rarities));
    return src;
}

void check_moments(Case *c)
{
    FvImage src = add_measured_input(c);
    FvImage dst = add_output(c, "dst", fv_shape(FV_MOMENTS, src.channels, 1, FV_F64), PLANAR);
    if (src.type == FV_F32 && one_in(c, 4)) {
        /* A small spread about a large mean is lost in sums of floats. */
        double mean = one_in(c, 2) ? 1000 : -1000;
        note(c, "samples within 1 of %g", mean);
        FOR_EACH_SAMPLE(src, x, y, channel)
        *(float *)sample_at(&src, x, y, channel) = (float)(mean + draw_real(c, -1, 1));
    }

    while (next_run(c)) {
        c->run->measures.moments(c->stream, on_device(c, dst), on_device(c, src));
        fv_moments(&c->dry, src);
    }
    /* The absolute part is for a flat image's deviation, the root of a rounding error. Integers
     * may be summed as such, or as the floats that they stand for. */
    expect(c, dst, (Tolerance){.absolute = 1e-6, .relative = is_integer(src.type) ? 6e-8 : 1e-10});
}

void check_min_max_loc(Case *c)
{
    Sides sides = draw_sides(c, 4);
    sides.src.channels = 1;
    FvImage src = add_input(c, "src", sides.src, sides.src_layout);
    FvImage dst =
        add_output(c, "dst", fv_shape(FV_EXTREME_COLUMNS, FV_EXTREMES, 1, FV_F64), PLANAR);
    if (one_in(c, 3))
        fill_runs(c, src);
    if (one_in(c, 3))
        sprinkle_non_finite(c, src, one_in(c, 4) ? 1 : 10);

    while (next_run(c)) {
        c->run->measures.min_max_loc(c->stream, on_device(c, dst), on_device(c, src));
        fv_min_max_loc(&c->dry, src);
    }
    expect(c, dst, (Tolerance){0});
}

void check_histogram(Case *c)
{
    static const int counts[] = {256, 1, 2, 10, 255, 1000, 4096, 12287, 20000, FV_MAX_BINS};
    int bins = counts[sweep(c, FV_COUNT(counts))];
    FvImage src = add_measured_input(c);
    FvImage dst = add_output(c, "dst", fv_shape(bins + 2, src.channels, 1, FV_F64), PLANAR);
    double low = 0, high = 1;
    if (one_in(c, 2)) {
        low = draw_real(c, -0.5, 0.6);
        high = low + draw_real(c, 0.01, 1.5);
    }
    note(c, "low %.17g, high %.17g", low, high);

    while (next_run(c)) {
        c->run->measures.histogram(c->stream, on_device(c, dst), on_device(c, src), low, high);
        fv_histogram(&c->dry, src, dst.width - 2, low, high);
    }
    expect(c, dst, (Tolerance){0});
}

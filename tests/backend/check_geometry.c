#include "tests/backend/checks.h"

void check_extend(Case *c)
{
    static const FvType copied[] = {FV_U8, FV_U16, FV_F32, FV_I32, FV_C64};
    Sides sides = draw_sides(c, 1);
    if (form_of(c) == ANY_FORM && one_in(c, 2))
        sides.src.type = sides.dst.type = DRAW_FROM(c, copied);
    int left = 0, top = 0;
    if (!is_large(c) && !one_in(c, 3)) {
        int reach = one_in(c, 8) ? 5000 : 40;
        left = draw_int(c, -reach, reach);
        top = draw_int(c, -reach, reach);
        sides.dst.width = draw_int(c, sides.src.width / 2 + 1, sides.src.width + 80);
        sides.dst.height = draw_int(c, sides.src.height / 2 + 1, sides.src.height + 40);
    }
    FvImage src = add_input(c, "src", sides.src, sides.src_layout);
    FvImage dst = add_output(c, "dst", sides.dst, sides.dst_layout);
    FvBorder border = draw_border(c);
    note(c, "left %d, top %d", left, top);
    if (src.type == dst.type)
        fill_bits(c, src);
    else if (one_in(c, 2))
        sprinkle_non_finite(c, src, 20);

    while (next_run(c))
        CALL(c, geometry, extend, on_device(c, dst), on_device(c, src), left, top, border);
    expect(c, dst,
           src.type == dst.type ? (Tolerance){.same_bits = true}
                                : copy_tolerance(src.type, dst.type));
}

static int scaled_length(Case *c, int length, double scale)
{
    double limit = is_large(c) ? 1.1 * length : FV_MAX(length, c->scale == QUICK ? 200 : 500);
    return (int)fmax(1, fmin(round(length * scale), limit));
}

static double draw_scale(Case *c)
{
    static const double round_scales[] = {1, 2, 3, 0.5, 0.25, 1.0 / 3, 0.1, 0.01, 40};
    return one_in(c, 2) ? DRAW_FROM(c, round_scales) : exp(draw_real(c, -2.5, 1.2));
}

/* Covers the whole source, or a part of it as a crop does. */
static FvSampling draw_sampling(Case *c, const char *axis, FvFilter filter, int from, int to)
{
    static const char *const names[] = {"lanczos", "cubic", "linear", "box", "point", "bell"};
    double start = 0, span = from;
    if (one_in(c, 4)) {
        span = from * draw_real(c, 0.3, 1);
        start = draw_real(c, 0, from - span);
    }
    note(c, "along %s: %s, start %.17g, step %.17g", axis, names[filter], start, span / to);
    return (FvSampling){start, span / to, filter};
}

void check_resample(Case *c)
{
    Sides sides = draw_sides(c, 16);
    FvFilter filter_x = (FvFilter)sweep(c, FV_FILTER_BELL + 1), filter_y = filter_x;
    if (one_in(c, 6))
        filter_y = (FvFilter)draw_int(c, FV_FILTER_LANCZOS, FV_FILTER_BELL);
    bool picks = filter_x == FV_FILTER_POINT && filter_y == FV_FILTER_POINT;
    bool labels = picks && form_of(c) == ANY_FORM && one_in(c, 2);
    if (labels)
        sides.src.type = sides.dst.type = FV_I32;
    double scale = draw_scale(c);
    sides.dst.width = scaled_length(c, sides.src.width, scale);
    sides.dst.height = scaled_length(c, sides.src.height, one_in(c, 2) ? scale : draw_scale(c));

    FvImage src = add_input(c, "src", sides.src, sides.src_layout);
    FvImage dst = add_output(c, "dst", sides.dst, sides.dst_layout);
    FvSampling along_x = draw_sampling(c, "x", filter_x, src.width, dst.width);
    FvSampling along_y = draw_sampling(c, "y", filter_y, src.height, dst.height);
    if (labels)
        fill_bits(c, src);

    while (next_run(c))
        CALL(c, geometry, resample, on_device(c, dst), on_device(c, src), along_x, along_y);
    /* Negative lobes make the weights' sizes add up to more than 1, and sinf differs a little. */
    int terms = fv_footprint_limit(along_x, src.width) + fv_footprint_limit(along_y, src.height);
    expect(c, dst,
           picks ? copy_tolerance(src.type, dst.type)
                 : sum_tolerance(terms, 3 * noise_high(src.type)));
}

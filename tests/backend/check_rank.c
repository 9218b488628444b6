#include "tests/backend/checks.h"

typedef struct {
    FvImage src;
    FvType dst_type;
    int radius_x, radius_y;
    FvBorder border;
} Windows;

static bool is_stored_as(float sample, FvType type, double value)
{
    if (type == FV_F32)
        return sample == value || (isnan(sample) && isnan(value));
    return fabs(fv_saturate(sample) * unit_of(type) - value) < 0.51;
}

/* A window that holds NaN may give any one of its samples. */
static bool is_from_window_with_nan(const void *context, int x, int y, int channel, double value)
{
    const Windows *w = context;
    bool has_nan = false, has_value = false;
    for (int j = -w->radius_y; j <= w->radius_y && !(has_nan && has_value); j++) {
        int row = fv_border_index(y + j, w->src.height, w->border);
        for (int i = -w->radius_x; i <= w->radius_x; i++) {
            int column = fv_border_index(x + i, w->src.width, w->border);
            bool outside = row < 0 || column < 0;
            float sample = outside ? 0 : *(float *)sample_at(&w->src, column, row, channel);
            has_nan |= isnan(sample) != 0;
            has_value |= is_stored_as(sample, w->dst_type, value);
        }
    }
    return has_nan && has_value;
}

static void draw_radii(Case *c, Windows *w)
{
    static const int radii[] = {1, 2, 3, 4, 5, 0, 1, 2, 7, 4, 6, -1};
    int radius = is_large(c) ? draw_int(c, 1, 2) : radii[sweep(c, FV_COUNT(radii))];
    if (radius < 0)
        radius = one_in(c, 3) ? FV_MAX_RANK_RADIUS : draw_int(c, 6, FV_MAX_RANK_RADIUS);
    w->radius_x = w->radius_y = radius;
    if (!is_large(c) && one_in(c, form_of(c) == ANY_FORM ? 2 : 6))
        *(one_in(c, 2) ? &w->radius_x : &w->radius_y) = draw_int(c, 0, 5);
}

void check_rank(Case *c)
{
    Windows w;
    draw_radii(c, &w);
    int area = (2 * w.radius_x + 1) * (2 * w.radius_y + 1), rank = area / 2;
    if (one_in(c, 3)) {
        int any = draw_int(c, 0, area - 1);
        int ranks[] = {0, area - 1, any, any};
        rank = DRAW_FROM(c, ranks);
    }
    Sides sides = draw_sides(c, (form_of(c) == PLAIN_BYTES ? 2 : 6) * area);
    FvImage src = w.src = add_input(c, "src", sides.src, sides.src_layout);
    FvImage dst = add_output(c, "dst", sides.dst, sides.dst_layout);
    w.dst_type = dst.type;
    w.border = draw_border(c);
    note(c, "radius x %d, y %d, rank %d of %d", w.radius_x, w.radius_y, rank, area);
    if (one_in(c, 4))
        fill_runs(c, src);

    Tolerance tolerance = copy_tolerance(src.type, dst.type);
    if (src.type == FV_F32 && one_in(c, 3)) {
        sprinkle_non_finite(c, src, one_in(c, 3) ? 3 : 2 * area);
        tolerance.allows = is_from_window_with_nan;
        tolerance.context = &w;
    }
    FvCall call = {FV_CALL_rank, dst, src, 2 * w.radius_x + 1, 2 * w.radius_y + 1, false};
    call.is_extreme = rank == 0 || rank == call.window_x * call.window_y - 1;
    while (next_run(c)) {
        c->run->filters.rank(c->stream, on_device(c, dst), on_device(c, src), w.radius_x,
                             w.radius_y, rank, w.border);
        fv_enqueue(&c->dry, 0, c->run->scratch(&call));
    }
    expect(c, dst, tolerance);
}

void check_disk_morphology(Case *c)
{
    static const int radii[] = {1, 2, 3, 7, 8, 20, 40, -1};
    int radius = is_large(c) ? draw_int(c, 0, 4) : radii[sweep(c, FV_COUNT(radii))];
    if (radius < 0)
        radius = one_in(c, 2) ? FV_MAX_DISK_RADIUS : draw_int(c, 41, FV_MAX_DISK_RADIUS);
    Sides sides = draw_sides(c, 60 + 30 * radius);
    FvImage src = add_input(c, "src", sides.src, sides.src_layout);
    FvImage dst = add_output(c, "dst", sides.dst, sides.dst_layout);
    Windows w = {src, dst.type, radius, radius, draw_border(c)};
    bool greatest = one_in(c, 2);
    note(c, "radius %d, greatest %d", radius, greatest);

    Tolerance tolerance = copy_tolerance(src.type, dst.type);
    if (src.type == FV_F32 && radius < 20 && one_in(c, 2)) {
        sprinkle_non_finite(c, src, 8 * radius * radius + 3);
        tolerance.allows = is_from_window_with_nan;
        tolerance.context = &w;
    }
    while (next_run(c))
        CALL(c, morphology, disk_morphology, on_device(c, dst), on_device(c, src), radius, greatest,
             w.border);
    expect(c, dst, tolerance);
}

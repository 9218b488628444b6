#include "tests/backend/draw.h"

#include <string.h>

enum { LONG_SIDE = 2200000 }; /* over 65,535 tiles of 32 */

/* SplitMix64. */
uint64_t draw_bits(Case *c)
{
    uint64_t bits = c->random += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

int draw_int(Case *c, int low, int high)
{
    return low + (int)((draw_bits(c) >> 32) * (uint64_t)(high - low + 1) >> 32);
}

double draw_real(Case *c, double low, double high)
{
    return low + (high - low) * (double)(int64_t)(draw_bits(c) >> 11) * 0x1p-53;
}

bool one_in(Case *c, int n)
{
    return draw_int(c, 1, n) == 1;
}

Form form_of(const Case *c)
{
    return (Form)(c->index % FORM_COUNT);
}

int sweep(const Case *c, int count)
{
    return c->index / FORM_COUNT % count;
}

bool is_large(const Case *c)
{
    return c->scale > FULL;
}

static void draw_ordinary_size(Case *c, FvImage *shape)
{
    static const struct {
        int min_width, max_width, min_height, max_height;
    } ranges[] = {
        {1, 1, 1, 1},         {1, 1, 2, 300},       {2, 1200, 1, 1},      {2, 9, 2, 9},
        {2, 40, 2, 40},       {10, 70, 10, 70},     {30, 140, 30, 70},    {260, 1100, 3, 20},
        {3, 40, 130, 400},    {126, 130, 62, 66},   {270, 420, 135, 160}, {140, 200, 270, 300},
        {390, 600, 270, 330}, {270, 420, 135, 200},
    };
    enum { FIRST_TILED = 10, QUICK_COUNT = 12 };
    int last = (c->scale == QUICK ? QUICK_COUNT : FV_COUNT(ranges)) - 1;
    bool tiled = c->scale == FULL && form_of(c) == PLAIN_BYTES && one_in(c, 2);
    int pick = draw_int(c, tiled ? FIRST_TILED : 0, last);
    shape->width = draw_int(c, ranges[pick].min_width, ranges[pick].max_width);
    shape->height = draw_int(c, ranges[pick].min_height, ranges[pick].max_height);
}

static void draw_size(Case *c, FvImage *shape, double cost)
{
    if (c->scale == FULL_HD) {
        *shape = fv_shape(1920, 1080, FV_MIN(shape->channels, 3), shape->type);
    } else if (c->scale == LONG_ROW) {
        *shape = fv_shape(LONG_SIDE, 1, 1, shape->type);
    } else if (c->scale == MANY_ROWS) {
        *shape = fv_resized(*shape, draw_int(c, 1, 4), 100000);
    } else if (c->scale == MANY_TILES) {
        *shape = fv_shape(1, LONG_SIDE, 1, shape->type);
    } else {
        draw_ordinary_size(c, shape);
        double budget = c->scale == QUICK ? 4e6 : 6e7;
        while ((double)fv_sample_count(*shape) * cost > budget && fv_pixel_count(*shape) > 1) {
            int *side = shape->width > 2 * shape->height ? &shape->width : &shape->height;
            side = *side > 1 ? side : &shape->width;
            *side = *side * 3 / 4;
        }
        static const int multiples[] = {1, 4, 16};
        int multiple = DRAW_FROM(c, multiples);
        if (form_of(c) != ANY_FORM && shape->width > multiple)
            shape->width = FV_ROUND_UP(shape->width, multiple);
    }
}

Sides draw_sides(Case *c, double cost)
{
    static const int plain_channels[] = {1, 1, 2, 3, 3, 3, 4, 4};
    static const FvType step_types[] = {FV_U8, FV_U16, FV_F32, FV_F32, FV_F32};
    static const Layout layouts[] = {PLANAR, INTERLEAVED, ANY_VIEW, ANY_VIEW, ANY_VIEW};
    Sides sides = {.src = fv_shape(1, 1, DRAW_FROM(c, plain_channels), FV_U8),
                   .src_layout = INTERLEAVED,
                   .dst_layout = INTERLEAVED};
    FvType dst_type = FV_U8;
    if (form_of(c) == PLAIN_STEP) {
        sides.src.channels = draw_int(c, 1, 4);
        sides.src.type = DRAW_FROM(c, step_types);
        dst_type = DRAW_FROM(c, step_types);
        sides.src_layout = sides.src.type == FV_F32 ? PLANAR : INTERLEAVED;
        sides.dst_layout = dst_type == FV_F32 ? PLANAR : INTERLEAVED;
    } else if (form_of(c) == ANY_FORM) {
        sides.src.channels = one_in(c, 20) && !is_large(c) ? FV_MAX_CHANNELS : draw_int(c, 1, 5);
        sides.src.type = (FvType)draw_int(c, FV_U8, FV_I32);
        dst_type = (FvType)draw_int(c, FV_U8, FV_F32);
        sides.src_layout = DRAW_FROM(c, layouts);
        sides.dst_layout = DRAW_FROM(c, layouts);
    }
    draw_size(c, &sides.src, cost);
    sides.dst = fv_retyped(sides.src, dst_type);
    return sides;
}

void draw_other_size(Case *c, Sides *sides, int reach_x, int reach_y)
{
    if (is_large(c) || !one_in(c, form_of(c) == ANY_FORM ? 2 : 6))
        return;
    int width = sides->src.width + draw_int(c, -reach_x, reach_x);
    int height = sides->src.height + draw_int(c, -reach_y, reach_y);
    sides->dst = fv_resized(sides->dst, FV_MAX(width, 1), FV_MAX(height, 1));
}

FvBorder draw_border(Case *c)
{
    static const char *const names[] = {"reflect", "nearest", "wrap", "zero"};
    FvBorder border = (FvBorder)draw_int(c, FV_BORDER_REFLECT, FV_BORDER_ZERO);
    note(c, "border %s", names[border]);
    return border;
}

double noise_low(FvType type)
{
    return type == FV_U8 || type == FV_U16 ? 0 : type == FV_I32 ? -3 : -0.25;
}

double noise_high(FvType type)
{
    return type == FV_U8 || type == FV_U16 ? 1 : type == FV_I32 ? 4 : 1.25;
}

void fill_noise(Case *c, FvImage view)
{
    if (view.type == FV_C64) {
        fill_noise(c, fv_real_part(view));
        view = fv_imaginary_part(view);
    }
    double low = noise_low(view.type), high = noise_high(view.type) * unit_of(view.type);
    double end = is_integer(view.type) ? high + 1 : high;
    FOR_EACH_SAMPLE(view, x, y, channel)
    store_value(sample_at(&view, x, y, channel), view.type, draw_real(c, low, end));
}

void fill_bits(Case *c, FvImage view)
{
    size_t size = fv_type_size(view.type);
    FOR_EACH_SAMPLE(view, x, y, channel)
    {
        uint64_t bits = draw_bits(c);
        memcpy(sample_at(&view, x, y, channel), &bits, size);
    }
}

void fill_runs(Case *c, FvImage view)
{
    static const int lengths[] = {1, 5, 200, 1 << 30};
    int length = DRAW_FROM(c, lengths), steps = draw_int(c, 1, 4);
    note(c, "runs of about %d samples, of %d values", length, steps + 1);
    double step = noise_high(view.type) * unit_of(view.type) / steps;
    double value = step * draw_int(c, 0, steps);
    FOR_EACH_SAMPLE(view, x, y, channel)
    {
        if (one_in(c, length))
            value = step * draw_int(c, 0, steps);
        store_value(sample_at(&view, x, y, channel), view.type, value);
    }
}

void sprinkle_non_finite(Case *c, FvImage view, int n)
{
    static const double values[] = {NAN, -NAN, INFINITY, -INFINITY};
    if (is_integer(view.type))
        return;
    note(c, "one sample in %d is NaN or infinite", n);
    FOR_EACH_SAMPLE(view, x, y, channel)
    if (one_in(c, n))
        store_value(sample_at(&view, x, y, channel), view.type, DRAW_FROM(c, values));
}

int draw_depth(Case *c, Sides *sides)
{
    int depth = one_in(c, 2) ? 1 : draw_int(c, 2, 7);
    note(c, "%d planes", depth);
    sides->src.height = sides->dst.height = FV_ROUND_UP(sides->src.height, depth);
    return depth;
}

FvImage as_volume(FvImage view, int depth)
{
    view.height /= depth;
    view.depth = depth;
    view.z_stride = view.height * view.y_stride;
    return view;
}

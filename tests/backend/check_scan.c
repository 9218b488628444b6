/* The primitives whose every result depends on all that comes before it. */
#include "tests/backend/checks.h"

static const FvType wide_types[] = {FV_F32, FV_F64, FV_I32};

void check_prefix_sum(Case *c)
{
    Sides sides = draw_sides(c, 30);
    if (!is_large(c) && one_in(c, 5))
        sides.src = fv_resized(sides.src, draw_int(c, 4000, 13000), draw_int(c, 1, 2));
    sides.dst = fv_retyped(sides.src, wide_types[sweep(c, FV_COUNT(wide_types))]);
    if (sides.dst.type == FV_I32 || one_in(c, 5))
        sides.src.type = sides.dst.type;
    bool in_place = sides.src.type == sides.dst.type && one_in(c, 2), down = one_in(c, 3);
    FvImage src = add_array(c, "src", sides.src, sides.src_layout, in_place ? IN_PLACE : INPUT);
    FvImage dst = in_place ? src : add_output(c, "dst", sides.dst, sides.dst_layout);
    note(c, "in place %d, down the columns %d", in_place, down);
    if (one_in(c, 4))
        sprinkle_non_finite(c, src, 500);

    while (next_run(c)) {
        FvImage to = on_device(c, dst), from = on_device(c, src);
        CALL(c, measures, prefix_sum, down ? fv_transposed(to) : to,
             down ? fv_transposed(from) : from);
    }
    expect(c, dst, (Tolerance){.absolute = 1e-11, .relative = dst.type == FV_F64 ? 1e-12 : 2e-7});
}

void check_compact(Case *c)
{
    static const int rarities[] = {2, 1, 30, 3000, 1 << 30};
    int rarity = rarities[sweep(c, FV_COUNT(rarities))];
    Sides sides = draw_sides(c, 30);
    FvImage values = add_input(c, "values", sides.src, sides.src_layout);
    sides.dst.channels = 1;
    FvImage mask = add_input(c, "mask", sides.dst, sides.dst_layout);
    FOR_EACH_SAMPLE(mask, x, y, channel)
    store_value(sample_at(&mask, x, y, channel), mask.type, one_in(c, rarity));
    int gathered = draw_int(c, 0, FV_MIN(values.channels, 3));
    int room = draw_int(c, 1, 2 * (int)(fv_pixel_count(mask) / rarity) + 2);
    FvImage shape = fv_shape(room, 1, FV_POINT_VALUES + gathered, DRAW_FROM(c, wide_types));
    FvImage dst = add_output(c, "dst", shape, one_in(c, 2) ? PLANAR : ANY_VIEW);
    FvImage count = add_output(c, "count", fv_shape(1, 1, 1, FV_F64), PLANAR);
    note(c, "one in %d is set", rarity);

    while (next_run(c))
        CALL(c, measures, compact, on_device(c, dst), on_device(c, count), on_device(c, mask),
             fv_channels(on_device(c, values), 0, gathered));
    expect(c, dst, (Tolerance){0});
    expect(c, count, (Tolerance){0});
}

void check_prominence(Case *c)
{
    FvImage drawn = draw_sides(c, 100).src;
    FvImage shape = fv_shape((int)fv_pixel_count(drawn), 1, 1, FV_F32);
    FvImage src = add_input(c, "src", shape, PLANAR), dst = add_output(c, "dst", shape, PLANAR);
    if (one_in(c, 2))
        fill_runs(c, src);
    if (one_in(c, 3))
        sprinkle_non_finite(c, src, 500);

    while (next_run(c))
        CALL(c, measures, prominence, on_device(c, dst), on_device(c, src));
    expect(c, dst, (Tolerance){0});
}

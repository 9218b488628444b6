/* The primitives that measure the shapes in a mask, or in labels. */
#include "tests/backend/checks.h"

void check_region_stats(Case *c)
{
    static const int counts[] = {1, 2, 40, 5000}, sides[] = {1, 3, 20, 1000};
    static const int rows[] = {FV_REGION_STATS, 1, FV_REGION_RIGHT, FV_REGION_STATS};
    int count = DRAW_FROM(c, counts), side = DRAW_FROM(c, sides);
    Sides drawn = draw_sides(c, 20);
    int depth = draw_depth(c, &drawn);
    drawn.src.channels = 1;
    FvImage labels = add_input(c, "labels", fv_retyped(drawn.src, FV_I32), drawn.dst_layout);
    FvImage values = add_input(c, "values", drawn.src, drawn.src_layout);
    FvImage table = fv_shape(count + 1, rows[sweep(c, FV_COUNT(rows))], 1, FV_F64);
    FvImage dst = add_output(c, "dst", table, PLANAR);
    bool has_values = !one_in(c, 4);
    note(c, "squares of side %d, values %d", side, has_values);
    if (one_in(c, 3))
        sprinkle_non_finite(c, values, 20);
    FOR_EACH_SAMPLE(labels, x, y, channel)
    {
        int square = (x / side + y / side * 31 + 1) % (count + 1);
        int label = one_in(c, 30) ? draw_int(c, -2, count + 2) : square;
        store_value(sample_at(&labels, x, y, channel), FV_I32, label);
    }

    while (next_run(c))
        CALL(c, regions, region_stats, on_device(c, dst), as_volume(on_device(c, labels), depth),
             has_values ? as_volume(on_device(c, values), depth) : (FvImage){0}, 0x1p-30);
    expect(c, dst, (Tolerance){0});
}

void check_lower_envelope(Case *c)
{
    Sides sides = draw_sides(c, 60);
    int depth = draw_depth(c, &sides), rarity = one_in(c, 2) ? 2 : 100;
    double step = draw_real(c, 0.2, 5);
    FvImage shape = fv_shape(sides.src.width, sides.src.height, 1, FV_F32);
    FvImage image = add_array(c, "image", shape, sides.dst_layout, IN_PLACE);
    FOR_EACH_SAMPLE(image, x, y, channel)
    {
        store_value(sample_at(&image, x, y, channel), FV_F32,
                    one_in(c, rarity) ? draw_real(c, 0, 400) : INFINITY);
    }
    while (next_run(c))
        CALL(c, morphology, lower_envelope, as_volume(on_device(c, image), depth), step);
    expect(c, image, (Tolerance){.relative = 1e-6});
}

void check_distance(Case *c)
{
    static const int rarities[] = {2, 30, 1000, 20000, 1 << 30};
    int rarity = rarities[sweep(c, FV_COUNT(rarities))];
    Sides sides = draw_sides(c, 60);
    sides.src.channels = sides.dst.channels = 1;
    if (!one_in(c, 8))
        sides.dst.type = FV_F32; /* integers stop at a distance of 1 */
    FvImage src = add_input(c, "src", sides.src, sides.src_layout);
    FvImage dst = add_output(c, "dst", sides.dst, sides.dst_layout);
    /* Within a ring, the nearest zero leaps from one side to the other. */
    double ring = one_in(c, 3) ? FV_MAX(src.width, src.height) / 2.0 : INFINITY;
    note(c, "one zero in %d, and beyond %g of the center", rarity, ring);
    FOR_EACH_SAMPLE(src, x, y, channel)
    {
        bool zero = one_in(c, rarity) || hypot(x - src.width / 2.0, y - src.height / 2.0) > ring;
        store_value(sample_at(&src, x, y, channel), src.type, !zero);
    }

    while (next_run(c)) {
        c->run->morphology.distance(c->stream, on_device(c, dst), on_device(c, src));
        /* Not through the wrapper, which would book a long row as a column. */
        FvCall call = {.primitive = FV_CALL_distance, .dst = dst, .src = src};
        fv_enqueue(&c->dry, 0, c->run->scratch(&call));
    }
    expect(c, dst, (Tolerance){0});
}

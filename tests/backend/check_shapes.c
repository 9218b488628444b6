/* The primitives that flood, thin and trace shapes, and those that work from a list of points. */
#include "tests/backend/checks.h"
#include "tests/backend/masks.h"

/* A winding way takes a round for each tile that it crosses, so large images get none. */
static FvImage add_ground(Case *c, Sides sides)
{
    FvImage ground = add_input(c, "ground", sides.src, sides.src_layout);
    int kind = draw_int(c, 0, is_large(c) ? 1 : 3);
    if (kind == 1)
        fill_runs(c, ground);
    else if (kind > 1)
        fill_mask(c, ground);
    if (one_in(c, 3))
        sprinkle_non_finite(c, ground, 10);
    return ground;
}

/* Leaves about one sample in so many as it is, and sets the rest to `blank`. */
static void thin_out(Case *c, FvImage view, double blank)
{
    static const int rarities[] = {3, 100, 3000};
    int rarity = DRAW_FROM(c, rarities);
    note(c, "one source in %d", rarity);
    FOR_EACH_SAMPLE(view, x, y, channel)
    {
        if (x + y > 0 && !one_in(c, rarity))
            store_value(sample_at(&view, x, y, channel), view.type, blank);
    }
}

static Sides draw_plane(Case *c, double cost)
{
    Sides sides = draw_sides(c, cost);
    sides.src.channels = sides.dst.channels = 1;
    return sides;
}

void check_reconstruct(Case *c)
{
    bool dilates = one_in(c, 2), diagonals = one_in(c, 2);
    note(c, "dilates %d, diagonals %d", dilates, diagonals);
    Sides sides = draw_plane(c, 100);
    int depth = draw_depth(c, &sides);
    FvImage bound = add_ground(c, sides);
    FvImage seed = add_input(c, "seed", sides.src, sides.dst_layout);
    FvImage dst = add_output(c, "dst", sides.dst, sides.dst_layout);
    if (!is_large(c))
        thin_out(c, seed, seed.type == FV_F32 ? NAN : !dilates * unit_of(seed.type));
    while (next_run(c))
        CALL(c, morphology, reconstruct, as_volume(on_device(c, dst), depth),
             as_volume(on_device(c, seed), depth), as_volume(on_device(c, bound), depth), dilates,
             diagonals);
    expect(c, dst, copy_tolerance(bound.type, dst.type));
}

void check_watershed(Case *c)
{
    bool diagonals = one_in(c, 2);
    note(c, "diagonals %d", diagonals);
    Sides sides = draw_plane(c, 100);
    int depth = draw_depth(c, &sides);
    FvImage ground = add_ground(c, sides), shape = fv_retyped(sides.src, FV_I32);
    FvImage markers = add_input(c, "markers", shape, sides.dst_layout);
    FvImage dst = add_output(c, "dst", shape, PLANAR);
    thin_out(c, markers, 0);
    while (next_run(c))
        CALL(c, regions, watershed, as_volume(on_device(c, dst), depth),
             as_volume(on_device(c, ground), depth), as_volume(on_device(c, markers), depth),
             diagonals);
    expect(c, dst, (Tolerance){0});
}

void check_thin(Case *c)
{
    static const int limits[] = {1, 8, 11, INT32_MAX, INT32_MAX, INT32_MAX};
    int rounds = DRAW_FROM(c, limits);
    note(c, "%d rounds", rounds);
    Sides sides = draw_plane(c, 8);
    FvImage src = add_input(c, "src", sides.src, sides.src_layout);
    FvImage dst = add_output(c, "dst", sides.dst, sides.dst_layout);
    fill_mask(c, src);
    while (next_run(c))
        CALL(c, morphology, thin, on_device(c, dst), on_device(c, src), rounds);
    expect(c, dst, (Tolerance){0});
}

void check_trace_contours(Case *c)
{
    Sides sides = draw_plane(c, 200);
    FvImage labels = add_input(c, "labels", fv_retyped(sides.src, FV_I32), sides.src_layout);
    FvImage values = add_input(c, "values", fv_retyped(sides.src, FV_F32), sides.dst_layout);
    bool diagonals = one_in(c, 2), has_values = one_in(c, 2), is_one_label = !one_in(c, 4);
    int room = one_in(c, 8) ? 40 : 4 * (int)fv_pixel_count(labels);
    note(c, "diagonals %d, values %d, room for %d", diagonals, has_values, room);
    fill_mask(c, labels);
    sprinkle_non_finite(c, values, 30);
    FOR_EACH_SAMPLE(labels, x, y, channel)
    {
        int32_t *label = sample_at(&labels, x, y, channel);
        *label = is_one_label ? *label != 0 : *label;
    }
    FvImage polygons = add_array(c, "polygons", fv_shape(room / 4, 1, FV_POLYGON_FIELDS, FV_F64),
                                 INTERLEAVED, IN_PLACE);
    FvImage points = add_array(c, "points", fv_shape(room, 1, 2, FV_F64), INTERLEAVED, IN_PLACE);
    FvImage counts = add_output(c, "counts", fv_shape(FV_CONTOUR_COUNTS, 1, 1, FV_F64), PLANAR);
    while (next_run(c)) {
        FvContours job = {on_device(c, labels), has_values ? on_device(c, values) : (FvImage){0},
                          0.4f, diagonals};
        c->run->regions.trace_contours(c->stream, on_device(c, polygons), on_device(c, points),
                                       on_device(c, counts), &job);
        fv_trace_contours(&c->dry, polygons, points, &job);
    }
    expect(c, counts, (Tolerance){0});
    expect(c, polygons, (Tolerance){0});
    expect(c, points, (Tolerance){0});
}

/* Some of the shape's pixels, in raster order; now and then none. */
static FvImage add_points(Case *c, FvImage shape)
{
    int spacing = draw_int(c, 1, 5), count = FV_DIV_UP((int)fv_pixel_count(shape), spacing);
    FvImage points = add_input(c, "points", fv_shape(count, 1, 2, FV_I32), PLANAR);
    for (int i = 0; i < count; i++) {
        *(int32_t *)sample_at(&points, i, 0, FV_POINT_X) = i * spacing % shape.width;
        *(int32_t *)sample_at(&points, i, 0, FV_POINT_Y) = i * spacing / shape.width;
    }
    return points;
}

static FvImage points_on_device(Case *c, FvImage points)
{
    return fv_window(on_device(c, points), 0, 0, c->index % 10 == 9 ? 0 : points.width, 1);
}

void check_hough(Case *c)
{
    static const int widths[] = {1, 50, 700, 20000, 70000};
    FvImage points = add_points(c, draw_plane(c, 8).src);
    int width = widths[sweep(c, FV_COUNT(widths))];
    FvImage dst = add_output(c, "dst", fv_shape(width, draw_int(c, 1, 7), 1, FV_I32), PLANAR);
    FvHoughAngles fan = {one_in(c, 3) ? 0 : draw_real(c, -4, 4), draw_real(c, -1, 1), width / 2,
                         one_in(c, 2)};
    note(c, "angles from %g by %g, shears %d", fan.first, fan.step, fan.shears);
    while (next_run(c))
        CALL(c, measures, hough, on_device(c, dst), points_on_device(c, points), fan);
    expect(c, dst, (Tolerance){0});
}

void check_ridges(Case *c)
{
    FvImage shape = draw_sides(c, 30).src;
    FvImage src = add_input(c, "src", fv_shape(shape.width, shape.height, 1, FV_F32), PLANAR);
    FvImage dst = add_output(c, "dst", fv_shape(shape.width, shape.height, 2, FV_U8), PLANAR);
    int most = 1 << draw_int(c, 0, 8), low = draw_int(c, 0, most);
    note(c, "whole numbers up to %d, whose ties no rounding breaks; low %d", most, low);
    FOR_EACH_SAMPLE(src, x, y, channel)
    {
        store_value(sample_at(&src, x, y, channel), FV_F32, draw_int(c, 0, most));
    }
    while (next_run(c))
        CALL(c, filters, ridges, on_device(c, dst), on_device(c, src), low, 2 * most);
    expect(c, dst, (Tolerance){0});
}

void check_biharmonic_step(Case *c)
{
    FvImage shape = fv_retyped(draw_sides(c, 30).src, FV_F32), points = add_points(c, shape);
    FvImage src = add_input(c, "src", shape, PLANAR);
    FvImage dst = add_array(c, "dst", shape, PLANAR, IN_PLACE);
    FvBiharmonicStep step = {1.0f / 32, (float)draw_real(c, 1, 2)};
    while (next_run(c))
        CALL(c, filters, biharmonic_step, on_device(c, dst), on_device(c, src),
             points_on_device(c, points), step);
    expect(c, dst, sum_tolerance(16, 8 * fmax(noise_high(FV_F32), -noise_low(FV_F32))));
}

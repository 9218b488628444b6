/* The primitives behind superpixels. */
#include "tests/backend/checks.h"

/* Small whole numbers keep every distance exact, and make ties common. */
static void fill_wholes(Case *c, FvImage view, int most)
{
    FOR_EACH_SAMPLE(view, x, y, channel)
    {
        store_value(sample_at(&view, x, y, channel), FV_F32, draw_int(c, 0, most));
    }
}

void check_slic_assign(Case *c)
{
    static const int sides[] = {1, 3, 10, 40};
    int side = DRAW_FROM(c, sides);
    FvImage shape = draw_sides(c, 100).src;
    shape = fv_shape(shape.width, shape.height, draw_int(c, 1, FV_MAX_SLIC_FEATURES), FV_F32);
    FvSlicGrid cells = {FV_DIV_UP(shape.width, side), FV_DIV_UP(shape.height, side), 0.25f};
    FvImage table =
        fv_shape(cells.columns * cells.rows + 1, 1, FV_POINT_VALUES + shape.channels, FV_F32);
    FvImage features = add_input(c, "features", shape, PLANAR);
    FvImage centers = add_input(c, "centers", table, PLANAR);
    FvImage dst = add_output(c, "dst", fv_shape(shape.width, shape.height, 1, FV_I32), PLANAR);
    note(c, "%d by %d cells", cells.columns, cells.rows);
    fill_wholes(c, features, side);
    fill_wholes(c, centers, side);
    for (int cell = 0; cell + 1 < centers.width; cell++) {
        int left = cell % cells.columns * side, top = cell / cells.columns * side;
        *(float *)sample_at(&centers, cell + 1, 0, FV_POINT_X) += (float)left;
        *(float *)sample_at(&centers, cell + 1, 0, FV_POINT_Y) += (float)top;
    }
    if (one_in(c, 2))
        sprinkle_non_finite(c, centers, 4);

    while (next_run(c))
        CALL(c, regions, slic_assign, on_device(c, dst), on_device(c, features),
             on_device(c, centers), cells);
    expect(c, dst, (Tolerance){0});
}

void check_enforce_connectivity(Case *c)
{
    static const int sides[] = {1, 2, 7, 1000}, areas[] = {0, 2, 9, 50, INT32_MAX};
    int side = DRAW_FROM(c, sides), least_area = areas[sweep(c, FV_COUNT(areas))];
    int rarity = draw_int(c, 1, 20);
    FvImage shape = draw_sides(c, 20).src;
    shape = fv_shape(shape.width, shape.height, 1, FV_I32);
    FvImage labels = add_input(c, "labels", shape, PLANAR),
            dst = add_output(c, "dst", shape, PLANAR);
    FvImage count = add_output(c, "count", fv_shape(1, 1, 1, FV_F64), PLANAR);
    note(c, "squares of side %d with a flaw in %d, least area %d", side, rarity, least_area);
    FOR_EACH_SAMPLE(labels, x, y, channel)
    {
        int label = one_in(c, rarity) ? draw_int(c, 0, 1) : (x / side + y / side) % 3;
        store_value(sample_at(&labels, x, y, channel), FV_I32, label);
    }

    while (next_run(c))
        CALL(c, regions, enforce_connectivity, on_device(c, dst), on_device(c, count),
             on_device(c, labels), least_area);
    expect(c, dst, (Tolerance){0});
    expect(c, count, (Tolerance){0});
}

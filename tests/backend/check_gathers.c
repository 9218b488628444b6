/* The primitives that read where the data says. */
#include "tests/backend/checks.h"

void check_lookup(Case *c)
{
    static const int widths[] = {256, 1, 2, 7, 1000, FV_MAX_BINS};
    Sides sides = draw_sides(c, 8);
    FvImage shape = fv_shape(widths[sweep(c, FV_COUNT(widths))], 1, sides.src.channels, FV_F32);
    FvImage src = add_input(c, "src", sides.src, sides.src_layout);
    FvImage table = add_input(c, "table", shape, one_in(c, 2) ? PLANAR : ANY_VIEW);
    FvImage dst = add_output(c, "dst", sides.dst, sides.dst_layout);
    FvDomain domain = {0, 1, one_in(c, 2)};
    if (one_in(c, 2)) {
        domain.low = draw_real(c, -2, 0.6);
        domain.high = domain.low + draw_real(c, 0.01, 5);
    }
    note(c, "low %.17g, high %.17g, smooth %d", domain.low, domain.high, domain.smooth);
    if (one_in(c, 3))
        sprinkle_non_finite(c, src, 20);

    while (next_run(c))
        CALL(c, pointwise, lookup, on_device(c, dst), on_device(c, src), on_device(c, table),
             domain);
    expect(c, dst, domain.smooth ? sum_tolerance(2, 3) : copy_tolerance(FV_F32, dst.type));
}

/* Any turn and stretch. With `coordinates`, which are noise, it spreads them over the source. */
static void draw_matrix(Case *c, double *matrix, FvImage src, bool coordinates)
{
    double side = FV_MAX(src.width, src.height), tilt = one_in(c, 2) ? 0.1 / side : 0;
    double reach = coordinates ? FV_MIN(side, 1000) : 1.5;
    for (int i = 0; i < 6; i++)
        matrix[i] = draw_real(c, -reach, reach);
    matrix[2] = draw_real(c, 0, src.width);
    matrix[5] = draw_real(c, 0, src.height);
    matrix[6] = draw_real(c, 0, tilt);
    matrix[7] = draw_real(c, 0, tilt);
    matrix[8] = 1;
    for (int i = 0; i < 9; i++)
        note(c, "%.9g", matrix[i]);
}

void check_warp(Case *c)
{
    static const FvFilter filters[] = {FV_FILTER_LINEAR, FV_FILTER_POINT, FV_FILTER_CUBIC};
    FvWarp warp = {.filter = filters[sweep(c, FV_COUNT(filters))], .border = draw_border(c)};
    Sides sides = draw_sides(c, 40);
    draw_other_size(c, &sides, 40, 40);
    bool has_coordinates = one_in(c, 3), of_labels = warp.filter == FV_FILTER_POINT && one_in(c, 3);
    if (of_labels)
        sides.src.type = sides.dst.type = FV_I32;
    FvImage src = add_input(c, "src", sides.src, sides.src_layout);
    FvImage fill = add_input(c, "fill", fv_shape(1, 1, src.channels, FV_F32), PLANAR);
    FvImage dst = add_output(c, "dst", sides.dst, sides.dst_layout);
    FvImage coordinates =
        add_input(c, "coordinates", fv_shape(dst.width, dst.height, 2, FV_F32), ANY_VIEW);
    sprinkle_non_finite(c, coordinates, 50);
    if (of_labels)
        fill_bits(c, src);
    note(c, "filter %d, coordinates %d", warp.filter, has_coordinates);
    draw_matrix(c, warp.matrix, src, has_coordinates);

    while (next_run(c)) {
        warp.fill = on_device(c, fill);
        warp.coordinates = has_coordinates ? on_device(c, coordinates) : (FvImage){0};
        CALL(c, geometry, warp, on_device(c, dst), on_device(c, src), &warp);
    }
    Tolerance tolerance = sum_tolerance(16, 2 * fmax(noise_high(src.type), noise_high(FV_F32)));
    expect(c, dst, warp.filter == FV_FILTER_POINT ? copy_tolerance(FV_F32, dst.type) : tolerance);
    if (of_labels)
        expect(c, dst, (Tolerance){0});
}

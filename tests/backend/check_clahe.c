/* The primitives that work on a grid of cells. */
#include "tests/backend/checks.h"

static const int bin_counts[] = {256, 2, 77, FV_MAX_CLAHE_BINS};

static FvClaheGrid draw_cells(Case *c, FvImage shape)
{
    int across = draw_int(c, 1, 9), down = draw_int(c, 1, 9);
    FvClaheGrid cells = {FV_DIV_UP(shape.width, across) + draw_int(c, 0, 1),
                         FV_DIV_UP(shape.height, down), across, down};
    note(c, "%d by %d cells of %d by %d", across, down, cells.width, cells.height);
    return cells;
}

void check_clahe_histograms(Case *c)
{
    Sides sides = draw_sides(c, 20);
    sides.src.channels = 1;
    FvImage src = add_input(c, "src", sides.src, sides.src_layout);
    FvClaheGrid cells = draw_cells(c, src);
    /* With one bin more than a power of two, no product is rounded, fused or not. */
    int bins = src.type == FV_U8 ? 256 : 1 + (1 << draw_int(c, 0, 11));
    FvImage dst =
        add_output(c, "dst", fv_shape(bins, cells.across * cells.down, 1, FV_I32), PLANAR);
    if (one_in(c, 3))
        sprinkle_non_finite(c, src, 20);

    while (next_run(c)) {
        c->run->pointwise.clahe_histograms(c->stream, on_device(c, dst), on_device(c, src), cells);
        fv_clahe_histograms(&c->dry, src, cells, dst.width);
    }
    expect(c, dst, (Tolerance){0});
}

void check_clahe_lookup(Case *c)
{
    Sides sides = draw_sides(c, 30);
    sides.src.channels = sides.dst.channels = 1;
    FvImage src = add_input(c, "src", sides.src, sides.src_layout);
    FvImage dst = add_output(c, "dst", sides.dst, sides.dst_layout);
    FvClaheGrid cells = draw_cells(c, src);
    int bins = bin_counts[sweep(c, FV_COUNT(bin_counts))];
    FvImage tables =
        add_input(c, "tables", fv_shape(bins, cells.across * cells.down, 1, FV_F32), PLANAR);
    if (one_in(c, 3))
        sprinkle_non_finite(c, src, 20);

    while (next_run(c))
        CALL(c, pointwise, clahe_lookup, on_device(c, dst), on_device(c, src), on_device(c, tables),
             cells);
    /* The tables are noise, so the rounding of a position among them shows in full. */
    expect(c, dst, sum_tolerance(8, 10 + bins / 4.0));
}

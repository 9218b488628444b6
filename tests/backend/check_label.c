#include "tests/backend/checks.h"
#include "tests/backend/masks.h"

void check_label(Case *c)
{
    bool diagonals = one_in(c, 2);
    Sides sides = draw_sides(c, 8);
    sides.src.channels = 1;
    FvImage src = add_input(c, "src", sides.src, sides.src_layout);
    FvImage dst = add_output(c, "dst", fv_retyped(sides.src, FV_I32), PLANAR);
    FvImage count = add_output(c, "count", fv_shape(1, 1, 1, FV_F64), PLANAR);
    note(c, "diagonals %d", diagonals);
    fill_mask(c, src);

    while (next_run(c))
        CALL(c, regions, label, placed(c, dst), placed(c, count), placed(c, src), diagonals);
    expect(c, dst, (Tolerance){0});
    expect(c, count, (Tolerance){0});
}

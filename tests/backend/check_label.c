#include "tests/backend/checks.h"
#include "tests/backend/masks.h"
#include "tests/backend/samples.h"

void check_label(Case *c)
{
    bool diagonals = one_in(c, 2);
    Sides sides = draw_sides(c, 8);
    int depth = draw_depth(c, &sides);
    sides.src.channels = 1;
    FvImage src = add_input(c, "src", sides.src, sides.src_layout);
    FvImage dst = add_output(c, "dst", fv_retyped(sides.src, FV_I32), PLANAR);
    FvImage count = add_output(c, "count", fv_shape(1, 1, 1, FV_F64), PLANAR);
    note(c, "diagonals %d", diagonals);
    fill_mask(c, src);
    if (src.type == FV_I32 && one_in(c, 2)) {
        note(c, "two labels that are one float");
        FOR_EACH_SAMPLE(src, x, y, channel)
        {
            int32_t *label = sample_at(&src, x, y, channel);
            *label = *label ? (1 << 30) + one_in(c, 5) : 0;
        }
    }

    while (next_run(c))
        CALL(c, regions, label, as_volume(on_device(c, dst), depth), on_device(c, count),
             as_volume(on_device(c, src), depth), diagonals);
    expect(c, dst, (Tolerance){0});
    expect(c, count, (Tolerance){0});
}

void check_marked_components(Case *c)
{
    bool diagonals = one_in(c, 2);
    Sides sides = draw_sides(c, 8);
    sides.src.channels = sides.dst.channels = 1;
    sides.src.type = sides.src.type == FV_I32 ? FV_U8 : sides.src.type;
    if (one_in(c, 2)) /* rows of whole vectors */
        sides.src.width = sides.dst.width = FV_ROUND_UP(sides.src.width, 16);
    FvImage mask = add_input(c, "mask", sides.src, sides.src_layout);
    FvImage marks = add_input(c, "marks", fv_retyped(sides.src, FV_U8), sides.src_layout);
    FvImage dst = add_output(c, "dst", sides.dst, sides.dst_layout);
    int rarity = 1 << draw_int(c, 1, 10);
    note(c, "diagonals %d, one mark in %d", diagonals, rarity);
    fill_mask(c, mask);
    FOR_EACH_SAMPLE(marks, x, y, channel)
    {
        *(uint8_t *)sample_at(&marks, x, y, channel) = one_in(c, rarity);
    }

    while (next_run(c))
        CALL(c, regions, marked_components, on_device(c, dst), on_device(c, mask),
             on_device(c, marks), diagonals);
    expect(c, dst, (Tolerance){0});
}

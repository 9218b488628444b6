#include "tests/backend/checks.h"
#include "tests/backend/programs.h"

#include <float.h>

static const char *const input_names[FV_MAP_INPUTS] = {"in0", "in1", "in2", "in3",
                                                       "in4", "in5", "in6", "in7"};

static void add_more_inputs(Case *c, FvMap *map)
{
    int count = is_large(c) ? 1 : one_in(c, 10) ? FV_MAP_INPUTS : draw_int(c, 1, 3);
    while (map->input_count < count) {
        FvImage shape = map->inputs[0];
        shape.channels = draw_int(c, 1, 3);
        shape.type = (FvType)draw_int(c, FV_U8, FV_F64);
        Layout layout = form_of(c) == ANY_FORM || one_in(c, 3) ? ANY_VIEW : PLANAR;
        map->inputs[map->input_count] = add_input(c, input_names[map->input_count], shape, layout);
        map->input_count++;
    }
}

static void fill_special_values(Case *c, FvImage view)
{
    static const float values[] = {0,  -0.0f, 1,     -1,   0.5f, -2.5f,    2,         3,
                                   -3, 30,    1e-9f, 3e9f, NAN,  INFINITY, -INFINITY, -3e9f};
    note(c, "zeros, negatives, NaN and infinities");
    FOR_EACH_SAMPLE(view, x, y, channel)
    store_value(sample_at(&view, x, y, channel), view.type, DRAW_FROM(c, values));
}

static void run_map(Case *c, FvImage dst, const FvMap *map, Tolerance tolerance)
{
    static FvMap lent; /* the caller's again as soon as the call returns */
    note_program(c, map);
    while (next_run(c)) {
        lent = *map;
        for (int i = 0; i < map->input_count; i++)
            lent.inputs[i] = on_device(c, map->inputs[i]);
        c->run->pointwise.map(c->stream, on_device(c, dst), &lent);
        lent = (FvMap){0};
        FvCall call = {.primitive = FV_CALL_map, .dst = dst, .src = dst};
        fv_enqueue(&c->dry, 0, c->run->scratch(&call));
    }
    expect(c, dst, tolerance);
}

/* Every formula at once, each into its own channel, on the values where libraries may differ. */
static void check_formulas(Case *c)
{
    FvMap map = {.input_count = 1};
    int width = draw_int(c, 30, 70);
    FvType type = one_in(c, 2) ? FV_F32 : (FvType)draw_int(c, FV_U8, FV_F64);
    map.inputs[0] = add_input(c, "in0", fv_shape(width, 40, 3, FV_F32), PLANAR);
    fill_special_values(c, map.inputs[0]);
    int channels = write_every_formula(&map, type == FV_I32);
    FvImage dst =
        add_output(c, "dst", fv_shape(width, 40, channels, type), one_in(c, 2) ? PLANAR : ANY_VIEW);
    /* A fused multiply-add keeps what cancels, and pow may be 4 units in the last place off. */
    Tolerance tolerance = {.absolute = 2 * FLT_EPSILON, .relative = 8 * FLT_EPSILON, .levels = 1};
    run_map(c, dst, &map, type == FV_I32 ? (Tolerance){0} : tolerance);
}

/* Each channel of a table, at the index that a byte gives. */
static void check_fetch(Case *c)
{
    enum { BYTE, INDEX, ENTRY, LAST = FV_MAP_REGISTERS };
    FvImage shape = fv_shape(draw_int(c, 1, 300), draw_int(c, 1, 30), 1, FV_U8);
    FvImage table = fv_shape(draw_int(c, 1, 2000), 1, draw_int(c, 1, 3), FV_F32);
    FvMap map = {.input_count = 2, .register_count = 3, .constant_count = 1};
    map.inputs[0] = add_input(c, "in0", shape, one_in(c, 2) ? PLANAR : ANY_VIEW);
    map.inputs[1] = add_input(c, "in1", table, PLANAR);
    map.constants[0] = (float)(table.width - 1);
    map.code[map.length++] = (FvInstruction){.opcode = FV_OP_LOAD, .target = BYTE};
    map.code[map.length++] = (FvInstruction){FV_OP_MUL, INDEX, BYTE, LAST, LAST, 0, 0};
    for (int channel = 0; channel < table.channels; channel++) {
        map.code[map.length++] = (FvInstruction){FV_OP_FETCH, ENTRY, 1, channel, INDEX, 0, 0};
        map.code[map.length++] = (FvInstruction){FV_OP_STORE, 0, ENTRY, channel, LAST, 0, 0};
    }
    FvImage dst = add_output(c, "dst", fv_resized(table, shape.width, shape.height),
                             one_in(c, 2) ? PLANAR : INTERLEAVED);
    run_map(c, dst, &map, (Tolerance){0});
}

void check_map(Case *c)
{
    if (!is_large(c) && c->index % 20 == 4) {
        check_fetch(c);
        return;
    }
    if (!is_large(c) && c->index % 10 == 0) {
        check_formulas(c);
        return;
    }
    static const int lengths[] = {0, 0, 2, 5, 10, 20, 60, FV_MAP_INSTRUCTIONS};
    int length = is_large(c) ? 8 : lengths[sweep(c, FV_COUNT(lengths))];
    Sides sides = draw_sides(c, 4 + 2 * length);
    if (form_of(c) == ANY_FORM) {
        sides.src.type = (FvType)draw_int(c, FV_U8, FV_F64);
        sides.dst.type = (FvType)draw_int(c, FV_U8, FV_F64);
        sides.dst.channels = one_in(c, 2) ? sides.src.channels : draw_int(c, 1, 5);
    }
    bool in_place = length > 0 && one_in(c, 6);
    FvMap map = {.input_count = 1};
    map.inputs[0] = add_array(c, "in0", sides.src, sides.src_layout, in_place ? IN_PLACE : INPUT);
    if (length > 0)
        add_more_inputs(c, &map);
    FvImage dst = in_place ? map.inputs[0] : add_output(c, "dst", sides.dst, sides.dst_layout);

    double error = write_random_program(c, &map, dst.channels, length, in_place);
    int levels = error > 0 || dst.type != FV_I32;
    run_map(c, dst, &map, (Tolerance){.absolute = error, .levels = levels});
}

static FvDeviceInfo compiling_device(const Case *c)
{
    FvDeviceInfo info = {0};
    c->repeated->device->backend->describe(c->repeated->device, &info);
    return info;
}

/* What steps mostly meet, in widths that give each alignment. */
static void check_common_map(Case *c)
{
    static const FvType types[] = {FV_U8, FV_U8, FV_U8, FV_F32, FV_F32, FV_U16, FV_I32};
    static const int lengths[] = {0, 3, 8, 20}, widths[] = {256, 140, 134, 131, 7};
    int length = DRAW_FROM(c, lengths), width = DRAW_FROM(c, widths);
    FvImage shape = fv_shape(width, draw_int(c, 12, 40), draw_int(c, 1, 4), DRAW_FROM(c, types));
    FvMap map = {.input_count = 1};
    map.inputs[0] = add_input(c, "in0", shape, one_in(c, 2) ? INTERLEAVED : PLANAR);
    shape.channels = draw_int(c, 1, 4);
    shape.type = DRAW_FROM(c, types);
    FvImage dst = add_output(c, "dst", shape, one_in(c, 2) ? INTERLEAVED : PLANAR);
    double error = write_random_program(c, &map, dst.channels, length, false);
    int levels = error > 0 || dst.type != FV_I32;
    run_map(c, dst, &map, (Tolerance){.absolute = error, .levels = levels});
    if (compiling_device(c).compiled_maps == 0)
        fv_fail(&c->failure, FV_INTERNAL, "no map was compiled; is NVRTC installed?");
}

void check_compiled_map(Case *c)
{
    uint64_t failures = compiling_device(c).uncompilable_maps;
    if (is_large(c) || c->index % 2 == 0)
        check_map(c);
    else
        check_common_map(c);
    if (compiling_device(c).uncompilable_maps > failures)
        fv_fail(&c->failure, FV_INTERNAL, "its source does not compile");
}

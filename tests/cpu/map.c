#include "tests/cpu/rig.h"

#include <float.h>

enum { FIRST_CONSTANT = FV_MAP_REGISTERS };

/* The formulas of core/map/map.h, as the C library computes them one at a time. */
static float apply(FvOpcode opcode, float a, float b, float c)
{
#define APPLY(name, formula) \
    case FV_OP_##name:       \
        return (formula);
    switch (opcode) {
        FV_MAP_FORMULAS(APPLY)
    default:
        return NAN;
    }
}

static double interpret(const void *arguments, int x, int y, int channel)
{
    const FvMap *map = arguments;
    float values[FIRST_CONSTANT + FV_MAP_CONSTANTS] = {0};
    for (int i = 0; i < map->constant_count; i++)
        values[FIRST_CONSTANT + i] = map->constants[i];
    for (const FvInstruction *op = map->code;; op++) {
        if (op->opcode == FV_OP_STORE && op->b == channel)
            return values[op->a];
        if (op->opcode == FV_OP_LOAD)
            values[op->target] =
                (float)continued_at(map->inputs[op->a], x + op->dx, y + op->dy, op->b, op->c);
        else if (op->opcode == FV_OP_X || op->opcode == FV_OP_Y)
            values[op->target] = (float)(op->opcode == FV_OP_X ? x : y);
        else if (op->opcode != FV_OP_STORE)
            values[op->target] = apply(op->opcode, values[op->a], values[op->b], values[op->c]);
    }
}

static void emit(FvMap *map, int opcode, int target, int a, int b, int c)
{
    map->code[map->length++] = (FvInstruction){opcode, target, a, b, c, 0, 0};
}

static void emit_source(FvMap *map, int target, bool pointwise)
{
    int input = random_below(map->input_count);
    if (!pointwise && random_below(4) == 0) {
        emit(map, PICK(FV_OP_X, FV_OP_Y), target, FIRST_CONSTANT, FIRST_CONSTANT, FIRST_CONSTANT);
        return;
    }
    emit(map, FV_OP_LOAD, target, input, random_below(map->inputs[input].channels), any_border());
    map->code[map->length - 1].dx = (int8_t)(pointwise ? 0 : PICK(0, 1, -1, 127, -127));
    map->code[map->length - 1].dy = (int8_t)(pointwise ? 0 : PICK(0, 1, -1, 60));
}

/* Only formulas that round the same everywhere, so that a long program has one right result. */
static void check_program(int index)
{
    enum { REGISTERS = 6 };
    FvImage shape = any_shape();
    FvMap map = {3, REGISTERS, 2, 0, .constants = {0.25f, -3}};
    map.inputs[0] = any_view(shape);
    map.inputs[1] = any_view(fv_retyped(shape, PICK(FV_F32, FV_F64)));
    map.inputs[2] = fv_broadcast(any_view(fv_shape(PICK(1, shape.width), 1, 1, FV_F32)), shape);
    for (int target = 0; target < REGISTERS; target++)
        emit_source(&map, target, index % 2);
    for (int c = 0; c < shape.channels; c++) {
        int target = 0;
        for (int i = random_below(4); i > 0; i--) {
            target = random_below(REGISTERS);
            int opcode = PICK(FV_OP_ADD, FV_OP_SUB, FV_OP_MUL, FV_OP_MIN, FV_OP_MAX, FV_OP_GREATER,
                              FV_OP_SELECT, FV_OP_ABS, FV_OP_FLOOR);
            emit(&map, opcode, target, (target + 1) % REGISTERS,
                 PICK((target + 2) % REGISTERS, FIRST_CONSTANT + 1),
                 PICK((target + 3) % REGISTERS, FIRST_CONSTANT));
        }
        emit(&map, FV_OP_STORE, 0, PICK(target, target, target, FIRST_CONSTANT), c, FIRST_CONSTANT);
    }
    FvImage dst = index % 5 ? any_output(shape) : any_view(fv_retyped(shape, FV_F64));
    RUN(pointwise.map, dst, &map);
    expect(dst, interpret, &map, 0, map.length / 4.0);
}

TEST(map_runs_random_programs)
{
    run_cases(150, check_program);
}

static float any_operand(void)
{
    static const float special[] = {0,    -0.0f, 1,        -1,        2,       -2,
                                    3,    0.5f,  FLT_MIN,  1e-42f,    FLT_MAX, 88.7f,
                                    -103, 1e9f,  INFINITY, -INFINITY, NAN};
    int kind = random_below(4);
    return kind == 0   ? special[random_below(FV_COUNT(special))]
           : kind == 1 ? (float)random_between(0, 2)
           : kind == 2 ? (float)random_between(-100, 100)
                       : (float)exp(random_between(-87, 87));
}

/* Within a few units in the last place, or of the size of what cancels. */
static void check_formula(int index)
{
    enum { COUNT = 20001 };
    FvOpcode opcode = (FvOpcode)(FV_OP_ADD + index);
    FvImage src = planar_image(fv_shape(COUNT, 1, 3, FV_F32)),
            dst = planar_image(fv_channel(src, 0));
    float *as = src.data, *bs = as + COUNT, *cs = bs + COUNT, *results = dst.data;
    for (int i = 0; i < 3 * COUNT; i++) /* the first half is tame, for the vector paths */
        as[i] =
            i % COUNT < COUNT / 2 ? (float)random_between(0, i < COUNT ? 20 : 5) : any_operand();
    FvMap map = {1, 4, 1, 0, .inputs = {src}};
    for (int c = 0; c < 3; c++)
        emit(&map, FV_OP_LOAD, c, 0, c, FV_BORDER_ZERO);
    emit(&map, opcode, 3, 0, 1, 2);
    emit(&map, FV_OP_STORE, 0, 3, 0, FIRST_CONSTANT);
    RUN(pointwise.map, dst, &map);
    for (int i = 0; i < COUNT; i++) {
        float got = results[i], wanted = apply(opcode, as[i], bs[i], cs[i]);
        double size = opcode == FV_OP_COS ? 1 : fmaxf(fabsf(wanted), FLT_MIN);
        bool fused = opcode == FV_OP_MUL_ADD &&
                     (got == fmaf(as[i], bs[i], cs[i]) || !isfinite(as[i] * bs[i]));
        CHECK(got == wanted || fused || (isnan(got) && isnan(wanted)) ||
              (isfinite(wanted) && fabs((double)got - wanted) <= 3 * FLT_EPSILON * size));
    }
}

TEST(map_formulas_agree_with_the_c_library)
{
    run_cases(FV_OP_COS - FV_OP_ADD + 1, check_formula);
}

static void check_in_place(int index)
{
    FvImage image = any_view(fv_retyped(any_shape(), FV_F32)), copy = planar_image(image);
    RUN(geometry.extend, copy, image, 0, 0, FV_BORDER_ZERO);
    FvMap map = {1, 2, 1, 0, .inputs = {image}, .constants = {(float)index}};
    for (int c = 0; c < image.channels; c++) {
        emit(&map, FV_OP_LOAD, 0, 0, c, FV_BORDER_ZERO);
        emit(&map, FV_OP_SUB, 1, FIRST_CONSTANT, 0, FIRST_CONSTANT);
        emit(&map, FV_OP_STORE, 0, random_below(2), c, FIRST_CONSTANT);
    }
    RUN(pointwise.map, image, &map);
    map.inputs[0] = copy;
    expect(image, interpret, &map, 0, 4);
}

TEST(map_works_in_place)
{
    run_cases(30, check_in_place);
}

static void check_labels(int index)
{
    static const float values[] = {2.9f, -2.9f, 1e9f, 3e9f, -3e9f, NAN};
    static const int32_t wanted[] = {2, -2, 1000000000, 0, 0, 0};
    FvMap map = {0, 0, 1, 0, .constants = {values[index]}};
    emit(&map, FV_OP_STORE, 0, FIRST_CONSTANT, 0, FIRST_CONSTANT);
    FvImage dst = any_view(fv_shape(37, 2, 1, FV_I32));
    RUN(pointwise.map, dst, &map);
    for (int x = 0; x < dst.width; x++)
        CHECK(sample_at(dst, x, 1, 0) == wanted[index]);
}

TEST(map_truncates_into_labels)
{
    run_cases(6, check_labels);
}

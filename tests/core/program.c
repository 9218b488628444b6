#include "core/map/program.h"
#include "tests/core/job.h"
#include "tests/core/unit.h"

#include <string.h>

static float samples[] = {0.5f, -2, 3};

static FvImage one_pixel(int channels)
{
    return fv_planar(fv_shape(1, 1, channels, FV_F32), samples);
}

static float apply(FvOpcode opcode, float a, float b, float c)
{
#define APPLY(name, formula)    \
    if (opcode == FV_OP_##name) \
        return formula;
    FV_MAP_FORMULAS(APPLY)
    return NAN;
}

/* Runs a map over one_pixel, and holds it to the rules of core/map/map.h. */
static void interpret(const FvMap *map, float *out)
{
    float operands[FV_MAP_REGISTERS + FV_MAP_CONSTANTS] = {0};
    memcpy(operands + FV_MAP_REGISTERS, map->constants, sizeof map->constants);
    for (const FvInstruction *in = map->code; in < map->code + map->length; in++) {
        if (in->opcode == FV_OP_STORE) {
            out[in->b] = operands[in->a];
            continue;
        }
        CHECK(in->target < map->register_count);
        if (in->opcode == FV_OP_LOAD) {
            operands[in->target] = ((const float *)map->inputs[in->a].data)[in->b];
            continue;
        }
        CHECK(in->target != in->a && in->target != in->b && in->target != in->c);
        operands[in->target] = apply(in->opcode, operands[in->a], operands[in->b], operands[in->c]);
    }
}

static float evaluate(FvProgram *p, FvValue value, FvMap *map)
{
    float result = NAN;
    CHECK(fv_program_compile(p, one_pixel(1), &value, map));
    interpret(map, &result);
    return result;
}

TEST(equal_expressions_are_computed_once_and_unused_ones_never)
{
    Job job;
    FvMap map;
    FvProgram *p = fv_program(begin_job(&job, true));
    FvPixel pixel = fv_load(p, one_pixel(3));
    fv_exp(p, pixel.at[0]);
    FvValue first = fv_sub(p, pixel.at[1], pixel.at[2]);
    FvValue second = fv_sub(p, fv_sample(p, one_pixel(3), 1), pixel.at[2]);
    CHECK(evaluate(p, fv_scale(p, fv_mul(p, first, second), 1), &map) == 25);
    CHECK(map.length == 5 && map.input_count == 1); /* two loads, -, * and a store */
    end_job(&job);
}

TEST(a_long_sum_needs_few_registers)
{
    Job job;
    FvMap map;
    FvProgram *p = fv_program(begin_job(&job, true));
    FvValue sum = fv_const(p, 0);
    for (int i = 1; i <= 80; i++) {
        FvValue term = fv_neighbor(p, one_pixel(1), 0, i, 0, FV_BORDER_WRAP);
        sum = fv_mul_add(p, term, fv_const(p, i), sum);
    }
    CHECK(evaluate(p, sum, &map) == 1620 && map.register_count <= 3);
    end_job(&job);
}

/* An expression, and what it comes to when worked out directly. */
typedef struct {
    FvValue value;
    float worked;
} Term;

static Term random_term(FvProgram *p, const Term *earlier, int count)
{
    Term a = earlier[random_below(count)], b = earlier[random_below(count)];
    Term c = earlier[random_below(count)];
    float constant = (float)random_below(4) - 1;
    switch (random_below(7)) {
    case 0:
        return (Term){fv_const(p, constant), constant};
    case 1:
        return (Term){fv_add(p, a.value, b.value), a.worked + b.worked};
    case 2:
        return (Term){fv_sub(p, a.value, b.value), a.worked - b.worked};
    case 3:
        return (Term){fv_mul(p, a.value, b.value), a.worked * b.worked};
    case 4:
        return (Term){fv_mul_add(p, a.value, b.value, c.value), a.worked * b.worked + c.worked};
    case 5:
        return (Term){fv_abs(p, a.value), fabsf(a.worked)};
    default:
        return (Term){fv_select(p, a.value, b.value, c.value), a.worked != 0 ? b.worked : c.worked};
    }
}

TEST(random_expressions_keep_their_values_when_registers_are_reused)
{
    enum { TERMS = 40, OUTPUTS = 4 };
    for (int turn = 0; turn < 2000; turn++) {
        Job job;
        FvProgram *p = fv_program(begin_job(&job, true));
        Term terms[TERMS];
        for (int i = 0; i < TERMS; i++)
            terms[i] = i < 3 ? (Term){fv_sample(p, one_pixel(3), i), samples[i]}
                             : random_term(p, terms, i);
        FvValue values[OUTPUTS];
        for (int i = 0; i < OUTPUTS; i++)
            values[i] = terms[TERMS - 1 - i].value;
        FvMap map;
        float results[OUTPUTS] = {0};
        CHECK(fv_program_compile(p, fv_shape(1, 1, OUTPUTS, FV_F32), values, &map));
        interpret(&map, results);
        for (int i = 0; i < OUTPUTS; i++)
            CHECK(results[i] == terms[TERMS - 1 - i].worked);
        end_job(&job);
    }
}

typedef enum { INSTRUCTIONS, CONSTANTS, REGISTERS, INPUTS, LIMIT_COUNT } Limit;

/* Uses one more of whatever `limit` counts. */
static FvValue grow(FvProgram *p, FvValue value, Limit limit, int turn)
{
    static float others[1000];
    switch (limit) {
    case INSTRUCTIONS:
        return fv_abs(p, value);
    case CONSTANTS:
        return fv_add(p, value, fv_const(p, turn));
    case REGISTERS:
        return fv_sub(p, fv_neighbor(p, one_pixel(1), 0, turn % 100, 0, FV_BORDER_WRAP), value);
    default:
        return fv_add(p, value, fv_sample(p, fv_planar(one_pixel(1), &others[turn]), 0));
    }
}

static bool compiles(Limit limit, int turns)
{
    Job job;
    FvMap map;
    FvProgram *p = fv_program(begin_job(&job, true));
    FvValue value = fv_column(p);
    for (int turn = 0; turn < turns; turn++)
        value = grow(p, value, limit, turn);
    bool compiled = fv_program_compile(p, one_pixel(1), &value, &map);
    CHECK(compiled != fv_failed(&job.error));
    end_job(&job);
    return compiled;
}

TEST(a_program_past_any_limit_fails_the_job)
{
    static const int limits[] = {FV_MAP_INSTRUCTIONS, FV_MAP_CONSTANTS, FV_MAP_REGISTERS,
                                 FV_MAP_INPUTS};
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++) {
        CHECK(compiles(limit, limits[limit] - 2));
        CHECK(!compiles(limit, limits[limit] + 1) && !compiles(limit, 1000));
    }
}

TEST(an_input_is_repeated_along_a_short_axis_and_must_otherwise_fit)
{
    Job job;
    FvMap map;
    FvProgram *p = fv_program(begin_job(&job, true));
    FvValue value = fv_sample(p, fv_planar(fv_shape(3, 1, 1, FV_F32), samples), 0);
    CHECK(fv_program_compile(p, fv_shape(3, 7, 1, FV_F32), &value, &map));
    CHECK(map.inputs[0].height == 7 && map.inputs[0].y_stride == 0);
    CHECK(!fv_program_compile(p, fv_shape(4, 7, 1, FV_F32), &value, &map));
    end_job(&job);
}

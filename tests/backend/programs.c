/* Random code would magnify roundings without limit, so the writer keeps the range and the error
 * of every register, and passes over an instruction whose result could not be judged. */
#include "tests/backend/programs.h"

#include "tests/backend/draw.h"

#include <float.h>

#define NAME(name, formula) #name,
static const char *const opcode_names[] = {"LOAD", "STORE", "FETCH",
                                           "X",    "Y",     FV_MAP_FORMULAS(NAME)};
#undef NAME

enum { FIRST_CONSTANT = FV_MAP_REGISTERS, LAST_OPCODE = FV_COUNT(opcode_names) - 1 };

typedef struct {
    double low, high;
    double error; /* between back ends; infinite for what cannot be judged */
} Bounds;

typedef struct {
    Case *c;
    FvMap *map;
    Bounds operands[FV_MAP_REGISTERS + FV_MAP_CONSTANTS];
    int registers; /* how many to use; map->register_count of them are set */
    int last;      /* the newest value */
    int first_free_input;
    bool neighbors;
} Writer;

static int operand_count(FvOpcode opcode)
{
    if (opcode == FV_OP_MUL_ADD || opcode == FV_OP_SELECT)
        return 3;
    return opcode < FV_OP_ABS || opcode == FV_OP_POW ? 2 : 1;
}

/* IEEE 754 fixes these results. */
static bool is_exact(FvOpcode opcode)
{
    return opcode <= FV_OP_FLOOR && opcode != FV_OP_MUL_ADD && opcode != FV_OP_DIV;
}

static double size_of(Bounds a)
{
    return fmax(fabs(a.low), fabs(a.high));
}

static Bounds product(Bounds a, Bounds b)
{
    double low = fmin(fmin(a.low * b.low, a.low * b.high), fmin(a.high * b.low, a.high * b.high));
    double high = fmax(fmax(a.low * b.low, a.low * b.high), fmax(a.high * b.low, a.high * b.high));
    return (Bounds){low, high, a.error * size_of(b) + b.error * size_of(a)};
}

static Bounds sum(Bounds a, Bounds b)
{
    return (Bounds){a.low + b.low, a.high + b.high, a.error + b.error};
}

static Bounds either(Bounds a, Bounds b)
{
    return (Bounds){fmin(a.low, b.low), fmax(a.high, b.high), fmax(a.error, b.error)};
}

static Bounds exponential(Bounds a)
{
    return (Bounds){exp(a.low), exp(a.high), a.error * exp(a.high)};
}

static Bounds logarithm(Bounds a)
{
    return (Bounds){log(a.low), log(a.high), a.error / a.low};
}

/* Before the result's own rounding. */
static Bounds propagate(FvOpcode opcode, Bounds a, Bounds b, Bounds c)
{
    const Bounds unknown = {0, 0, INFINITY};
    const double tiny = 0.01;
    switch (opcode) {
    case FV_OP_ADD:
        return sum(a, b);
    case FV_OP_SUB:
        return sum(a, (Bounds){-b.high, -b.low, b.error});
    case FV_OP_MUL:
        return product(a, b);
    case FV_OP_DIV:
        return b.low < tiny ? unknown
                            : product(a, (Bounds){1 / b.high, 1 / b.low, b.error / b.low / b.low});
    case FV_OP_MUL_ADD:
        c.error += FLT_EPSILON * size_of(a) * size_of(b);
        return sum(product(a, b), c);
    case FV_OP_MIN:
        return (Bounds){fmin(a.low, b.low), fmin(a.high, b.high), fmax(a.error, b.error)};
    case FV_OP_MAX:
        return (Bounds){fmax(a.low, b.low), fmax(a.high, b.high), fmax(a.error, b.error)};
    case FV_OP_GREATER:
        return a.error + b.error > 0 ? unknown : (Bounds){0, 1, 0};
    case FV_OP_BIT_AND: {
        double most = 2 * fmax(size_of(a), size_of(b));
        return a.error + b.error > 0 ? unknown : (Bounds){-most, most, 0};
    }
    case FV_OP_SELECT:
        return a.error > 0 ? unknown : either(b, c);
    case FV_OP_ABS:
        return (Bounds){fmax(a.low, 0), size_of(a), a.error};
    case FV_OP_FLOOR:
        return a.error > 0 ? unknown : (Bounds){floor(a.low) - 1, floor(a.high) + 1, 0};
    case FV_OP_SQRT:
        return a.low < tiny ? unknown : (Bounds){sqrt(a.low), sqrt(a.high), a.error / sqrt(a.low)};
    case FV_OP_LOG:
        return a.low < tiny ? unknown : logarithm(a);
    case FV_OP_EXP:
        return size_of(a) > 10 ? unknown : exponential(a);
    case FV_OP_POW:
        return a.low < tiny || size_of(b) > 4 ? unknown : exponential(product(logarithm(a), b));
    case FV_OP_HALF:
        return a.error > 0 ? unknown : (Bounds){0, 1, 0};
    default:
        return (Bounds){-1, 1, a.error};
    }
}

static void emit(Writer *w, FvInstruction instruction, Bounds bounds)
{
    w->map->code[w->map->length++] = instruction;
    w->operands[instruction.target] = bounds;
    w->last = instruction.target;
    w->map->register_count = FV_MAX(w->map->register_count, instruction.target + 1);
}

static uint8_t draw_target(Writer *w)
{
    int set = w->map->register_count;
    return (uint8_t)(set < w->registers ? set : draw_int(w->c, 0, set - 1));
}

static uint8_t draw_operand(Writer *w)
{
    if (w->map->register_count == 0 || one_in(w->c, 4))
        return (uint8_t)(FIRST_CONSTANT + draw_int(w->c, 0, w->map->constant_count - 1));
    return (uint8_t)draw_int(w->c, 0, w->map->register_count - 1);
}

static void write_load(Writer *w, int input, int channel)
{
    FvInstruction load = {.opcode = FV_OP_LOAD, .target = draw_target(w), .a = input, .b = channel};
    if (w->neighbors && input >= w->first_free_input && !one_in(w->c, 3)) {
        int reach = one_in(w->c, 6) ? 127 : 2;
        load.dx = (int8_t)draw_int(w->c, -reach, reach);
        load.dy = (int8_t)draw_int(w->c, -reach, reach);
        load.c = (uint8_t)draw_int(w->c, FV_BORDER_REFLECT, FV_BORDER_MIRROR);
    }
    FvType type = w->map->inputs[input].type;
    emit(w, load, (Bounds){noise_low(type), noise_high(type), 0});
}

static void write_source(Writer *w)
{
    if (w->first_free_input < w->map->input_count && !one_in(w->c, 6)) {
        int input = draw_int(w->c, w->first_free_input, w->map->input_count - 1);
        write_load(w, input, draw_int(w->c, 0, w->map->inputs[input].channels - 1));
        return;
    }
    FvOpcode opcode = one_in(w->c, 2) ? FV_OP_X : FV_OP_Y;
    FvImage size = w->map->inputs[0];
    FvInstruction position = {.opcode = opcode, .target = draw_target(w)};
    position.a = position.b = position.c = FIRST_CONSTANT;
    emit(w, position, (Bounds){0, opcode == FV_OP_X ? size.width : size.height, 0});
}

/* Uses the newest value, so that most of the code bears on the output. */
static void try_formula(Writer *w)
{
    FvOpcode opcode = (FvOpcode)draw_int(w->c, FV_OP_ADD, LAST_OPCODE);
    uint8_t in[3] = {FIRST_CONSTANT, FIRST_CONSTANT, FIRST_CONSTANT}, target = draw_target(w);
    int count = operand_count(opcode);
    for (int i = 0; i < count; i++)
        in[i] = draw_operand(w);
    in[draw_int(w->c, 0, count - 1)] = (uint8_t)w->last;
    Bounds bounds = propagate(opcode, w->operands[in[0]], w->operands[in[1]], w->operands[in[2]]);
    if (!is_exact(opcode) || bounds.error > 0)
        bounds.error += FLT_EPSILON * size_of(bounds) * (is_exact(opcode) ? 1 : 5);
    if (bounds.error > 1e-4 || size_of(bounds) > 1e7 || target == in[0] || target == in[1] ||
        target == in[2])
        return;
    emit(w, (FvInstruction){opcode, target, in[0], in[1], in[2], 0, 0}, bounds);
}

static void write_store(FvMap *map, int operand, int channel)
{
    map->code[map->length++] =
        (FvInstruction){.opcode = FV_OP_STORE, .a = operand, .b = channel, .c = FIRST_CONSTANT};
}

static void draw_constants(Writer *w, int count)
{
    static const float round_ones[] = {0, 1, 0.5f, 2, -1, 0.01f};
    w->map->constant_count = count;
    for (int i = 0; i < count; i++) {
        float value = one_in(w->c, 3) ? DRAW_FROM(w->c, round_ones) : (float)draw_real(w->c, -1, 2);
        w->map->constants[i] = value;
        w->operands[FIRST_CONSTANT + i] = (Bounds){value, value, 0};
    }
}

double write_random_program(Case *c, FvMap *map, int channels, int length, bool in_place)
{
    Writer w = {.c = c, .map = map, .first_free_input = in_place};
    w.registers = length > 50 && one_in(c, 2) ? FV_MAP_REGISTERS : draw_int(c, 4, 12);
    w.neighbors = one_in(c, length > 0 ? 2 : 8);
    draw_constants(&w, length > 100 ? FV_MAP_CONSTANTS : draw_int(c, 1, 8));
    double error = 0;
    for (int channel = 0; channel < channels; channel++) {
        write_load(&w, 0, channel % map->inputs[0].channels);
        while (map->length + 1 < length * (channel + 1) / channels) {
            if (one_in(c, 6))
                write_source(&w);
            else
                try_formula(&w);
        }
        int operand = length > 0 && one_in(c, 8) ? draw_operand(&w) : w.last;
        write_store(map, operand, channel);
        error = fmax(error, w.operands[operand].error);
    }
    return error;
}

int write_every_formula(FvMap *map, bool only_exact)
{
    enum { RESULT = 3 };
    int channels = 0;
    map->register_count = RESULT + 1;
    map->constant_count = 1;
    for (int i = 0; i < RESULT; i++)
        map->code[map->length++] = (FvInstruction){.opcode = FV_OP_LOAD, .target = i, .b = i};
    for (int opcode = FV_OP_ADD; opcode <= LAST_OPCODE && channels < FV_MAX_CHANNELS; opcode++) {
        if (only_exact && !is_exact(opcode))
            continue;
        int count = operand_count(opcode);
        map->code[map->length++] = (FvInstruction){.opcode = opcode,
                                                   .target = RESULT,
                                                   .b = count > 1 ? 1 : FIRST_CONSTANT,
                                                   .c = count > 2 ? 2 : FIRST_CONSTANT};
        write_store(map, RESULT, channels++);
    }
    return channels;
}

void note_program(Case *c, const FvMap *map)
{
    enum { SHOWN = 40 };
    note(c, "%d registers, %d constants (operands from %d), %d instructions", map->register_count,
         map->constant_count, FIRST_CONSTANT, map->length);
    for (int i = 0; i < FV_MIN(map->length, SHOWN); i++) {
        FvInstruction in = map->code[i];
        const char *name = opcode_names[in.opcode];
        if (in.opcode == FV_OP_LOAD)
            note(c, "  r%d = in%d[%d] at %+d, %+d, border %d", in.target, in.a, in.b, in.dx, in.dy,
                 in.c);
        else if (in.opcode == FV_OP_FETCH)
            note(c, "  r%d = in%d[%d] at r%d", in.target, in.a, in.b, in.c);
        else if (in.opcode == FV_OP_STORE)
            note(c, "  dst[%d] = r%d", in.b, in.a);
        else
            note(c, "  r%d = %s r%d r%d r%d", in.target, name, in.a, in.b, in.c);
    }
}

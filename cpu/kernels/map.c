/* An interpreter whose registers are runs of pixels, so that decoding an instruction costs little
 * beside the vector loop that it starts. The runs stay in the first-level cache. */
#include "backend/fold.h"
#include "cpu/kernels/elementary.h"
#include "cpu/kernels/kernels.h"

enum { RUN = 512, RUNS_IN_TILE = 32, OPERANDS = FV_MAP_REGISTERS + FV_MAP_CONSTANTS };

typedef struct {
    FvImage dst;
    FvImage inputs[FV_MAP_INPUTS];
    const FvMap *map;
} Map;

typedef struct {
    const Map *job;
    const float *operands[OPERANDS]; /* a register may view an input */
    float *registers;
    int x, y, count;
} Machine;

typedef void Formula(float *restrict to, const float *restrict as, const float *restrict bs,
                     const float *restrict cs, int count);

/* Whole vectors, which spares the loop a scalar tail. */
#define DEFINE_FORMULA(name, formula)                                                              \
    static void run_##name(float *restrict to, const float *restrict as, const float *restrict bs, \
                           const float *restrict cs, int count)                                    \
    {                                                                                              \
        for (size_t i = 0; i < (size_t)FV_DIV_UP(count, FV_LANES) * FV_LANES; i++) {               \
            float a = as[i], b = bs[i], c = cs[i];                                                 \
            (void)b, (void)c;                                                                      \
            to[i] = (formula);                                                                     \
        }                                                                                          \
    }
FV_MAP_FORMULAS(DEFINE_FORMULA)

#define LIST_FORMULA(name, formula) [FV_OP_##name] = run_##name,
static Formula *const formulas[] = {FV_MAP_FORMULAS(LIST_FORMULA)};

static void fill(float *run, float value, int count)
{
    for (int i = 0; i < count; i += FV_LANES)
        fv_put(run + i, fv_splat(value));
}

static void count_up(float *run, int first, int count)
{
    for (int i = 0; i < count; i++)
        run[i] = (float)(first + i);
}

static void fetch(float *restrict run, const void *entries, const float *indices, int count)
{
    for (int i = 0; i < count; i++)
        run[i] = ((const float *)entries)[(int)indices[i]];
}

static void execute(Machine *m, FvInstruction op, float *target)
{
    const float *result = target;
    if (op.opcode == FV_OP_LOAD)
        result = fv_view_run(target, &m->job->inputs[op.a], m->x + op.dx, m->y + op.dy, op.b,
                             m->count, (FvBorder)op.c);
    else if (op.opcode == FV_OP_FETCH)
        fetch(target, fv_address(&m->job->inputs[op.a], 0, 0, op.b), m->operands[op.c], m->count);
    else if (op.opcode == FV_OP_X)
        count_up(target, m->x, m->count);
    else if (op.opcode == FV_OP_Y)
        fill(target, (float)m->y, m->count);
    else if (op.opcode == FV_OP_LOG)
        fv_log_run(target, m->operands[op.a], m->count);
    else if (op.opcode == FV_OP_EXP)
        fv_exp_run(target, m->operands[op.a], m->count);
    else if (op.opcode == FV_OP_COS)
        fv_cos_run(target, m->operands[op.a], m->count);
    else if (op.opcode == FV_OP_POW)
        fv_pow_run(target, m->operands[op.a], m->operands[op.b], m->count);
    else
        formulas[op.opcode](target, m->operands[op.a], m->operands[op.b], m->operands[op.c],
                            m->count);
    m->operands[op.target] = result;
}

/* A formula whose result is stored next writes it straight there, unless it would overrun the
 * output or overwrite an operand. */
static float *target_of(const Machine *m, const FvInstruction *op, FvOutput out)
{
    const FvInstruction *next = op + 1;
    if (op->opcode >= FV_OP_ADD && next->opcode == FV_OP_STORE && next->a == op->target &&
        m->count % FV_LANES == 0) {
        float *run = out.runs + next->b * out.pitch;
        if (run != m->operands[op->a] && run != m->operands[op->b] && run != m->operands[op->c])
            return run;
    }
    return m->registers + (ptrdiff_t)op->target * RUN;
}

static void run_program(Machine *m, float *spare)
{
    const FvMap *map = m->job->map;
    FvOutput out = fv_begin_row(&m->job->dst, m->x, m->y, m->count, 1, spare, RUN);
    for (const FvInstruction *op = map->code; op < map->code + map->length; op++) {
        if (op->opcode != FV_OP_STORE)
            execute(m, *op, target_of(m, op, out));
        else if (out.runs + op->b * out.pitch != m->operands[op->a])
            fv_copy_run(out.runs + op->b * out.pitch, m->operands[op->a], m->count * sizeof(float));
    }
    fv_finish_row(&m->job->dst, m->x, m->y, m->count, out);
}

static int constant_runs(const FvMap *map)
{
    return FV_MAX(map->constant_count, 1);
}

static void map_tile(const void *context, FvTile *tile)
{
    const Map *job = context;
    const FvMap *map = job->map;
    Machine m = {.job = job};
    m.registers = fv_take_scratch(tile, (size_t)map->register_count * RUN, sizeof(float));
    float *spare = fv_take_scratch(tile, (size_t)job->dst.channels * RUN, sizeof(float));
    for (int i = 0; i < constant_runs(map); i++) {
        float *run = fv_take_scratch(tile, RUN, sizeof(float));
        fill(run, i < map->constant_count ? map->constants[i] : 0, FV_MIN(tile->width, RUN));
        m.operands[FV_MAP_REGISTERS + i] = run;
    }
    int right = tile->left + tile->width;
    for (m.y = tile->top; m.y < tile->top + tile->height; m.y++)
        for (m.x = tile->left; m.x < right; m.x += RUN) {
            m.count = FV_MIN(RUN, right - m.x);
            run_program(&m, spare);
        }
}

static bool rows_adjoin(FvImage image)
{
    return image.y_stride == image.x_stride * image.width;
}

/* Makes one long row of a gapless image, if the program cannot tell. */
static void join_rows(Map *job)
{
    const FvMap *map = job->map;
    bool joins = rows_adjoin(job->dst) && fv_pixel_count(job->dst) <= FV_MAX_SIDE;
    for (int i = 0; i < map->input_count; i++)
        joins = joins && rows_adjoin(job->inputs[i]);
    for (const FvInstruction *op = map->code; joins && op < map->code + map->length; op++)
        joins = op->opcode == FV_OP_LOAD ? !op->dx && !op->dy
                                         : op->opcode != FV_OP_X && op->opcode != FV_OP_Y;
    if (!joins)
        return;
    job->dst = fv_resized(job->dst, (int)fv_pixel_count(job->dst), 1);
    for (int i = 0; i < map->input_count; i++)
        job->inputs[i] = fv_resized(job->inputs[i], job->dst.width, 1);
}

/* Swaps x and y in the images and in the program, of which `copy` gets the new one. */
static void transpose(Map *job, FvMap *copy)
{
    *copy = *job->map;
    for (FvInstruction *op = copy->code; op < copy->code + copy->length; op++) {
        if (op->opcode == FV_OP_X || op->opcode == FV_OP_Y)
            op->opcode = op->opcode == FV_OP_X ? FV_OP_Y : FV_OP_X;
        *op = (FvInstruction){op->opcode, op->target, op->a, op->b, op->c, op->dy, op->dx};
    }
    job->map = copy;
    job->dst = fv_transposed(job->dst);
    for (int i = 0; i < copy->input_count; i++)
        job->inputs[i] = fv_transposed(job->inputs[i]);
}

void fv_cpu_map(FvStream *s, FvImage dst, const FvMap *map)
{
    Map job = {.dst = dst, .map = map};
    bool across_rows = fv_lies_across_rows(dst);
    for (int i = 0; i < map->input_count; i++) {
        job.inputs[i] = map->inputs[i];
        across_rows |= fv_lies_across_rows(map->inputs[i]);
    }
    join_rows(&job);
    FvMap transposed;
    if (fv_is_narrow(job.dst))
        transpose(&job, &transposed);

    FvTiling tiling = fv_light_tiling(job.dst, RUN * RUNS_IN_TILE, across_rows);
    int runs = map->register_count + constant_runs(map) + dst.channels;
    tiling.scratch = fv_scratch_size((size_t)runs * RUN, sizeof(float));
    fv_for_tiles(s, tiling, map_tile, &job);
}

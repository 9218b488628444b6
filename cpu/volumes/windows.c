/* Padding, stencils, rank filters and projections, each a run of a row at a time. */
#include "backend/formulas/ordered_bits.h"
#include "cpu/volumes/volumes.h"

enum { RUN = 256, SHORT_RUN = 4 * FV_LANES, LONGEST_WINDOW = 2 * FV_MAX_WINDOW_RADIUS + 1 };

typedef struct Job Job;

struct Job {
    /* Computes `count` samples of dst from `at`. */
    void (*compute)(const Job *job, float *run, FvTriple at, int count);
    FvImage dst, src;
    FvTriple offset, window;
    FvBorder border;
    FvStencil stencil;
    int rank;
    double scale;
};

static void run_tile(const void *context, FvTile *tile)
{
    const Job *job = context;
    _Alignas(64) float run[RUN];
    for (int row = tile->top; row < tile->top + tile->height && fv_tile_alive(tile); row++) {
        FvTriple at = {tile->left, row % job->dst.height, row / job->dst.height};
        FvImage plane = fv_plane(job->dst, at.z);
        job->compute(job, run, at, tile->width);
        fv_store_runs(&plane, at.x, at.y, run, RUN, tile->width);
    }
}

static void run_job(FvStream *s, const Job *job, bool is_light)
{
    FvTiling tiling = fv_volume_tiling(job->dst, RUN);
    if (!is_light) {
        tiling.tile_height = 16;
        tiling.serial = false;
    }
    fv_for_tiles(s, tiling, run_tile, job);
}

static const float *floats_at(FvImage volume, FvTriple at)
{
    return (const float *)volume.data + at.x + at.y * volume.y_stride + at.z * volume.z_stride;
}

static void pad_run(const Job *job, float *run, FvTriple at, int count)
{
    int z = fv_border_index(at.z - job->offset.z, job->src.depth, job->border);
    FvImage plane = fv_plane(job->src, FV_MAX(z, 0));
    if (z < 0)
        memset(run, 0, count * sizeof *run);
    else
        fv_load_run(run, &plane, at.x - job->offset.x, at.y - job->offset.y, 0, count, job->border);
}

static void pad(FvStream *s, FvImage dst, FvImage src, FvTriple offset, FvBorder border)
{
    run_job(s, &(Job){pad_run, dst, src, offset, .border = border}, true);
}

FV_INLINE FvFloats reduce(FvReducer reducer, FvFloats total, FvFloats samples, float weight)
{
    return reducer == FV_REDUCE_SUM   ? total + samples * weight
           : reducer == FV_REDUCE_MAX ? fv_larger(samples, total)
                                      : fv_lesser(samples, total);
}

/* Whole groups of vectors stay in registers through all taps. */
FV_INLINE void add_taps(FvReducer reducer, float *run, const float *samples,
                        const FvStencilTap *taps, int tap_count, int count)
{
    int x = 0;
    for (; x + SHORT_RUN <= count; x += SHORT_RUN) {
        FvFloats totals[SHORT_RUN / FV_LANES];
        memcpy(totals, run + x, sizeof totals);
        for (const FvStencilTap *tap = taps; tap < taps + tap_count; tap++) {
            FV_UNROLL
            for (int i = 0; i < FV_COUNT(totals); i++)
                totals[i] = reduce(reducer, totals[i],
                                   fv_get(samples + tap->offset + x + i * FV_LANES), tap->weight);
        }
        memcpy(run + x, totals, sizeof totals);
    }
    for (const FvStencilTap *tap = taps; x < count && tap < taps + tap_count; tap++)
        for (int i = x; i < count; i++)
            run[i] = reduce(reducer, fv_splat(run[i]), fv_splat(samples[tap->offset + i]),
                            tap->weight)[0];
}

static void add_any_taps(FvReducer reducer, float *run, const float *samples,
                         const FvStencilTap *taps, int tap_count, int count)
{
    if (reducer == FV_REDUCE_SUM)
        add_taps(FV_REDUCE_SUM, run, samples, taps, tap_count, count);
    else if (reducer == FV_REDUCE_MAX)
        add_taps(FV_REDUCE_MAX, run, samples, taps, tap_count, count);
    else
        add_taps(FV_REDUCE_MIN, run, samples, taps, tap_count, count);
}

static void stencil_run(const Job *job, float *run, FvTriple at, int count)
{
    static const FvStencilTap three[] = {{0, 1}, {1, 1}, {2, 1}};
    const FvStencil *stencil = &job->stencil;
    for (int i = 0; i < count; i++)
        run[i] = fv_reducer_start(stencil->reducer);
    add_any_taps(stencil->reducer, run, floats_at(job->src, at), stencil->taps, stencil->count,
                 count);
    if (stencil->carried.channels)
        add_any_taps(stencil->reducer, run, floats_at(stencil->carried, at), three, 3, count);
}

static void run_stencil(FvStream *s, FvImage dst, FvImage src, FvStencil stencil)
{
    run_job(s, &(Job){stencil_run, dst, src, .stencil = stencil}, stencil.count < 8);
}

typedef int32_t KeyRow[SHORT_RUN + LONGEST_WINDOW];

/* Finds each result's bits from the top, by counting the samples below a guess. The keys are
 * signed, since only that comparison has a vector instruction. */
static void select_keys(const Job *job, const KeyRow *rows, float *run, int count)
{
    enum { VECTORS = SHORT_RUN / FV_LANES };
    FvWords found[VECTORS] = {0};
    for (uint32_t bit = 1U << 31; bit; bit >>= 1) {
        FvInts guesses[VECTORS], below[VECTORS] = {0};
        for (int i = 0; i < VECTORS; i++)
            guesses[i] = (FvInts)((found[i] | bit) ^ 1U << 31);
        for (int row = 0; row < job->window.y * job->window.z; row++)
            for (int dx = 0; dx < job->window.x; dx++) {
                FV_UNROLL
                for (int i = 0; i < VECTORS; i++)
                    below[i] -= (FvInts)fv_get(rows[row] + dx + i * FV_LANES) < guesses[i];
            }
        for (int i = 0; i < VECTORS; i++)
            found[i] |= (FvWords)(below[i] <= job->rank) & bit;
    }
    for (int i = 0; i < count; i++)
        run[i] = fv_from_ordered_bits(found[i / FV_LANES][i % FV_LANES]);
}

static void select_run(const Job *job, float *run, FvTriple at, int count)
{
    KeyRow rows[LONGEST_WINDOW * LONGEST_WINDOW];
    int row_count = job->window.y * job->window.z;
    memset(rows, 0, row_count * sizeof *rows);
    for (int x = 0; x < count; x += SHORT_RUN) {
        int length = FV_MIN(count - x, SHORT_RUN);
        for (int row = 0; row < row_count; row++) {
            FvTriple start = {at.x + x, at.y + row % job->window.y, at.z + row / job->window.y};
            const float *samples = floats_at(job->src, start);
            for (int i = 0; i < length + job->window.x - 1; i++)
                rows[row][i] = (int32_t)(fv_ordered_bits(samples[i]) ^ 1U << 31);
        }
        select_keys(job, rows, run + x, length);
    }
}

static void select_rank(FvStream *s, FvImage dst, FvImage src, FvTriple window, int rank)
{
    run_job(s, &(Job){select_run, dst, src, .window = window, .rank = rank}, false);
}

static void project_run(const Job *job, float *run, FvTriple at, int count)
{
    FvReducer reducer = job->stencil.reducer;
    double totals[RUN];
    for (int i = 0; i < count; i++)
        totals[i] = fv_reducer_start(reducer);
    for (int z = 0; z < job->src.depth; z++) {
        FvImage plane = fv_plane(job->src, z);
        fv_load_run(run, &plane, at.x, at.y, 0, count, FV_BORDER_ZERO);
        for (int i = 0; i < count; i++)
            totals[i] = fv_projected(reducer, totals[i], run[i]);
    }
    for (int i = 0; i < count; i++)
        run[i] = (float)(totals[i] * job->scale);
}

static void project(FvStream *s, FvImage dst, FvImage src, FvReducer reducer, double scale)
{
    run_job(s, &(Job){project_run, dst, src, .stencil.reducer = reducer, .scale = scale}, false);
}

const FvVolumePrimitives fv_cpu_volumes = {pad,     run_stencil,      select_rank,
                                           project, fv_cpu_pass_rows, fv_cpu_pass_columns};

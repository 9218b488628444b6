/* Makes FV_LANES rows at a time: sums down the source, turns the result so that each column is one
 * vector, and sums those along x. The source is taken in pieces, so that scratch stays small
 * however much an axis shrinks. */
#include "cpu/kernels/kernels.h"
#include "cpu/kernels/sums.h"

enum { PIECE = 256, BATCH = 32, PITCH = PIECE + 16, WIDEST_TILE = 1024, WEIGHTS_IN_TILE = 4096 };

typedef struct {
    int first, end;
} Range;

/* For each output sample, the source samples under it and `limit` weights. */
typedef struct {
    FvSampling sampling;
    int source_length, limit;
    Range *ranges;
    float *weights;
} Axis;

typedef struct {
    FvImage dst, src;
    Axis x, y;
    ptrdiff_t pitch; /* of a row of results */
} Resample;

typedef struct {
    float *batch, *rows; /* BATCH source rows and FV_LANES summed ones, PITCH apart */
    FvFloats *columns, *sums;
    float *results;
} Scratch;

static void weigh_tile(const void *context, FvTile *tile)
{
    const Axis *axis = context;
    for (int i = tile->left; i < tile->left + tile->width; i++) {
        FvFootprint footprint = fv_footprint(axis->sampling, i, axis->source_length);
        float *weights = axis->weights + (ptrdiff_t)i * axis->limit;
        double sum = 0;
        for (int k = 0; k < footprint.count; k++)
            sum += weights[k] = fv_footprint_weight(axis->sampling, footprint, k);
        for (int k = 0; k < footprint.count && sum != 0; k++)
            weights[k] = (float)(weights[k] / sum);
        axis->ranges[i] = (Range){footprint.first, footprint.first + footprint.count};
    }
}

/* The caller frees `ranges`, whatever this returns. */
static bool make_axis(FvStream *s, Axis *axis, FvSampling sampling, int length, int source_length)
{
    *axis =
        (Axis){sampling, source_length, fv_footprint_limit(sampling, source_length), NULL, NULL};
    axis->ranges = fv_stream_alloc(s, length * (sizeof(Range) + axis->limit * sizeof(float)));
    if (!axis->ranges)
        return false;
    axis->weights = (float *)(axis->ranges + length);
    FvTiling tiling = {length, 1, FV_DIV_UP(WEIGHTS_IN_TILE, axis->limit), 1, 0, false};
    return fv_for_tiles(s, tiling, weigh_tile, axis);
}

static Range under(const Axis *axis, Range outputs)
{
    return (Range){axis->ranges[outputs.first].first, axis->ranges[outputs.end - 1].end};
}

/* Adds to `row` what output row `y` takes from the source rows `batch`. */
static void add_batch(const Axis *axis, int y, float *row, float *const *runs, Range batch,
                      int count)
{
    Range range = axis->ranges[y];
    int first = FV_MAX(range.first, batch.first), taps = FV_MIN(range.end, batch.end) - first;
    if (taps < 1)
        return;
    const float *weights = axis->weights + (ptrdiff_t)y * axis->limit + (first - range.first);
    _Alignas(64) float part[PIECE];
    fv_sum_down(first == range.first ? row : part, runs + (first - batch.first), 0, weights, taps,
                count);
    for (int x = 0; first != range.first && x < count; x++)
        row[x] += part[x];
}

static void sum_piece_down(const Resample *job, const Scratch *scratch, Range ys, Range piece,
                           int channel)
{
    Range source = under(&job->y, ys);
    int count = FV_ROUND_UP(piece.end - piece.first, FV_STRIP);
    for (int top = source.first; top < source.end; top += BATCH) {
        Range batch = {top, FV_MIN(top + BATCH, source.end)};
        float *runs[BATCH];
        for (int i = 0; i < batch.end - top; i++)
            runs[i] = (float *)fv_view_run(scratch->batch + (ptrdiff_t)i * PITCH, &job->src,
                                           piece.first, top + i, channel, count, FV_BORDER_ZERO);
        for (int y = ys.first; y < ys.end; y++)
            add_batch(&job->y, y, scratch->rows + (ptrdiff_t)(y - ys.first) * PITCH, runs, batch,
                      count);
    }
}

/* FV_LANES rows of `count` floats to as many vectors, or back. */
FV_INLINE void turn(float *rows, ptrdiff_t pitch, FvFloats *columns, int count, bool back)
{
    for (int x = 0; x < count; x += FV_LANES) {
        FvFloats v[FV_LANES];
        FV_UNROLL
        for (int i = 0; i < FV_LANES; i++)
            v[i] = back ? columns[x + i] : fv_get(rows + i * pitch + x);
        fv_transpose(v);
        FV_UNROLL
        for (int i = 0; i < FV_LANES; i++)
            fv_put(back ? (void *)(rows + i * pitch + x) : &columns[x + i], v[i]);
    }
}

FV_INLINE FvFloats dot(const float *weights, const FvFloats *terms, int taps)
{
    FvFloats even = weights[0] * terms[0], odd = fv_splat(0);
    int k = 1;
    for (; k + 1 < taps; k += 2) {
        odd += weights[k] * terms[k];
        even += weights[k + 1] * terms[k + 1];
    }
    return k < taps ? even + (odd + weights[k] * terms[k]) : even + odd;
}

/* Sums outputs from `x` on for as long as they have `taps` and lie in the piece, as nearly all do
 * when enlarging. Returns the first that does not. */
FV_INLINE int sum_alike(const Axis *axis, FvFloats *sums, const FvFloats *columns, int x, int end,
                        Range piece, int taps)
{
    const Range *ranges = axis->ranges;
    ptrdiff_t limit = axis->limit;
    const float *weights = axis->weights + x * limit;
    for (; x < end && ranges[x].end <= piece.end && ranges[x].end - ranges[x].first == taps;
         x++, weights += limit)
        *sums++ = dot(weights, columns + (ranges[x].first - piece.first), taps);
    return x;
}

/* `sums` begins at xs.first. Returns the first of the outputs that reaches past the piece. */
static int sum_piece_along(const Axis *axis, FvFloats *sums, const FvFloats *columns, Range xs,
                           Range piece)
{
    int unfinished = xs.first;
    for (int x = xs.first; x < xs.end && axis->ranges[x].first < piece.end;) {
        Range range = axis->ranges[x];
        int first = FV_MAX(range.first, piece.first), taps = FV_MIN(range.end, piece.end) - first;
        FvFloats *sum = sums + (x - xs.first);
        if (taps == range.end - range.first) {
            unfinished = x = taps == 2   ? sum_alike(axis, sum, columns, x, xs.end, piece, 2)
                             : taps == 4 ? sum_alike(axis, sum, columns, x, xs.end, piece, 4)
                             : taps == 6 ? sum_alike(axis, sum, columns, x, xs.end, piece, 6)
                                         : sum_alike(axis, sum, columns, x, xs.end, piece, taps);
            continue;
        }
        const float *weights = axis->weights + (ptrdiff_t)x * axis->limit + (first - range.first);
        FvFloats part = dot(weights, columns + (first - piece.first), taps);
        *sum = first == range.first ? part : *sum + part;
        unfinished += range.end <= piece.end;
        x++;
    }
    return unfinished;
}

static void resample_rows(const Resample *job, const Scratch *scratch, const FvTile *tile, Range ys,
                          int channel)
{
    Range xs = {tile->left, tile->left + tile->width}, source = under(&job->x, xs);
    for (int left = source.first; left < source.end; left += PIECE) {
        Range piece = {left, FV_MIN(left + PIECE, source.end)};
        sum_piece_down(job, scratch, ys, piece, channel);
        turn(scratch->rows, PITCH, scratch->columns, piece.end - left, false);
        xs.first = sum_piece_along(&job->x, scratch->sums + (xs.first - tile->left),
                                   scratch->columns, xs, piece);
    }
    turn(scratch->results + channel * job->pitch, job->dst.channels * job->pitch, scratch->sums,
         tile->width, true);
}

static void resample_tile(const void *context, FvTile *tile)
{
    const Resample *job = context;
    Scratch scratch;
    scratch.batch = fv_take_scratch(tile, (size_t)BATCH * PITCH, sizeof(float));
    scratch.rows = fv_take_scratch(tile, PITCH, sizeof(FvFloats));
    scratch.columns = fv_take_scratch(tile, PITCH, sizeof(FvFloats));
    scratch.sums = fv_take_scratch(tile, job->pitch, sizeof(FvFloats));
    scratch.results = (float *)tile->scratch;
    for (int top = tile->top; top < tile->top + tile->height; top += FV_LANES) {
        Range ys = {top, FV_MIN(top + FV_LANES, tile->top + tile->height)};
        for (int c = 0; c < job->dst.channels; c++)
            resample_rows(job, &scratch, tile, ys, c);
        for (int y = top; y < ys.end; y++)
            fv_store_runs(&job->dst, tile->left, y,
                          scratch.results + job->pitch * job->dst.channels * (y - top), job->pitch,
                          tile->width);
    }
}

FV_INLINE void pick_row(const Resample *job, const FvTile *tile, int y, int channel, size_t size)
{
    ptrdiff_t sample_size = (ptrdiff_t)fv_type_size(job->src.type);
    ptrdiff_t dst_step = job->dst.x_stride * sample_size,
              src_step = job->src.x_stride * sample_size;
    uint8_t *to = fv_address(&job->dst, tile->left, y, channel);
    const uint8_t *from = fv_address(&job->src, 0, job->y.ranges[y].first, channel);
    const Range *ranges = job->x.ranges + tile->left;
    for (ptrdiff_t x = 0, count = tile->width; x < count; x++)
        memcpy(to + x * dst_step, from + ranges[x].first * src_step, size);
}

/* Copies bits, a pixel at a time if it can. */
static void pick_tile(const void *context, FvTile *tile)
{
    const Resample *job = context;
    int together = job->dst.c_stride == 1 && job->src.c_stride == 1 ? job->dst.channels : 1;
    size_t size = together * fv_type_size(job->src.type);
    for (int y = tile->top; y < tile->top + tile->height; y++)
        for (int c = 0; c < job->dst.channels; c += together) {
            if (size == 1)
                pick_row(job, tile, y, c, 1);
            else if (size == 3)
                pick_row(job, tile, y, c, 3);
            else if (size == 4)
                pick_row(job, tile, y, c, 4);
            else
                pick_row(job, tile, y, c, size);
        }
}

static void run_resample(FvStream *s, Resample *job)
{
    FvImage dst = job->dst;
    if (job->x.sampling.filter == FV_FILTER_POINT && job->y.sampling.filter == FV_FILTER_POINT &&
        dst.type == job->src.type) {
        fv_for_tiles(s, fv_light_tiling(dst, 4 * WIDEST_TILE, false), pick_tile, job);
        return;
    }
    double shrinkage = FV_MAX(job->x.sampling.step, 1);
    int width = FV_CLAMP((int)(2 * WIDEST_TILE / shrinkage), 32, WIDEST_TILE);
    FvTiling tiling = {dst.width, dst.height, FV_MIN(width, dst.width), 2 * FV_LANES, 0, false};
    tiling.serial = fv_sample_count(dst) + fv_sample_count(job->src) < 1 << 16;
    job->pitch = FV_ROUND_UP(tiling.tile_width, FV_STRIP) + 16;
    tiling.scratch =
        fv_scratch_size((size_t)BATCH * PITCH, sizeof(float)) +
        fv_scratch_size((size_t)2 * PITCH + job->pitch * (1 + dst.channels), sizeof(FvFloats));
    fv_for_tiles(s, tiling, resample_tile, job);
}

void fv_cpu_resample(FvStream *s, FvImage dst, FvImage src, FvSampling along_x, FvSampling along_y)
{
    /* Summing down first is far more work where x shrinks and y grows. */
    bool turned = (double)src.width * dst.height > 32.0 * dst.width * src.height &&
                  dst.height > src.height && dst.width < src.width;
    Resample job = {.dst = turned ? fv_transposed(dst) : dst,
                    .src = turned ? fv_transposed(src) : src};
    if (make_axis(s, &job.x, turned ? along_y : along_x, job.dst.width, job.src.width) &&
        make_axis(s, &job.y, turned ? along_x : along_y, job.dst.height, job.src.height))
        run_resample(s, &job);
    fv_stream_free(s, job.x.ranges);
    fv_stream_free(s, job.y.ranges);
}

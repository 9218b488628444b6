/* Each tile sums its samples' distances from one of them, which keeps a small spread around a large
 * mean exact, and the tiles are then merged in their order. */
#include "cpu/kernels/kernels.h"

enum { RUN = 1024, HALF = FV_LANES / 2 };

typedef double Doubles __attribute__((vector_size(FV_VECTOR_BYTES)));

typedef struct {
    double count, sum, scatter; /* the last is the sum of squared distances from the mean */
    float min, max;
} Moments;

typedef struct {
    FvImage src;
    Moments *tiles; /* each one's channels */
} Job;

typedef struct {
    FvFloats min, max;
    FvInts count;
    Doubles sum[2], squares[2];
    float pivot; /* NaN until a finite sample is seen */
} Lanes;

FV_INLINE Doubles widen(FvFloats v, int half)
{
#ifdef __AVX2__
    return _mm256_cvtps_pd(half ? _mm256_extractf128_ps(v, 1) : _mm256_castps256_ps128(v));
#else
    return half ? (Doubles){v[2], v[3]} : (Doubles){v[0], v[1]};
#endif
}

static void add_run(Lanes *lanes, const float *run, int count)
{
    for (int i = 0; i < count && !isfinite(lanes->pivot); i++)
        lanes->pivot = run[i];
    if (!isfinite(lanes->pivot))
        return;
    Lanes l = *lanes;
    FvInts index = {0};
    for (int i = 0; i < FV_LANES; i++)
        index[i] = i;
    for (int i = 0; i < count; i += FV_LANES) {
        FvFloats v = fv_get(run + i);
        FvInts counts = (((FvInts)v & INT32_MAX) < 0x7f800000) & (index < count - i);
        v = fv_blend(counts, v, fv_splat(l.pivot));
        l.count -= counts;
        l.min = fv_lesser(v, l.min);
        l.max = fv_larger(v, l.max);
        FV_UNROLL
        for (int half = 0; half < 2; half++) {
            Doubles distance = widen(v, half) - (double)l.pivot;
            l.sum[half] += distance;
            l.squares[half] += distance * distance;
        }
    }
    *lanes = l;
}

static Moments join_lanes(const Lanes *lanes)
{
    Moments m = {.min = INFINITY, .max = -INFINITY};
    double distances = 0, squares = 0;
    for (int i = 0; i < FV_LANES; i++) {
        m.count += lanes->count[i];
        m.min = FV_MIN(m.min, lanes->min[i]);
        m.max = FV_MAX(m.max, lanes->max[i]);
        distances += lanes->sum[i / HALF][i % HALF];
        squares += lanes->squares[i / HALF][i % HALF];
    }
    if (m.count > 0) {
        m.sum = m.count * lanes->pivot + distances;
        m.scatter = FV_MAX(squares - distances * distances / m.count, 0);
    }
    return m;
}

static void moments_tile(const void *context, FvTile *tile)
{
    const Job *job = context;
    _Alignas(64) float spare[RUN] = {0};
    for (int c = 0; c < job->src.channels; c++) {
        Lanes lanes = {.min = fv_splat(INFINITY), .max = fv_splat(-INFINITY), .pivot = NAN};
        for (int y = tile->top; y < tile->top + tile->height; y++)
            add_run(&lanes,
                    fv_view_run(spare, &job->src, tile->left, y, c, tile->width, FV_BORDER_ZERO),
                    tile->width);
        job->tiles[(ptrdiff_t)tile->index * job->src.channels + c] = join_lanes(&lanes);
    }
}

static Moments merge(Moments a, Moments b)
{
    if (a.count == 0 || b.count == 0)
        return a.count == 0 ? b : a;
    double apart = a.sum / a.count - b.sum / b.count, count = a.count + b.count;
    return (Moments){count, a.sum + b.sum,
                     a.scatter + b.scatter + apart * apart * a.count * b.count / count,
                     FV_MIN(a.min, b.min), FV_MAX(a.max, b.max)};
}

static void write_row(double *row, Moments m)
{
    bool any = m.count > 0;
    row[FV_MOMENT_MIN] = any ? m.min : NAN;
    row[FV_MOMENT_MAX] = any ? m.max : NAN;
    row[FV_MOMENT_MEAN] = any ? m.sum / m.count : NAN;
    row[FV_MOMENT_STDDEV] = any ? sqrt(m.scatter / m.count) : NAN;
    row[FV_MOMENT_SUM] = m.sum;
    row[FV_MOMENT_COUNT] = m.count;
}

void fv_cpu_moments(FvStream *s, FvImage dst, FvImage src)
{
    FvTiling tiling = fv_light_tiling(src, RUN, fv_lies_across_rows(src));
    size_t count = (size_t)fv_tile_count(tiling) * src.channels;
    Job job = {src, fv_stream_alloc(s, count * sizeof(Moments))};
    if (job.tiles && fv_for_tiles(s, tiling, moments_tile, &job))
        for (int c = 0; c < src.channels; c++) {
            Moments all = {0};
            for (size_t i = c; i < count; i += src.channels)
                all = merge(all, job.tiles[i]);
            write_row((double *)fv_address(&dst, 0, c, 0), all);
        }
    fv_stream_free(s, job.tiles);
}

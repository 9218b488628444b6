/* Lines are cut into groups of RUN samples. The windows that begin in one group share all the whole
 * groups between their ends, so a thread makes RUN results from two runs of samples and one total
 * for each group between them. */
#include "gpu/kernels/wide.cuh"

#include "gpu/kernels/slide.cuh"
#include "gpu/kernels/tiles.cuh"

enum { THREADS = 128, ROW_TILE = THREADS * RUN };

struct WidePass {
    FvImage dst, src;
    int radius;
    float scale;
    FvBorder border;
    FvImage totals; /* of the columns' groups: two rows for each. Without data, there are none */
};

/* A window's first 2 * radius samples are so many groups, and the head of one more. */
struct Span {
    int groups, head;
};

static inline __host__ __device__ Span span_of(int radius)
{
    return {2 * radius / RUN, 2 * radius % RUN};
}

template <typename Fold> DEVICE float join(float a, float b)
{
    return Fold::add(a, 1, b);
}

template <typename Fold>
DEVICE void total_group(float &whole, float &head, const float (&samples)[RUN], int head_length)
{
    whole = head = Fold::start;
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        head = i == head_length ? whole : head;
        whole = join<Fold>(whole, samples[i]);
    }
}

/* Result i joins the first run from i on, what lies between the runs, and the last run up to i. */
template <typename Fold>
DEVICE void join_ends(float (&first)[RUN], float between, const float (&last)[RUN], float scale)
{
#pragma unroll
    for (int i = RUN - 2; i >= 0; i--)
        first[i] = join<Fold>(first[i], first[i + 1]);
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        between = join<Fold>(between, last[i]);
        first[i] = join<Fold>(first[i], between);
        first[i] = Fold::is_weighted ? first[i] * scale : first[i];
    }
}

/* For windows too narrow to span a group: read(samples, k) gives each one's sample k. */
template <typename Fold, typename Read>
DEVICE void fold_directly(float (&results)[RUN], const WidePass &job, Read read)
{
    begin_run<Fold>(results);
    for (int k = 0; k <= 2 * job.radius; k++) {
        float samples[RUN];
        read(samples, k);
#pragma unroll
        for (int i = 0; i < RUN; i++)
            results[i] = join<Fold>(results[i], samples[i]);
    }
#pragma unroll
    for (int i = 0; Fold::is_weighted && i < RUN; i++)
        results[i] *= job.scale;
}

/* ---- Down the columns: a lane for each, straight from memory ---- */

DEVICE void read_down(float (&samples)[RUN], const WidePass &job, int x, int top, int channel)
{
    const FvImage &src = job.src;
    with_input(src, [&](auto *data) {
        const auto *column = data + offset_of(src, x, 0, channel);
        if (top >= 0 && top + RUN <= src.height) {
            column += top * src.y_stride;
#pragma unroll
            for (int i = 0; i < RUN; i++, column += src.y_stride)
                samples[i] = to_float(*column);
            return;
        }
#pragma unroll
        for (int i = 0; i < RUN; i++) {
            int y = border_index(top + i, src.height, job.border);
            samples[i] = y < 0 ? 0 : to_float(column[y * src.y_stride]);
        }
    });
}

template <typename Fold>
static __global__ void __launch_bounds__(THREADS)
    total_columns(const __grid_constant__ WidePass job, Tiling tiling)
{
    Tile tile = tile_of_block(tiling);
    int x = tile.left + (int)threadIdx.x;
    if (x >= job.src.width)
        return;
    float samples[RUN], whole, head;
    read_down(samples, job, x, tile.top / 2 * RUN - job.radius, tile.channel);
    total_group<Fold>(whole, head, samples, span_of(job.radius).head);
    float *totals = (float *)job.totals.data + offset_of(job.totals, x, tile.top, tile.channel);
    totals[0] = whole;
    totals[job.totals.y_stride] = head;
}

template <typename Fold>
static __global__ void __launch_bounds__(THREADS)
    fold_columns(const __grid_constant__ WidePass job, Tiling tiling)
{
    Tile tile = tile_of_block(tiling);
    int x = tile.left + (int)threadIdx.x, top = tile.top - job.radius;
    if (x >= job.src.width)
        return;
    float results[RUN], last[RUN];
    if (job.totals.data) {
        read_down(results, job, x, top, tile.channel);
        read_down(last, job, x, top + 2 * job.radius, tile.channel);
        const float *totals = (const float *)job.totals.data +
                              offset_of(job.totals, x, tile.top / RUN * 2, tile.channel);
        int groups = span_of(job.radius).groups;
        float between = totals[(2 * groups + 1) * job.totals.y_stride];
#pragma unroll 8
        for (int group = 1; group < groups; group++)
            between = join<Fold>(between, totals[2 * group * job.totals.y_stride]);
        join_ends<Fold>(results, between, last, job.scale);
    } else {
        fold_directly<Fold>(results, job, [&](float(&samples)[RUN], int k) {
            read_down(samples, job, x, top + k, tile.channel);
        });
    }
    store_column(job.dst, x, tile.top, tile.channel, results);
}

template <typename Fold> static void pass_down(FvStream *s, WidePass job)
{
    int height = job.src.height, groups = span_of(job.radius).groups;
    FvImage shape = fv_resized(fv_retyped(job.src, FV_F32), job.src.width,
                               2 * (FV_DIV_UP(height, RUN) + groups));
    /* The totals of a low image would outgrow the scratch that is counted for them. */
    bool has_totals = groups > 0 && shape.height <= height / 2;
    Scratch<float> totals(s, has_totals ? fv_sample_count(shape) : 0);
    if (has_totals) {
        job.totals = fv_planar(shape, totals.get());
        launch_tiles(s, total_columns<Fold>, job, tiling_of(shape, THREADS, 2), {THREADS, 0, 100});
    }
    launch_tiles(s, fold_columns<Fold>, job, tiling_of(job.dst, THREADS, RUN),
                 {THREADS, 0, has_totals ? 100.0 : 20.0 * (job.radius + 1)});
}

/* ---- Along the rows: a block stages a piece of one ---- */

/* A cell is left out after each group, so that lanes a group apart meet different banks. */
static inline __host__ __device__ int cell_of(int index)
{
    return index + index / RUN;
}

DEVICE void stage_row(float *cells, const WidePass &job, Tile tile, int count)
{
    enum { BATCH = 8 }; /* loads in flight */
    const FvImage &src = job.src;
    with_input(src, [&](auto *data) {
        const auto *row = data + offset_of(src, 0, tile.top, tile.channel);
        for (int first = threadIdx.x; first < count; first += BATCH * THREADS) {
            float samples[BATCH];
#pragma unroll
            for (int k = 0; k < BATCH; k++) {
                int i = first + k * THREADS, x = tile.left - job.radius + i;
                x = i < count ? border_index(x, src.width, job.border) : -1;
                samples[k] = x < 0 ? 0 : to_float(row[x * src.x_stride]);
            }
#pragma unroll
            for (int k = 0; k < BATCH; k++)
                if (first + k * THREADS < count)
                    cells[cell_of(first) + k * cell_of(THREADS)] = samples[k];
        }
    });
}

DEVICE void read_cells(float (&samples)[RUN], const float *cells, int first)
{
#pragma unroll
    for (int i = 0; i < RUN; i++)
        samples[i] = cells[cell_of(first + i)];
}

template <typename Fold>
static __global__ void __launch_bounds__(THREADS)
    fold_rows(const __grid_constant__ WidePass job, Tiling tiling)
{
    Tile tile = tile_of_block(tiling);
    Span span = span_of(job.radius);
    int width = min(ROW_TILE, job.dst.width - tile.left), runs = FV_DIV_UP(width, RUN);
    int groups = runs + span.groups + 1, own = min((int)threadIdx.x, runs - 1);
    float *cells = shared_memory<float>(), *wholes = cells + cell_of(groups * RUN);
    float *heads = wholes + groups, results[RUN], last[RUN];
    stage_row(cells, job, tile, groups * RUN);
    __syncthreads();

    for (int group = threadIdx.x; group < groups; group += THREADS) {
        read_cells(last, cells + group * (RUN + 1), 0);
        total_group<Fold>(wholes[group], heads[group], last, span.head);
    }
    __syncthreads();

    float *run = cells + own * (RUN + 1);
    if (span.groups > 0) {
        read_cells(results, run, 0);
        read_cells(last, run, 2 * job.radius);
        float between = heads[own + span.groups];
        for (int group = 1; group < span.groups; group++)
            between = join<Fold>(between, wholes[own + group]);
        join_ends<Fold>(results, between, last, job.scale);
    } else {
        fold_directly<Fold>(results, job,
                            [&](float(&samples)[RUN], int k) { read_cells(samples, run, k); });
    }
    __syncthreads();

#pragma unroll
    for (int i = 0; i < RUN; i++)
        cells[threadIdx.x * (RUN + 1) + i] = results[i];
    __syncthreads();
    with_output(job.dst, [&](auto *data) {
        auto *row = data + offset_of(job.dst, tile.left, tile.top, tile.channel);
#pragma unroll 4
        for (int x = threadIdx.x; x < width; x += THREADS)
            store(row + x * job.dst.x_stride, cells[cell_of(x)]);
    });
}

template <typename Fold> static void pass_along(FvStream *s, const WidePass &job)
{
    size_t groups = THREADS + span_of(job.radius).groups + 1;
    launch_tiles(s, fold_rows<Fold>, job, tiling_of(job.dst, ROW_TILE, 1),
                 {THREADS, groups * (RUN + 3) * sizeof(float), 100});
}

template <typename Fold>
static void fold_both(FvStream *s, FvImage dst, FvImage src, int radius_x, int radius_y,
                      FvBorder border)
{
    WidePass down = {dst, src, radius_y, 1.0f / (2 * radius_y + 1), border, {}};
    WidePass along = {dst, src, radius_x, 1.0f / (2 * radius_x + 1), border, {}};
    if (radius_x == 0)
        return pass_down<Fold>(s, down);
    if (radius_y == 0)
        return pass_along<Fold>(s, along);
    /* An extreme is one of the samples, so their own type holds it. */
    FvImage shape = Fold::is_weighted || src.type == FV_I32 ? fv_retyped(src, FV_F32) : src;
    Scratch<uint8_t> between(s, fv_image_bytes(shape));
    down.dst = along.src = fv_planar(shape, between.get());
    pass_down<Fold>(s, down);
    pass_along<Fold>(s, along);
}

void fold_wide_windows(FvStream *s, FvImage dst, FvImage src, int radius_x, int radius_y,
                       Folding folding, FvBorder border)
{
    auto *fold = folding == FOLD_MEAN      ? fold_both<WeightedSum>
                 : folding == FOLD_MINIMUM ? fold_both<Minimum>
                                           : fold_both<Maximum>;
    fold(s, dst, src, radius_x, radius_y, border);
}

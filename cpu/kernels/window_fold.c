/* Sums, minima and maxima of windows, at nearly the same cost for any size. No float is ever
 * subtracted, as it is from a running sum, so a NaN or a huge sample marks only its own windows.
 *
 * Along x, folds of 4, 16, 64... neighbors are built from each other, and a window is a few of
 * each. Down y it is van Herk's method: rows come in blocks as tall as the window, and a window is
 * the tail of one block and the head of the next. */
#include "cpu/kernels/window.h"

typedef enum { SUM, LEAST, GREATEST } Operation;
enum { RADIX = 4, MOST_TERMS = 8, BYTE_BOX_ROWS = 5 };

/* out = the fold of `count` runs of `bytes`; times `scale` if it is a sum. out may be runs[0]. */
typedef void Fold(uint8_t *out, const uint8_t *const *runs, int count, ptrdiff_t bytes,
                  float scale);

typedef struct {
    FvWindow window;
    FvRowLayout layout;
    Fold *fold;
    float scale;
} Job;

FV_INLINE void fold_runs(Operation op, FvType type, uint8_t *out, const uint8_t *const *runs,
                         int count, ptrdiff_t bytes, float scale)
{
    enum { VECTORS = FV_ROW_SLACK / FV_VECTOR_BYTES };
    for (ptrdiff_t at = 0; at < bytes; at += FV_ROW_SLACK) {
        FvFloats v[VECTORS];
        FV_UNROLL
        for (ptrdiff_t i = 0; i < VECTORS; i++)
            v[i] = fv_get(runs[0] + at + i * FV_VECTOR_BYTES);
        for (int k = 1; k < count; k++) {
            FV_UNROLL
            for (ptrdiff_t i = 0; i < VECTORS; i++) {
                FvFloats term = fv_get(runs[k] + at + i * FV_VECTOR_BYTES);
                v[i] = op == SUM ? v[i] + term : fv_pick(type, op == GREATEST, v[i], term);
            }
        }
        FV_UNROLL
        for (ptrdiff_t i = 0; i < VECTORS; i++)
            fv_put(out + at + i * FV_VECTOR_BYTES, op == SUM ? v[i] * scale : v[i]);
    }
}

#define DEFINE_FOLD(name, op, type)                                                        \
    static void name(uint8_t *out, const uint8_t *const *runs, int count, ptrdiff_t bytes, \
                     float scale)                                                          \
    {                                                                                      \
        fold_runs(op, type, out, runs, count, bytes, scale);                               \
    }
DEFINE_FOLD(sum_f32, SUM, FV_F32)
DEFINE_FOLD(least_u8, LEAST, FV_U8)
DEFINE_FOLD(least_u16, LEAST, FV_U16)
DEFINE_FOLD(least_f32, LEAST, FV_F32)
DEFINE_FOLD(greatest_u8, GREATEST, FV_U8)
DEFINE_FOLD(greatest_u16, GREATEST, FV_U16)
DEFINE_FOLD(greatest_f32, GREATEST, FV_F32)

/* Destroys `row`, each of whose samples comes to stand for `reach` pixels. */
static void fold_along(const Job *job, uint8_t *out, uint8_t *row, int width)
{
    int length = 2 * job->window.radius_x + 1, covered = 0;
    for (int reach = 1; covered < length; reach *= RADIX) {
        const uint8_t *runs[MOST_TERMS + 1] = {out};
        int pieces = (length - covered) / reach, count = covered > 0;
        if (pieces > MOST_TERMS)
            pieces %= RADIX;
        for (int i = 0; i < pieces; i++, covered += reach)
            runs[count++] = row + covered * job->layout.step;
        if (pieces)
            job->fold(out, runs, count, fv_row_bytes(&job->layout, width), 1);
        if (covered == length)
            break;
        for (int i = 0; i < RADIX; i++)
            runs[i] = row + (ptrdiff_t)i * reach * job->layout.step;
        job->fold(row, runs, RADIX, fv_row_bytes(&job->layout, width + length - RADIX * reach), 1);
    }
}

static void fold_pair(const Job *job, uint8_t *out, const uint8_t *a, const uint8_t *b,
                      ptrdiff_t bytes, float scale)
{
    job->fold(out, (const uint8_t *[]){a, b}, b ? 2 : 1, bytes, scale);
}

/* Takes the row in `slot` of the block, and leaves in `out`, if any, the window that it ends. */
static void fold_down(const Job *job, uint8_t *out, uint8_t *block, uint8_t *head, int slot,
                      ptrdiff_t bytes)
{
    int height = 2 * job->window.radius_y + 1;
    size_t size = job->layout.size;
    uint8_t *row = block + slot * size;
    if (slot > 0)
        fold_pair(job, head, slot == 1 ? block : head, row, bytes, 1);
    if (out)
        fold_pair(job, out, slot ? head : row, slot + 1 < height ? row + size : NULL, bytes,
                  job->scale);
    if (slot + 1 == height)
        for (; row > block + size; row -= size)
            fold_pair(job, row - size, row - size, row, bytes, 1);
}

/* A window this short is cheaper to fold whole. */
static void fold_ring(const Job *job, uint8_t *out, const uint8_t *ring, int oldest,
                      ptrdiff_t bytes)
{
    int height = 2 * job->window.radius_y + 1;
    const uint8_t *runs[MOST_TERMS] = {ring};
    for (int i = 0; i < height; i++)
        runs[i] = ring + (oldest + i) % height * job->layout.size;
    job->fold(out, runs, height, bytes, job->scale);
}

static void fold_tile(const void *context, FvTile *tile)
{
    const Job *job = context;
    int height = 2 * job->window.radius_y + 1;
    ptrdiff_t bytes = fv_row_bytes(&job->layout, tile->width);
    uint8_t *row = fv_take_scratch(tile, job->layout.size, 1);
    uint8_t *head = fv_take_scratch(tile, job->layout.size, 1);
    uint8_t *block = tile->scratch;
    memset(row, 0, job->layout.size); /* stray denormals between the channels would be slow */
    for (int at = 0; at < tile->height + height - 1; at++) {
        if (at % 256 == 255 && !fv_tile_alive(tile))
            return;
        int slot = at % height, finished = at + 1 - height;
        fv_window_read(&job->window, tile, at, &job->layout, row);
        fold_along(job, block + slot * job->layout.size, row, tile->width);
        if (height > MOST_TERMS)
            fold_down(job, finished >= 0 ? row : NULL, block, head, slot, bytes);
        else if (finished >= 0)
            fold_ring(job, row, block, slot + 1, bytes);
        if (finished >= 0)
            fv_window_write(&job->window, tile, finished, &job->layout, row);
    }
}

static FvTiling fold_tiling(FvWindow window, int held_rows, int overlap)
{
    FvTiling tiling = fv_strip_tiling(window.dst, held_rows, overlap);
    int worth_its_margins = FV_MIN(4 * window.radius_x, window.dst.width);
    tiling.tile_width = FV_MAX(tiling.tile_width, FV_ROUND_UP(worth_its_margins, FV_STRIP));
    return tiling;
}

static void run_fold(FvStream *s, FvWindow window, Fold *fold, bool as_floats, float scale)
{
    int height = 2 * window.radius_y + 1;
    /* The block is only ever streamed through, so it may outgrow the cache. */
    int held = as_floats ? height : height * (int)fv_type_size(window.src.type) / 4;
    FvTiling tiling = fold_tiling(window, 1 + held * window.dst.channels / 8, height - 1);
    Job job = {window,
               fv_row_layout(window.src, tiling.tile_width + 2 * window.radius_x, as_floats), fold,
               scale};
    tiling.scratch = job.layout.size * (height + 2);
    fv_for_tiles(s, tiling, fold_tile, &job);
}

void fv_window_extreme(FvStream *s, FvWindow window)
{
    FvType type = window.src.type;
    Fold *least = type == FV_U8 ? least_u8 : type == FV_U16 ? least_u16 : least_f32;
    Fold *greatest = type == FV_U8 ? greatest_u8 : type == FV_U16 ? greatest_u16 : greatest_f32;
    run_fold(s, window, window.rank ? greatest : least, false, 1);
}

/* Sums of 8-bit samples are exact, so down y they can be running sums, and need no block. */
static void slide_sums(float *restrict row, int32_t *restrict sums, const uint8_t *entering,
                       const uint8_t *leaving, ptrdiff_t count, float scale)
{
    for (ptrdiff_t i = 0; i < count; i++) {
        int32_t sum = sums[i] + entering[i];
        row[i] = (float)sum * scale;
        sums[i] = sum - leaving[i];
    }
}

static void byte_box_tile(const void *context, FvTile *tile)
{
    const Job *job = context;
    const FvWindow *window = &job->window;
    size_t size = job->layout.size;
    FvRowLayout bytes = job->layout;
    bytes.view.type = FV_U8;
    int32_t *sums = fv_take_scratch(tile, size, 1);
    uint8_t *entering = fv_take_scratch(tile, size, 1), *leaving = fv_take_scratch(tile, size, 1);
    uint8_t *row = fv_take_scratch(tile, size, 1), *out = fv_take_scratch(tile, size, 1);
    memset(sums, 0, BYTE_BOX_ROWS * size);
    ptrdiff_t count = fv_row_bytes(&job->layout, tile->width + 2 * window->radius_x) / 4;
    for (int y = -2 * window->radius_y; y < tile->height; y++) {
        fv_window_read(window, tile, y + 2 * window->radius_y, &bytes, entering);
        if (y >= 0)
            fv_window_read(window, tile, y, &bytes, leaving);
        slide_sums((float *)row, sums, entering, leaving, count, job->scale);
        if (y < 0)
            continue;
        fold_along(job, out, row, tile->width);
        fv_window_write(window, tile, y, &job->layout, out);
    }
}

static float window_share(FvWindow window, int full_scale)
{
    return (float)(1.0 / full_scale / (2 * window.radius_x + 1) / (2 * window.radius_y + 1));
}

static void box_of_bytes(FvStream *s, FvWindow window)
{
    FvTiling tiling = fold_tiling(window, BYTE_BOX_ROWS * window.dst.channels, window.radius_y);
    Job job = {window,
               fv_row_layout(fv_retyped(window.src, FV_F32),
                             tiling.tile_width + 2 * window.radius_x, false),
               sum_f32, window_share(window, UINT8_MAX)};
    tiling.scratch = BYTE_BOX_ROWS * job.layout.size;
    fv_for_tiles(s, tiling, byte_box_tile, &job);
}

static void box_of_floats(FvStream *s, FvWindow window)
{
    run_fold(s, window, sum_f32, true, window_share(window, 1));
}

void fv_cpu_box(FvStream *s, FvImage dst, FvImage src, int radius_x, int radius_y, FvBorder border)
{
    FvWindow window = {dst, src, radius_x, radius_y, 0, border};
    if (src.type == FV_U8 && (dst.c_stride == 1) == (src.c_stride == 1)) {
        box_of_bytes(s, window);
    } else if (radius_x * radius_y <= FV_LARGEST_FUSED_BOX) {
        box_of_floats(s, window);
    } else {
        FvImage between = fv_retyped(src, FV_F32);
        between = fv_planar(between, fv_stream_alloc(s, fv_image_bytes(between)));
        if (!between.data)
            return;
        box_of_floats(s, (FvWindow){between, src, radius_x, 0, 0, border});
        box_of_floats(s, (FvWindow){dst, between, 0, radius_y, 0, border});
        fv_stream_free(s, between.data);
    }
}

/* The CPU's table of primitives, and the scratch that each takes: what all threads share, and room
 * for one tile on each. check-primitives fails a bound that a kernel outgrows. */
#include "core/parallel.h"
#include "cpu/fft/fft.h"

/* For tiles of at least this size. */
static size_t threads_for(FvImage image, int tile_width, int tile_height)
{
    size_t tiles =
        (size_t)FV_DIV_UP(image.width, tile_width) * FV_DIV_UP(image.height, tile_height);
    return FV_MIN(tiles, (size_t)fv_parallel_width());
}

/* Padded rows of floats, for every channel. */
static size_t rows_of(FvImage image, int width, int count)
{
    return ((size_t)width + 128) * image.channels * sizeof(float) * count;
}

/* The rows that a strip keeps, where `cached` of them are to fit the cache. */
static size_t strip_of(FvImage dst, int cached, int window_x, int window_y)
{
    int width = fv_strip_tiling(dst, cached, 0).tile_width;
    return rows_of(dst, FV_MAX(width, FV_MIN(2 * window_x, dst.width)) + window_x, window_y + 2);
}

static size_t fold_tile(const FvCall *call)
{
    int width = call->window_x, height = call->window_y;
    int fused = width / 2 * (height / 2) <= FV_LARGEST_FUSED_BOX ? width : 1;
    size_t down = strip_of(call->dst, 1 + height * call->dst.channels / 8, fused, height);
    size_t along = strip_of(call->dst, 1, width, 3);
    return FV_MAX(down, along);
}

static size_t rank_tile(const FvCall *call)
{
    FvImage dst = call->dst;
    bool sorts = call->src.type != FV_U8;
    size_t side = sorts ? 64 + 2 * FV_MAX(call->window_x, call->window_y) : 320;
    size_t area = (FV_MIN(side, (size_t)dst.width) + call->window_x) *
                  (FV_MIN(side, (size_t)dst.height) + call->window_y);
    size_t levels = area * (sorts ? 22 + 4 * dst.channels : 3 + dst.channels) + 128 * FV_KIB;
    size_t network = strip_of(dst, 3 * dst.channels, 5, 5);
    return FV_MAX(levels, network);
}

/* A long line is a matrix, whose sides are within a few times of each other. */
static size_t fft_lines(int length, int count, int channels)
{
    size_t points = fv_fft_points(FV_MAX(length, 1));
    bool is_long = length > FV_LONGEST_PLAN;
    size_t tiles = is_long ? points : (size_t)FV_DIV_UP(count, 32) * channels;
    size_t planned = is_long ? (size_t)(8 * sqrt((double)points)) : points;
    return (is_long ? 3 * points * sizeof(FvComplex) : 0) +
           2 * (FV_MIN(tiles, (size_t)fv_parallel_width()) + 1) * (planned + 1) * sizeof(FvPoint);
}

static size_t fft_scratch(FvImage image, bool has_columns)
{
    size_t rows = fft_lines(image.width, image.height, image.channels);
    size_t in_pairs = fft_lines(image.width / 2, image.height, image.channels);
    size_t columns = has_columns ? fft_lines(image.height, image.width, image.channels) : 0;
    return FV_MAX(FV_MAX(rows, in_pairs), columns);
}

/* Rows of odd width go through complex ones. */
static size_t real_fft_scratch(FvImage real)
{
    return fft_scratch(real, true) + (real.width % 2) * sizeof(FvComplex) * fv_sample_count(real);
}

static size_t scratch(const FvCall *call)
{
    FvImage dst = call->dst, src = call->src;
    int width = call->window_x, height = call->window_y;
    size_t pixels = fv_pixel_count(src), threads = threads_for(dst, 64, 32);
    if (!pixels && call->primitive != FV_CALL_map) /* which has no src */
        return 0;
    switch (call->primitive) {
    case FV_CALL_map:
        return (fv_light_tiling(dst, 1, false).serial ? 1 : threads) * 272 * FV_KIB;
    case FV_CALL_resample: /* the weights, and tiles that may lie either way */
        return (dst.width * (width + 2UL) + dst.height * (height + 2UL)) * sizeof(float) +
               FV_MAX(threads_for(dst, 32, 8), threads_for(dst, 8, 32)) * (88 + 34 * dst.channels) *
                   FV_KIB;
    case FV_CALL_separable:
    case FV_CALL_correlate: /* which may copy its kernel */
        return (call->primitive == FV_CALL_correlate ? sizeof(float) * width * height : 0) +
               threads * (strip_of(dst, height * dst.channels, 1, height) + sizeof(float) * width);
    case FV_CALL_box:
        return (width / 2 * (height / 2) > FV_LARGEST_FUSED_BOX
                    ? fv_sample_count(src) * sizeof(float)
                    : 0) +
               threads * fold_tile(call);
    case FV_CALL_rank:
        return threads * (call->is_extreme ? fold_tile(call) : rank_tile(call));
    case FV_CALL_bilateral:
    case FV_CALL_nlmeans:
        return threads * (rows_of(src, 160 + width, 32 + height) + 128 * FV_KIB);
    case FV_CALL_ridges:
    case FV_CALL_disk_morphology:
        return threads * 160 * FV_KIB;
    case FV_CALL_distance:
        return pixels * sizeof(int) +
               FV_MIN(src.height, fv_parallel_width()) * (12 * (size_t)src.width + 128);
    case FV_CALL_lower_envelope:
        return fv_parallel_width() * (8 * (size_t)src.height + 128);
    case FV_CALL_reconstruct:
    case FV_CALL_watershed: /* a key, a level and two entries of a heap */
        return 36 * pixels;
    case FV_CALL_thin:
        return 2 * (sizeof(uint32_t) + 1) * FV_DIV_UP(src.width, 32) * src.height;
    case FV_CALL_label:
    case FV_CALL_marked_components:
    case FV_CALL_enforce_connectivity:
        return (3 * (size_t)(src.type == FV_I32 ? src.width : FV_DIV_UP(src.width, 2)) + 1) *
               src.height * src.depth * sizeof(int);
    case FV_CALL_trace_contours:
        return pixels;
    case FV_CALL_moments:
        return fv_tile_count(fv_light_tiling(src, 1024, fv_lies_across_rows(src))) * 32UL *
               src.channels;
    case FV_CALL_histogram:
        return threads_for(src, 64, 32) * rows_of(src, FV_MAX(dst.width, 1024), 1);
    case FV_CALL_compact:
        return pixels / 1024 + FV_KIB;
    case FV_CALL_prominence:
        return fv_image_bytes(src) / 3 + FV_KIB;
    case FV_CALL_irfft:
        return real_fft_scratch(dst);
    case FV_CALL_rfft:
    case FV_CALL_fourier_filter:
        return real_fft_scratch(src);
    case FV_CALL_dft:
        return fft_scratch(src, true) + (dst.type == FV_C64 ? 0 : fv_image_bytes(src));
    case FV_CALL_dft_rows:
        return fft_scratch(src, false);
    default:
        return 0;
    }
}

#define MEMBER(family, name) .family.name = fv_cpu_##name,
const FvPrimitives fv_cpu_primitives = {.scratch = scratch, FV_PRIMITIVES(MEMBER)};

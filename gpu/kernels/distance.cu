/* The exact distance transform. First each pixel gets its gap to the nearest zero in its column,
 * from bit masks of 32 rows. Then each finds the column that holds its nearest zero. That column
 * never moves left as the pixel moves right, so a row is solved by halving: a pixel searches only
 * between the answers of two that are solved, and a level reads the row at most once. */
#include "gpu/kernels/patches.cuh"
#include "gpu/kernels/primitives.cuh"

#include <climits>

enum { BAND = 32, FAR = 1 << 30 /* the gap in a column that has no zero */ };
enum { LONG_SEARCH = 64 }; /* columns; past it, the whole warp helps */

/* 32 rows of one column, and the rows of the nearest zeros beyond them. */
struct Band {
    unsigned zeros;
    int above, below;
};

struct Field {
    int width, height, band_count;
    Band *bands;
    int *gaps, *nearest;
};

static __global__ void find_zeros(Field field, FvImage src)
{
    size_t i = thread_in_grid();
    if (i >= (size_t)field.width * field.band_count)
        return;
    int x = (int)(i % field.width), top = (int)(i / field.width) * BAND;
    unsigned zeros = 0;
    with_input(src, [&](auto *data) {
#pragma unroll 8
        for (int k = 0; k < min(field.height - top, (int)BAND); k++)
            zeros |= (unsigned)(data[offset_of(src, x, top + k, 0)] == 0) << k;
    });
    field.bands[i].zeros = zeros;
}

/* A thread for each column and direction. */
static __global__ void link_bands(Field field)
{
    size_t x = thread_in_grid();
    if (x >= (size_t)field.width)
        return;
    bool down = blockIdx.y == 0;
    int row = down ? -FAR : FAR + field.height;
    for (int i = 0; i < field.band_count; i++) {
        int index = down ? i : field.band_count - 1 - i;
        Band &band = field.bands[(size_t)index * field.width + x];
        unsigned zeros = band.zeros;
        (down ? band.above : band.below) = row;
        if (zeros)
            row = index * BAND + (down ? BAND - 1 - __clz(zeros) : __ffs(zeros) - 1);
    }
}

static __global__ void find_gaps(Field field)
{
    size_t i = thread_in_grid();
    if (i >= (size_t)field.width * field.band_count)
        return;
    int x = (int)(i % field.width), top = (int)(i / field.width) * BAND;
    Band band = field.bands[i];
    for (int y = top; y < min(top + BAND, field.height); y++) {
        unsigned before = band.zeros << (BAND - 1 - (y - top)), after = band.zeros >> (y - top);
        int up = before ? __clz(before) : y - band.above;
        int down = after ? __ffs(after) - 1 : band.below - y;
        field.gaps[(size_t)y * field.width + x] = min(min(up, down), (int)FAR);
    }
}

DEVICE long long squared_distance(int gap, int dx)
{
    return (long long)gap * gap + (long long)dx * dx;
}

struct Search {
    int x, y, first, last;
};

struct Best {
    long long squared;
    int column; /* the leftmost of equals */
};

DEVICE Best scan(const Field &field, const Search &search, int lane, int lanes)
{
    const int *gaps = field.gaps + (size_t)search.y * field.width;
    Best best = {LLONG_MAX, 0};
    for (int column = search.first + lane; column <= search.last; column += lanes) {
        long long squared = squared_distance(gaps[column], search.x - column);
        if (squared < best.squared)
            best = {squared, column};
    }
    return best;
}

/* The whole warp takes the search of the lane `owner`. */
DEVICE int scan_together(const Field &field, const Search &own, int owner)
{
    Search search = {__shfl_sync(ALL_LANES, own.x, owner), __shfl_sync(ALL_LANES, own.y, owner),
                     __shfl_sync(ALL_LANES, own.first, owner),
                     __shfl_sync(ALL_LANES, own.last, owner)};
    Best best = scan(field, search, threadIdx.x % WARP, WARP);
    for (int step = WARP / 2; step > 0; step /= 2) {
        Best other = {__shfl_xor_sync(ALL_LANES, best.squared, step),
                      __shfl_xor_sync(ALL_LANES, best.column, step)};
        if (other.squared < best.squared ||
            (other.squared == best.squared && other.column < best.column))
            best = other;
    }
    return best.column;
}

/* Solves the pixels whose x + 1 is an odd multiple of `stride`: `across` in each row. Only one
 * thread in `spacing` takes one, which spreads the first levels' few long searches over the GPU.
 */
static __global__ void solve_level(Field field, int stride, unsigned across, unsigned spacing)
{
    size_t position = thread_in_grid() / spacing;
    bool has_one = threadIdx.x % spacing == 0 && position < (size_t)across * field.height;
    Search search = {0, 0, 0, -1};
    int *nearest = field.nearest;
    if (has_one) {
        int x = (int)(2 * (position % across) + 1) * stride - 1, y = (int)(position / across);
        size_t at = (size_t)y * field.width + x;
        nearest += at;
        int gap = field.gaps[at]; /* no column farther than that can be nearer */
        search = {x, y, max(x < stride ? 0 : nearest[-stride], x - gap),
                  min(x + stride < field.width ? nearest[stride] : field.width - 1, x + gap)};
    }
    bool is_long = search.last - search.first >= LONG_SEARCH;
    int column = is_long ? 0 : scan(field, search, 0, 1).column;
    for (unsigned left = __ballot_sync(ALL_LANES, is_long); left; left &= left - 1) {
        int owner = __ffs(left) - 1, found = scan_together(field, search, owner);
        if ((int)(threadIdx.x % WARP) == owner)
            column = found;
    }
    if (has_one)
        *nearest = column;
}

static __global__ void store_distances(Field field, FvImage dst, Patches patches)
{
    Spots spots = spots_in(patches, warp_in_grid());
    float values[SPOTS] = {};
#pragma unroll
    for (int k = 0; k < SPOTS; k++) {
        if (k >= spots.count)
            continue;
        size_t row = (size_t)(spots.y + k * spots.step_y) * field.width;
        int x = spots.x + k * spots.step_x, column = field.nearest[row + x];
        int gap = field.gaps[row + column];
        values[k] = gap == FAR ? INFINITY : sqrtf((float)squared_distance(gap, x - column));
    }
    store_spots(dst, spots, 0, values);
}

void gpu_distance(FvStream *s, FvImage dst, FvImage src)
{
    int band_count = FV_DIV_UP(src.height, BAND);
    size_t all_bands = (size_t)src.width * band_count;
    Scratch<Band> bands(s, all_bands);
    Scratch<int> gaps(s, fv_pixel_count(src)), nearest(s, fv_pixel_count(src));
    Field field = {src.width, src.height, band_count, bands.get(), gaps.get(), nearest.get()};

    launch(s, find_zeros, grid_for(all_bands), field, src);
    launch(s, link_bands, {dim3(FV_DIV_UP(src.width, WARP), 2), dim3(WARP)}, field);
    launch(s, find_gaps, grid_for(all_bands), field);
    for (int stride = 1 << (31 - __builtin_clz(src.width)); stride > 0; stride /= 2) {
        unsigned across = (src.width / stride + 1) / 2;
        unsigned spacing = 2 * stride >= LONG_SEARCH ? WARP : 1;
        launch(s, solve_level, grid_for((size_t)across * src.height * spacing), field, stride,
               across, spacing);
    }
    Patches patches = patches_of(dst);
    launch(s, store_distances, grid_for(patches), field, dst, patches);
}

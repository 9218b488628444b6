/* Connected components by union-find over the pixels in raster order. A link always points to an
 * earlier pixel, so each root is its component's first, whichever thread wins a race. A warp finds
 * its runs with one ballot, and only the pixel where two runs first touch makes a union. Bound by
 * the latency of following links. */
#include "gpu/kernels/primitives.cuh"
#include "gpu/kernels/samples.cuh"
#include "gpu/kernels/union_find.cuh"

enum { BACKGROUND = -1, THREADS = 1024 };

DEVICE bool equals_neighbor(const FvImage &labels, FvTriple at, FvTriple step)
{
    const int *own = (const int *)labels.data + offset_of(labels, at);
    return *own == own[offset_of(labels, step)];
}

/* With LABELS, src is I32 and only equal neighbors connect. */
template <bool LABELS> static __global__ void link_runs(Forest forest, FvImage src)
{
    int i = (int)thread_in_grid(), lane = threadIdx.x % WARP;
    FvTriple at = place_of(src, i);
    bool is_set = i < forest.count && read_sample(src, at) != 0;
    unsigned set = __ballot_sync(ALL_LANES, is_set);
    bool breaks = at.x == 0 || (LABELS && is_set && !equals_neighbor(src, at, {-1, 0, 0}));
    unsigned starts = set & (~(set << 1) | __ballot_sync(ALL_LANES, breaks));
    if (i < forest.count)
        forest.links[i] = is_set ? i - __clz(starts << (WARP - 1 - lane)) : BACKGROUND;
}

/* One set pixel, and the neighbors before it. */
template <bool LABELS> struct Pixel {
    const FvImage &src;
    int *links, index;
    FvTriple at;

    __device__ int index_of(FvTriple step) const
    {
        return index + (step.z * src.height + step.y) * src.width + step.x;
    }

    __device__ bool connects(FvTriple step) const
    {
        return (unsigned)(at.x + step.x) < (unsigned)src.width &&
               (unsigned)(at.y + step.y) < (unsigned)src.height &&
               (LABELS ? equals_neighbor(src, at, step) : links[index_of(step)] != BACKGROUND);
    }

    __device__ void join(FvTriple step) const
    {
        unite(links, index, index_of(step));
    }
};

template <bool LABELS>
DEVICE void join_row_above(const Pixel<LABELS> &pixel, bool left, bool diagonals)
{
    bool up_left = pixel.connects({-1, -1, 0});
    if (pixel.connects({0, -1, 0})) {
        if (!left || !up_left)
            pixel.join({0, -1, 0});
    } else if (diagonals) {
        if (up_left && !left)
            pixel.join({-1, -1, 0});
        if (pixel.connects({1, -1, 0}) && !pixel.connects({1, 0, 0}))
            pixel.join({1, -1, 0});
    }
}

/* What the pixel on the left touches, that one joins. */
template <bool LABELS>
DEVICE void join_plane_before(const Pixel<LABELS> &pixel, bool left, bool diagonals)
{
    if (pixel.connects({0, 0, -1})) {
        if (!left || !pixel.connects({-1, 0, -1}))
            pixel.join({0, 0, -1});
        return;
    }
    for (int dy = -1; diagonals && dy <= 1; dy++)
        for (int dx = left ? 1 : -1; dx <= 1; dx++)
            if (pixel.connects({dx, dy, -1}))
                pixel.join({dx, dy, -1});
}

template <bool LABELS> static __global__ void unite_runs(Forest forest, FvImage src, bool diagonals)
{
    int i = (int)thread_in_grid();
    if (i >= forest.count || forest.links[i] == BACKGROUND)
        return;
    Pixel<LABELS> pixel = {src, forest.links, i, place_of(src, i)};
    bool left = pixel.connects({-1, 0, 0});
    if (left && threadIdx.x % WARP == 0)
        pixel.join({-1, 0, 0});
    join_row_above(pixel, left, diagonals);
    if (pixel.at.z > 0)
        join_plane_before(pixel, left, diagonals);
}

/* Numbers each block's roots from 1, and says how many it has. */
static __global__ void __launch_bounds__(THREADS)
    number_roots(int *labels, int *root_counts, Forest forest)
{
    int i = (int)thread_in_grid();
    bool is_root = i < forest.count && forest.links[i] == i;
    Span<int> roots = block_prefix_sum<THREADS, int>(is_root);
    if (is_root)
        labels[i] = roots.start + 1;
    if (threadIdx.x == 0)
        root_counts[blockIdx.x] = roots.total;
}

/* One block turns each count into the sum of those before it. */
static __global__ void __launch_bounds__(THREADS)
    accumulate(int *root_counts, int blocks, double *component_count)
{
    int carried = 0;
    for (int first = 0; first < blocks; first += THREADS) {
        int i = first + (int)threadIdx.x;
        Span<int> roots = block_prefix_sum<THREADS>(i < blocks ? root_counts[i] : 0);
        if (i < blocks)
            root_counts[i] = carried + roots.start;
        carried += roots.total;
    }
    if (threadIdx.x == 0)
        *component_count = carried;
}

static __global__ void write_labels(int *labels, const int *numbers, const int *roots_before,
                                    Forest forest)
{
    int i = (int)thread_in_grid();
    if (i >= forest.count)
        return;
    int link = forest.links[i];
    int root = link == BACKGROUND ? BACKGROUND : root_of(forest.links, link);
    labels[i] = root == BACKGROUND ? 0 : roots_before[root / THREADS] + numbers[root];
}

void gpu_number_trees(FvStream *s, FvImage dst, FvImage count, Forest forest)
{
    size_t pixels = forest.count;
    Grid wide = grid_for(pixels, THREADS);
    Scratch<int> numbers(s, pixels), root_counts(s, wide.blocks.x);
    launch(s, number_roots, wide, numbers.get(), root_counts.get(), forest);
    launch(s, accumulate, {dim3(1), dim3(THREADS)}, root_counts.get(), (int)wide.blocks.x,
           (double *)count.data);
    launch(s, write_labels, grid_for(pixels), (int *)dst.data, numbers.get(), root_counts.get(),
           forest);
}

void gpu_label(FvStream *s, FvImage dst, FvImage count, FvImage src, bool diagonals)
{
    size_t pixels = fv_pixel_count(src);
    Scratch<int> links(s, pixels);
    Forest forest = {links.get(), src.width, (int)pixels};
    bool labels = src.type == FV_I32;
    launch(s, labels ? link_runs<true> : link_runs<false>, grid_for(pixels), forest, src);
    launch(s, labels ? unite_runs<true> : unite_runs<false>, grid_for(pixels), forest, src,
           diagonals);
    gpu_number_trees(s, dst, count, forest);
}

/* Connected components by union-find over the pixels in raster order. A link always points to an
 * earlier pixel, so each root is its component's first, whichever thread wins a race. A warp finds
 * its runs with one ballot, and only the pixel where two runs first touch makes a union. Bound by
 * the latency of following links. */
#include "gpu/kernels/primitives.cuh"
#include "gpu/kernels/samples.cuh"
#include "gpu/kernels/union_find.cuh"

enum { BACKGROUND = -1, THREADS = 1024 };

DEVICE bool equals_neighbor(const FvImage &labels, int x, int y, int dx, int dy)
{
    const int *at = (const int *)labels.data + offset_of(labels, x, y, 0);
    return *at == at[dx * labels.x_stride + dy * labels.y_stride];
}

/* With LABELS, src is I32 and only equal neighbors connect. */
template <bool LABELS> static __global__ void link_runs(Forest forest, FvImage src)
{
    int i = (int)thread_in_grid(), lane = threadIdx.x % WARP, x = i % forest.width;
    bool is_set = i < forest.count && read_sample(src, x, i / forest.width, 0) != 0;
    unsigned set = __ballot_sync(ALL_LANES, is_set);
    bool breaks = x == 0 || (LABELS && is_set && !equals_neighbor(src, x, i / forest.width, -1, 0));
    unsigned starts = set & (~(set << 1) | __ballot_sync(ALL_LANES, breaks));
    if (i < forest.count)
        forest.links[i] = is_set ? i - __clz(starts << (WARP - 1 - lane)) : BACKGROUND;
}

template <bool LABELS> static __global__ void unite_runs(Forest forest, FvImage src, bool diagonals)
{
    int i = (int)thread_in_grid(), x = i % forest.width, above = i - forest.width;
    int *links = forest.links;
    if (i >= forest.count || links[i] == BACKGROUND)
        return;
    auto connects = [&](int dx, int dy) {
        return LABELS ? equals_neighbor(src, x, i / forest.width, dx, dy)
                      : links[i + dy * forest.width + dx] != BACKGROUND;
    };
    bool left = x > 0 && connects(-1, 0);
    if (left && threadIdx.x % WARP == 0)
        unite(links, i, i - 1);
    if (above < 0)
        return;

    bool up_left = x > 0 && connects(-1, -1);
    if (connects(0, -1)) {
        if (!left || !up_left)
            unite(links, i, above);
    } else if (diagonals) {
        if (up_left && !left)
            unite(links, i, above - 1);
        if (x + 1 < forest.width && connects(1, -1) && !connects(1, 0))
            unite(links, i, above + 1);
    }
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
    if (pixels > INT32_MAX - THREADS) {
        fv_fail(s->error, FV_TOO_LARGE, "Labels need an image of under 2 billion pixels.");
        return;
    }
    Scratch<int> links(s, pixels);
    Forest forest = {links.get(), src.width, (int)pixels};
    bool labels = src.type == FV_I32;
    launch(s, labels ? link_runs<true> : link_runs<false>, grid_for(pixels), forest, src);
    launch(s, labels ? unite_runs<true> : unite_runs<false>, grid_for(pixels), forest, src,
           diagonals);
    gpu_number_trees(s, dst, count, forest);
}

/* The union-find of label.cu over runs of equal labels. A small set's root is then linked to the
 * pixel before it, like any other. Bound by the latency of following links. */
#include "gpu/kernels/primitives.cuh"
#include "gpu/kernels/union_find.cuh"

static __global__ void link_equal_runs(Forest forest, const int *labels)
{
    int i = (int)thread_in_grid(), lane = threadIdx.x % WARP;
    bool is_inside = i < forest.count;
    bool continues = is_inside && lane > 0 && i % forest.width > 0 && labels[i - 1] == labels[i];
    unsigned starts = __ballot_sync(ALL_LANES, !continues);
    if (is_inside)
        forest.links[i] = i - __clz(starts << (WARP - 1 - lane));
}

static __global__ void unite_equal_runs(Forest forest, const int *labels)
{
    int i = (int)thread_in_grid(), above = i - forest.width;
    if (i >= forest.count)
        return;
    bool left = i % forest.width > 0 && labels[i - 1] == labels[i];
    if (left && threadIdx.x % WARP == 0)
        unite(forest.links, i, i - 1);
    if (above >= 0 && labels[above] == labels[i] && !(left && labels[above - 1] == labels[i]))
        unite(forest.links, i, above);
}

/* One atomic for each run of a warp's pixels that share a root. */
static __global__ void measure_sets(int *areas, Forest forest)
{
    int i = (int)thread_in_grid(), lane = threadIdx.x % WARP;
    int root = i < forest.count ? root_of(forest.links, i) : -1;
    bool starts = root != __shfl_up_sync(ALL_LANES, root, 1) || lane == 0;
    unsigned later = __ballot_sync(ALL_LANES, starts) >> lane >> 1;
    if (starts && root >= 0)
        atomicAdd(areas + root, later ? __ffs(later) : WARP - lane);
}

static __global__ void give_up_small_sets(Forest forest, const int *areas, int least_area)
{
    int i = (int)thread_in_grid();
    if (i > 0 && i < forest.count && forest.links[i] == i && areas[i] < least_area)
        forest.links[i] = i % forest.width ? i - 1 : i - forest.width;
}

void gpu_enforce_connectivity(FvStream *s, FvImage dst, FvImage count, FvImage labels,
                              int least_area)
{
    size_t pixels = fv_pixel_count(dst);
    Scratch<int> links(s, pixels);
    Forest forest = {links.get(), dst.width, (int)pixels};
    int *areas = (int *)dst.data; /* until the numbers are written */
    gpu_clear(s, areas, fv_image_bytes(dst));
    launch(s, link_equal_runs, grid_for(pixels), forest, (const int *)labels.data);
    launch(s, unite_equal_runs, grid_for(pixels), forest, (const int *)labels.data);
    launch(s, measure_sets, grid_for(pixels), areas, forest);
    launch(s, give_up_small_sets, grid_for(pixels), forest, (const int *)areas, least_area);
    gpu_number_trees(s, dst, count, forest);
}

/* A launch for each level of ranges, and then a thread for each sample, of which those at a peak
 * walk both ways. Bound by the longest walk in each warp. */
#include "gpu/kernels/primitives.cuh"
#include "gpu/runtime/launch.cuh"

#include "backend/formulas/prominence.h"

static __global__ void gather_ranges(const __grid_constant__ FvMinMaxTree tree, int level)
{
    int index = (int)thread_in_grid();
    if (index < tree.lengths[level])
        fv_gather_range(&tree, level, index);
}

static __global__ void mark_peaks(float *dst, const __grid_constant__ FvMinMaxTree tree)
{
    int at = (int)thread_in_grid();
    if (at < tree.lengths[0])
        fv_mark_peak(dst, &tree, at);
}

void gpu_prominence(FvStream *s, FvImage dst, FvImage src)
{
    FvMinMaxTree tree = fv_range_tree(src);
    Scratch<FvMinMax> ranges(s, tree.range_count + 1);
    tree.ranges = ranges.get();
    for (int level = 1; level < tree.level_count; level++)
        launch(s, gather_ranges, grid_for(tree.lengths[level]), tree, level);
    gpu_clear(s, dst.data, fv_image_bytes(dst));
    launch(s, mark_peaks, grid_for(src.width), (float *)dst.data, tree);
}

/* Array operations: a grid that fills the GPU strides over the indices. Bound by memory. */
#include "gpu/graph/stages.cuh"

#include "gpu/graph/rules.cuh"
#include "gpu/runtime/launch.cuh"

#include "graph/rules/array_ops.h"

namespace
{

constexpr unsigned THREADS = 256, BLOCKS_A_PROCESSOR = 16;

#define DO(name, rule)         \
    if (OP == FV_ARRAY_##name) \
        rule(&arrays, i);
#define TOTAL(name, rule)      \
    if (OP == FV_ARRAY_##name) \
        rule(&arrays, &own, i);

template <FvArrayOp OP>
__global__ void __launch_bounds__(THREADS)
    do_indices(const FvGraphArrays arrays, uint32_t count, FvTotals *totals)
{
    __shared__ FvTotals of_block;
    FvTotals own = fv_no_totals();
    for (uint32_t i = (uint32_t)thread_in_grid(); i < count; i += gridDim.x * THREADS) {
        FV_ARRAY_OPS(DO, TOTAL)
    }
    if (!totals)
        return;
    if (threadIdx.x == 0)
        of_block = fv_no_totals();
    __syncthreads();
    share_warp_totals(&of_block, own);
    __syncthreads();
    if (threadIdx.x == 0)
        share_block_totals(totals, of_block);
}

#define KERNEL(name, rule) do_indices<FV_ARRAY_##name>,

void run_array_op(FvStream *s, FvArrayOp op, const FvGraphArrays *arrays, uint32_t count,
                  FvTotals *totals)
{
    static void (*const kernels[])(FvGraphArrays, uint32_t,
                                   FvTotals *) = {FV_ARRAY_OPS(KERNEL, KERNEL)};
    size_t most = (size_t)gpu_properties(s).multiProcessorCount * BLOCKS_A_PROCESSOR * THREADS;
    Grid grid = grid_for(FV_MIN(count, most), THREADS);
    if (!totals) {
        launch(s, kernels[op], grid, *arrays, count, (FvTotals *)nullptr);
        return;
    }
    Scratch<FvTotals> on_gpu(s, 1);
    gpu_upload(s, on_gpu.get(), totals, sizeof *totals);
    launch(s, kernels[op], grid, *arrays, count, on_gpu.get());
    gpu_download(s, totals, on_gpu.get(), sizeof *totals);
    gpu_wait(s);
}

} // namespace

const FvGraphStages gpu_graph_stages = {run_array_op, gpu_sort_digit, DIGIT_BITS, gpu_solve,
                                        gpu_first_fit};

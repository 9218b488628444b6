/* Kernels whose launches small jobs can share: see branch.cuh.
 *
 * Such a kernel is written as a DEVICE function. Its grid has two dimensions and its blocks one. It
 * must read neither blockIdx.z, which picks the call in a shared launch, nor gridDim, which is then
 * that of the largest. */
#pragma once

#include "gpu/runtime/branch.cuh"
#include "gpu/runtime/launch.cuh"

template <typename First, typename... Rest> struct Arguments {
    First first;
    Arguments<Rest...> rest;
};

template <typename Last> struct Arguments<Last> {
    Last first;
};

template <typename First, typename... Rest>
static Arguments<First, Rest...> pack_arguments(const First &first, const Rest &...rest)
{
    if constexpr (sizeof...(Rest) == 0)
        return {first};
    else
        return {first, pack_arguments(rest...)};
}

template <auto KERNEL, typename First, typename... Rest, typename... Unpacked>
DEVICE void call_with(const Arguments<First, Rest...> &arguments, const Unpacked &...unpacked)
{
    if constexpr (sizeof...(Rest) == 0)
        KERNEL(unpacked..., arguments.first);
    else
        call_with<KERNEL>(arguments.rest, unpacked..., arguments.first);
}

template <typename Packed> struct TableEntry {
    uint2 blocks;
    alignas(ENTRY_ALIGNMENT) Packed arguments;
};

template <auto KERNEL, int THREADS, int BLOCKS, typename Packed>
static __global__ void RESIDENT(THREADS, BLOCKS) run_alone(const __grid_constant__ Packed arguments)
{
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize(); /* see launch_early */
#endif
    call_with<KERNEL>(arguments);
}

template <auto KERNEL, int THREADS, int BLOCKS, typename Packed>
static __global__ void RESIDENT(THREADS, BLOCKS)
    run_shared(const TableEntry<Packed> *__restrict__ table)
{
    const TableEntry<Packed> &entry = table[blockIdx.z];
    if (blockIdx.x >= entry.blocks.x || blockIdx.y >= entry.blocks.y)
        return;
    /* A copy can stay in registers, since no store could change it. */
    if constexpr (sizeof(Packed) <= 256)
        call_with<KERNEL>(Packed(entry.arguments));
    else
        call_with<KERNEL>(entry.arguments);
}

template <auto KERNEL, int THREADS, int BLOCKS, typename Packed>
static void launch_calls(FvStream *s, Grid grid, const void *arguments, const void *table,
                         int count)
{
    grid.blocks.z = count;
    if (count == 1)
        launch(s, run_alone<KERNEL, THREADS, BLOCKS, Packed>, grid, *(const Packed *)arguments);
    else
        launch(s, run_shared<KERNEL, THREADS, BLOCKS, Packed>, grid,
               (const TableEntry<Packed> *)table);
}

/* As launch, for a DEVICE function. A block has at most THREADS, and BLOCKS is as for RESIDENT.
 * From Hopper on, the kernel starts while the one before it winds down, and waits for that itself
 * (a programmatic dependent launch), which saves about 2 microseconds. */
template <auto KERNEL, int THREADS, int BLOCKS = 0, typename... Values>
static void launch_early(FvStream *s, Grid grid, const Values &...values)
{
    grid.starts_early = gpu_device(s->device)->kernels_can_wait;
    launch(s, run_alone<KERNEL, THREADS, BLOCKS, Arguments<Values...>>, grid,
           pack_arguments(values...));
}

/* The same, or on a branch a share of a launch. */
template <auto KERNEL, int THREADS, int BLOCKS = 0, typename... Values>
static void launch_shareable(FvStream *s, Grid grid, const Values &...values)
{
    using Packed = Arguments<Values...>;
    static_assert(alignof(Packed) <= ENTRY_ALIGNMENT);
    Branch *branch = ((GpuStream *)s)->branch;
    if constexpr (sizeof(Packed) <= MOST_SHARED_ARGUMENT_BYTES) {
        if (branch && !fv_failed(s->error)) {
            Packed arguments = pack_arguments(values...);
            return branch_note(branch, launch_calls<KERNEL, THREADS, BLOCKS, Packed>, grid,
                               &arguments, sizeof arguments);
        }
    }
    launch_early<KERNEL, THREADS, BLOCKS>(s, grid, values...);
}

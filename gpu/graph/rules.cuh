/* Compiles the graph rules for the GPU, and gathers what a block's threads push and total. */
#pragma once

#include "gpu/runtime/prelude.cuh"

#define FV_RULE DEVICE
#include "graph/rules/base.h"

using Wide = unsigned long long; /* as CUDA's atomics spell it */

/* Plain loads, so that what every thread reads, such as a giant component's root, comes from the
 * multiprocessor's own cache. */
DEVICE uint32_t load_relaxed(const uint32_t *at)
{
    return *at;
}

DEVICE uint64_t load_relaxed64(const uint64_t *at)
{
    return *at;
}

DEVICE void store_relaxed(uint32_t *at, uint32_t value)
{
    *at = value;
}

DEVICE void store_relaxed64(uint64_t *at, uint64_t value)
{
    *at = value;
}

DEVICE uint32_t compare_and_swap(uint32_t *at, uint32_t expected, uint32_t value)
{
    return atomicCAS(at, expected, value);
}

DEVICE uint64_t compare_and_swap64(uint64_t *at, uint64_t expected, uint64_t value)
{
    return atomicCAS((Wide *)at, (Wide)expected, (Wide)value);
}

DEVICE uint32_t fetch_min(uint32_t *at, uint32_t value)
{
    return atomicMin(at, value);
}

DEVICE uint64_t fetch_min64(uint64_t *at, uint64_t value)
{
    return atomicMin((Wide *)at, (Wide)value);
}

DEVICE uint32_t fetch_decrement(uint32_t *at)
{
    return atomicSub(at, 1U);
}

DEVICE void fetch_add64(uint64_t *at, uint64_t value)
{
    atomicAdd((Wide *)at, (Wide)value);
}

DEVICE void fetch_or(uint32_t *at, uint32_t bits)
{
    atomicOr(at, bits);
}

DEVICE double times(double a, double b)
{
    return __dmul_rn(a, b);
}

DEVICE uint32_t lowest_bit(uint32_t bits)
{
    return __ffs((int)bits) - 1;
}

DEVICE unsigned lane_in_warp()
{
    return threadIdx.x % WARP;
}

/* A warp's pushes wait here, in shared memory, so that many take one atomic on the list's size. */
struct Outbox {
    static constexpr uint32_t ROOM = 256;
    uint32_t *list, *list_size;
    uint32_t count;
    uint32_t items[ROOM];
};

DEVICE void push(Outbox *outbox, uint32_t item)
{
    uint32_t slot = atomicAdd(&outbox->count, 1U);
    if (slot < Outbox::ROOM) {
        outbox->items[slot] = item;
        return;
    }
    uint32_t position = atomicAdd(outbox->list_size, 1U);
    if (outbox->list)
        outbox->list[position] = item;
}

/* For a whole warp. It leaves fewer than `enough` items where they are. */
DEVICE void flush(Outbox *outbox, uint32_t enough)
{
    __syncwarp();
    uint32_t count = FV_MIN(outbox->count, Outbox::ROOM), position = 0;
    __syncwarp();
    if (count < enough)
        return;
    if (lane_in_warp() == 0) {
        position = atomicAdd(outbox->list_size, count);
        outbox->count = 0;
    }
    position = __shfl_sync(ALL_LANES, position, 0);
    for (uint32_t i = lane_in_warp(); outbox->list && i < count; i += WARP)
        outbox->list[position + i] = outbox->items[i];
    __syncwarp();
}

/* Gives each of `lanes` neighboring lanes the fold of their values. For a whole warp. */
DEVICE uint64_t fold_lanes(FvFold fold, uint64_t value, unsigned lanes)
{
    for (unsigned reach = 1; fold != FV_NO_FOLD && reach < lanes; reach *= 2)
        value = folded(fold, value, __shfl_xor_sync(ALL_LANES, (Wide)value, (int)reach));
    return value;
}

DEVICE void fold_into(FvFold fold, uint64_t *shared, uint64_t value)
{
    if (value != empty_fold(fold) && fold == FV_LEAST)
        fetch_min64(shared, value);
    else if (value != empty_fold(fold))
        fetch_add64(shared, value);
}

DEVICE void fold_warp_into(FvFold fold, uint64_t *shared, uint64_t value)
{
    if (!__any_sync(ALL_LANES, value != empty_fold(fold)))
        return;
    value = fold_lanes(fold, value, WARP);
    if (lane_in_warp() == 0)
        fold_into(fold, shared, value);
}

DEVICE void share_warp_totals(FvTotals *of_block, const FvTotals &own)
{
    fold_warp_into(FV_SUM, &of_block->sum, own.sum);
    fold_warp_into(FV_SUM, &of_block->other_sum, own.other_sum);
    fold_warp_into(FV_LEAST, &of_block->least, own.least);
}

DEVICE void share_block_totals(FvTotals *of_grid, const FvTotals &of_block)
{
    fold_into(FV_SUM, &of_grid->sum, of_block.sum);
    fold_into(FV_SUM, &of_grid->other_sum, of_block.other_sum);
    fold_into(FV_LEAST, &of_grid->least, of_block.least);
}

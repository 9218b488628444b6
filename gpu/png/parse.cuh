/* The first half of deflating a band: from its bytes to literals and matches. Only deflate.cu
 * includes this. All of a block's threads call each function that takes a whole band. */
#pragma once

#include "gpu/png/stages.cuh"

namespace png
{

constexpr int SEGMENTS = 16;
constexpr int BAND_THREADS = SEGMENTS * WARP;
constexpr int TABLE_BITS = 13;

/* What one code word says: a literal, FV_END_OF_BLOCK plus a length, or this plus a distance less
 * one. A segment's items lie at its start. Before that, each position has its hint there. */
using Item = uint16_t;
constexpr Item DISTANCE_ITEM = 0x8000;

DEVICE FvSymbol symbol_of(Item item)
{
    if (item >= DISTANCE_ITEM)
        return fv_distance_symbol(item - DISTANCE_ITEM + 1);
    return item > FV_END_OF_BLOCK ? fv_length_symbol(item - FV_END_OF_BLOCK) : FvSymbol{item, {}};
}

struct Band {
    const uint8_t *bytes;
    Item *items;
    int segment;       /* the bytes that one warp parses; no match runs past its end */
    int size, history; /* the bytes before it that a match may copy */
    int step, pitch;   /* of a pixel and of a scanline, or 0 for one that is out of reach */
};

/* Gives each position a hint: how far back its first bytes were last seen, or 0. The block takes
 * the positions in rounds, and a round sees only those before it, so timing decides nothing. */
DEVICE void find_hints(Band band, uint32_t *latest)
{
    for (int i = threadIdx.x; i < 1 << TABLE_BITS; i += BAND_THREADS)
        latest[i] = 0;
    auto fetch = [&](int at) { return at + 8 <= band.size ? load_eight(band.bytes + at) : 0; };
    auto entry_of = [&](uint64_t bytes) {
        return latest + fv_match_hash((uint32_t)bytes, TABLE_BITS);
    };
    auto enter = [&](int at, uint64_t bytes) {
        if (bytes << 8 >> 8 != bytes >> 8) /* a run needs no table */
            atomicMax(entry_of(bytes), (uint32_t)(at + FV_DEFLATE_WINDOW + 1));
    };
    __syncthreads();
#pragma unroll 4
    for (int at = (int)threadIdx.x - band.history; at < 0; at += BAND_THREADS)
        enter(at, fetch(at));
    uint64_t coming = fetch((int)threadIdx.x);
    for (int round = 0; round < band.size; round += BAND_THREADS) {
        int at = round + (int)threadIdx.x;
        uint64_t bytes = coming;
        coming = fetch(at + BAND_THREADS);
        __syncthreads();
        uint32_t distance = at + FV_DEFLATE_WINDOW + 1 - *entry_of(bytes);
        __syncthreads();
        if (at < band.size)
            band.items[at] = at + 8 <= band.size && distance <= FV_DEFLATE_WINDOW ? distance : 0;
        enter(at, bytes);
    }
    __syncthreads();
}

/* `counts` is scratch. */
DEVICE void set_prices(Band band, uint8_t *prices, uint32_t *counts)
{
    if (threadIdx.x < 256)
        counts[threadIdx.x] = 0;
    __syncthreads();
    for (int at = threadIdx.x * FV_PRICE_STRIDE; at < band.size;
         at += BAND_THREADS * FV_PRICE_STRIDE)
        atomicAdd(&counts[band.bytes[at]], 1U);
    __syncthreads();
    if (threadIdx.x < 256)
        prices[threadIdx.x] =
            fv_literal_price(counts[threadIdx.x], FV_DIV_UP(band.size, FV_PRICE_STRIDE));
    __syncthreads();
}

/* Of the bytes at `at`, which begin with `first`, and those that begin with `earlier`. */
DEVICE int common_length(const uint8_t *at, int distance, uint64_t first, uint64_t earlier,
                         int limit)
{
    uint64_t differences = first ^ earlier;
    int length = 0;
    while (!differences && length + 8 < limit) {
        length += 8;
        differences = load_eight(at + length) ^ load_eight(at + length - distance);
    }
    length += differences ? fv_trailing_zeros(differences) / 8 : 8;
    return FV_MIN(length, limit);
}

/* What the bytes from each lane's position on would cost as literals. The whole warp calls both. */
struct LiteralCost {
    uint32_t before; /* this lane's byte, and in the upper half, the one a warp's width later */

    __device__ LiteralCost(Band band, const uint8_t *prices, int at)
    {
        auto price = [&](int i) -> uint32_t { return i < band.size ? prices[band.bytes[i]] : 0; };
        uint32_t own = price(at) | price(at + WARP) << 16;
        uint32_t running = warp_prefix_sum(own);
        before = running - own + (__shfl_sync(ALL_LANES, running, WARP - 1) << 16);
    }

    /* Bytes past a warp's width count at the least price. */
    __device__ int for_length(int length) const
    {
        int priced = FV_MIN(length, (int)WARP);
        int end = (int)threadIdx.x % WARP + priced;
        uint32_t sums = __shfl_sync(ALL_LANES, before, end % WARP);
        return (int)(end < WARP ? sums & 0xFFFF : sums >> 16) - (int)(before & 0xFFFF) +
               FV_LEAST_PRICE * (length - priced);
    }
};

/* The match that saves the most, or 0. The whole warp calls it, also lanes past the end. */
DEVICE FvToken best_match(Band band, const uint8_t *prices, int at, int end)
{
    int limit = FV_MIN(end - at, (int)FV_MAX_MATCH);
    const uint8_t *bytes = band.bytes + FV_MIN(at, end - 1);
    int distances[] = {1, band.step, limit > 0 ? band.items[at] : 0, band.pitch};
    uint64_t first = load_eight(bytes);
    uint64_t earlier[FV_COUNT(distances)];
#pragma unroll
    for (int i = 0; i < FV_COUNT(distances); i++) {
        bool in_reach =
            limit >= FV_MIN_MATCH && distances[i] > 0 && distances[i] <= band.history + at;
        earlier[i] = in_reach ? load_eight(bytes - distances[i]) : ~first;
    }

    LiteralCost cost(band, prices, at);
    FvToken best = 0;
    int best_saving = 0;
#pragma unroll
    for (int i = 0; i < FV_COUNT(distances); i++) {
        bool begins = (uint32_t)first == (uint32_t)earlier[i] && fv_match_length(best) < limit;
        if (!__any_sync(ALL_LANES, begins))
            continue;
        int length = begins ? common_length(bytes, distances[i], first, earlier[i], limit) : 0;
        FvToken match = fv_match(length, FV_MAX(distances[i], 1));
        int saving = cost.for_length(length) - fv_match_price(match);
        best = saving > best_saving ? match : best;
        best_saving = FV_MAX(saving, best_saving);
    }
    return best;
}

/* Which of a warp's 32 positions begin what, and how many bytes all that covers. */
struct Choice {
    unsigned literals, matches;
    int covered;
};

/* Greedy from the left, but a match gives way to a clearly longer one a byte later. */
DEVICE Choice choose(int length, int positions)
{
    int next_length = __shfl_down_sync(ALL_LANES, length, 1);
    unsigned offered = __ballot_sync(ALL_LANES, length > 0 && next_length <= length + 1);
    Choice choice = {};
    while (choice.covered < positions) {
        unsigned ahead = ALL_LANES << choice.covered;
        if (!(offered & ahead)) {
            choice.literals |= ahead & ALL_LANES >> (WARP - positions);
            choice.covered = positions;
            break;
        }
        int first = __ffs((int)(offered & ahead)) - 1;
        choice.literals |= ahead & ((1U << first) - 1);
        choice.matches |= 1U << first;
        choice.covered = first + __shfl_sync(ALL_LANES, length, first);
    }
    return choice;
}

/* Parses this warp's segment, 32 positions at a time, and counts its symbols. Items never overtake
 * the hints that are still needed, since a match has fewer items than bytes. Returns how many. */
DEVICE int parse_segment(Band band, const uint8_t *prices, uint32_t *counts)
{
    int lane = threadIdx.x % WARP;
    int start = threadIdx.x / WARP * band.segment;
    int end = FV_MIN(start + band.segment, band.size);
    unsigned before = (1U << lane) - 1;
    int item_count = 0;
    for (int base = start; base < end;) {
        int at = base + lane;
        FvToken match = best_match(band, prices, at, end);
        Choice choice = choose(fv_match_length(match), FV_MIN(end - base, WARP));
        __syncwarp();
        Item *item = band.items + start + item_count + __popc(choice.literals & before) +
                     2 * __popc(choice.matches & before);
        auto emit = [&](int value) {
            *item++ = (Item)value;
            atomicAdd(&counts[symbol_of((Item)value).symbol], 1U);
        };
        if (choice.literals >> lane & 1) {
            emit(band.bytes[at]);
        } else if (choice.matches >> lane & 1) {
            emit(FV_END_OF_BLOCK + fv_match_length(match));
            emit(DISTANCE_ITEM + fv_match_distance(match) - 1);
        }
        item_count += __popc(choice.literals) + 2 * __popc(choice.matches);
        base += choice.covered;
    }
    return item_count;
}

} // namespace png

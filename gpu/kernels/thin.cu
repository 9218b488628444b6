/* Thins a packed mask by the tiles of backend/formulas/thinning.h. A warp holds a tile in
 * registers, four rows to a lane, and a launch takes it through eight rounds. Bound by the number
 * of launches, which is a sixteenth of the thickest shape's width. */
#include "gpu/kernels/bit_tiles.cuh"
#include "gpu/kernels/patches.cuh"
#include "gpu/kernels/primitives.cuh"

#include "backend/formulas/thinning.h"

enum { LANE_ROWS = FV_THIN_ROWS / WARP, THREADS = 128, LONGEST_BATCH = 16 };

DEVICE uint32_t &word_at(FvBitPlane plane, const BitTile &tile)
{
    return plane.words[(size_t)(tile.top + tile.lane) * plane.across + tile.column];
}

static __global__ void pack_plane(FvBitPlane plane, FvImage src)
{
    BitTile tile = bit_tile_of(plane.across, plane.height);
    unsigned word = pack(src, tile);
    if (tile.has_word)
        word_at(plane, tile) = word;
}

static __global__ void unpack_plane(FvImage dst, FvBitPlane plane)
{
    BitTile tile = bit_tile_of(plane.across, plane.height);
    unpack(dst, tile, tile.has_word ? word_at(plane, tile) : 0);
}

/* Returns the columns that changed. What the first and last lanes take for the rows beyond spoils
 * only the margins. */
DEVICE uint64_t peel(uint64_t (&rows)[LANE_ROWS], bool second_pass)
{
    uint64_t above = __shfl_up_sync(ALL_LANES, rows[LANE_ROWS - 1], 1), changes = 0;
    uint64_t below = __shfl_down_sync(ALL_LANES, rows[0], 1);
#pragma unroll
    for (int k = 0; k < LANE_ROWS; k++) {
        uint64_t row = rows[k];
        rows[k] = fv_thinned(above, row, k + 1 < LANE_ROWS ? rows[k + 1] : below, second_pass);
        changes |= row ^ rows[k];
        above = row;
    }
    return changes;
}

static __global__ void thin_tiles(FvBitPlane to, FvBitPlane from, int rounds, FvStableTiles stable,
                                  int *last_change, int turn)
{
    int column = (int)(warp_in_grid() % from.across), first = threadIdx.x % WARP * LANE_ROWS;
    int row = (int)(warp_in_grid() / from.across),
        top = row * FV_THIN_OWN_ROWS + first - FV_THIN_MARGIN;
    if (row >= stable.down)
        return;
    if (!fv_may_change(stable, column, row)) {
        if (first == 0)
            stable.now[warp_in_grid()] = true;
        return;
    }
    uint64_t rows[LANE_ROWS], changes = 0;
#pragma unroll
    for (int k = 0; k < LANE_ROWS; k++)
        changes |= rows[k] = fv_word_with_margins(from, column, top + k);
    for (int round = 0; round < rounds && __any_sync(ALL_LANES, changes != 0); round++) {
        changes = peel(rows, false);
        changes |= peel(rows, true);
    }
    bool is_own = first >= FV_THIN_MARGIN && first < FV_THIN_ROWS - FV_THIN_MARGIN, changed = false;
#pragma unroll
    for (int k = 0; k < LANE_ROWS; k++) {
        if (!is_own || top + k >= from.height)
            continue;
        size_t at = (size_t)(top + k) * from.across + column;
        uint32_t word = (uint32_t)(rows[k] >> FV_THIN_MARGIN);
        changed |= word != from.words[at];
        to.words[at] = word;
    }
    changed = __any_sync(ALL_LANES, changed);
    if (first == 0)
        stable.now[warp_in_grid()] = !changed;
    if (changed && first == 0)
        *last_change = turn;
}

void gpu_thin(FvStream *s, FvImage dst, FvImage src, int rounds)
{
    int across = FV_DIV_UP(src.width, WARP), down = FV_DIV_UP(src.height, FV_THIN_OWN_ROWS);
    size_t count = (size_t)across * src.height, tile_count = (size_t)across * down;
    Scratch<uint32_t> even(s, count), odd(s, count);
    Scratch<int> last_change(s, 1);
    Scratch<bool> first(s, tile_count), second(s, tile_count);
    FvStableTiles stable[2] = {{first.get(), second.get(), across, down},
                               {second.get(), first.get(), across, down}};
    FvBitPlane planes[2] = {{even.get(), across, src.height}, {odd.get(), across, src.height}};
    gpu_clear(s, last_change.get(), sizeof(int));
    gpu_clear(s, first.get(), tile_count);
    launch(s, pack_plane, grid_for_bit_tiles(src, THREADS), planes[0], src);

    Grid grid = grid_for(tile_count * WARP, THREADS);
    int turn = 0;
    do {
        for (int end = turn + FV_CLAMP(turn / 2, 2, LONGEST_BATCH); turn < end && rounds > 0;
             turn++, rounds -= FV_THIN_ROUNDS)
            launch(s, thin_tiles, grid, planes[1 - turn % 2], planes[turn % 2],
                   FV_MIN(rounds, FV_THIN_ROUNDS), stable[turn % 2], last_change.get(), turn + 1);
    } while (rounds > 0 && gpu_fetch(s, last_change.get()) == turn && fv_stream_alive(s));
    launch(s, unpack_plane, grid_for_bit_tiles(dst, THREADS), dst, planes[turn % 2]);
}

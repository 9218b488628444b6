/* First-fit coloring in one sweep. Warps take tiles of 32 vertices in order, so whatever a vertex
 * waits for is in the hands of a warp that is running. Each lane goes up its vertex's lesser
 * neighbors and notes their colors as they appear, and the whole warp helps it along a long row.
 * Bound by the longest chain of ascending neighbors, at a trip to the cache for each link between
 * warps. */
#include "gpu/graph/rules.cuh"
#include "gpu/graph/stages.cuh"
#include "gpu/runtime/launch.cuh"

#include "graph/rules/color.h"

namespace
{

constexpr uint32_t NEAR_WORDS = 32; /* the colors past these are noted in global memory */
constexpr uint32_t LONG_ROW = 4, IN_FLIGHT = 4;
constexpr uint32_t SLICE = 1 << 20; /* vertices to a launch */
constexpr uint32_t WARPS_A_PROCESSOR = 32;

struct Tile {
    uint32_t taken[WARP][NEAR_WORDS + 1];
    uint32_t colors[WARP];
};

/* A lane's position in its row. It is past the lesser neighbors once `neighbor` is not under
 * `vertex`. */
struct Cursor {
    uint32_t vertex, at, end, neighbor;
};

DEVICE uint32_t neighbor_at(const FvProblem &problem, uint32_t at, uint32_t end)
{
    return at < end ? __ldg(&problem.graph.out.targets[at]) : FV_NO_VERTEX;
}

/* FV_NO_VERTEX while the neighbor has none. */
DEVICE uint32_t color_of(const FvProblem &problem, const Tile &tile, uint32_t vertex,
                         uint32_t neighbor)
{
    return neighbor / WARP == vertex / WARP ? tile.colors[neighbor % WARP]
                                            : ((volatile uint32_t *)problem.labels)[neighbor];
}

DEVICE void note(const FvProblem &problem, Tile &tile, uint32_t vertex, uint32_t color)
{
    if (color < 32 * NEAR_WORDS) {
        atomicOr(&tile.taken[vertex % WARP][color / 32], 1U << color % 32);
    } else {
        mark_taken(&problem, vertex, color);
        __threadfence();
    }
}

DEVICE uint32_t least_free(const FvProblem &problem, const Tile &tile, uint32_t vertex,
                           uint32_t word)
{
    if (word < NEAR_WORDS)
        return 32 * word + lowest_bit(~tile.taken[vertex % WARP][word]);
    const volatile uint32_t *taken = taken_by(&problem, vertex);
    while (!~taken[word])
        word++;
    return 32 * word + lowest_bit(~taken[word]);
}

/* The warp moves one lane's cursor to the first neighbor that is greater, or has no color yet. */
DEVICE void help(const FvProblem &problem, Tile &tile, Cursor &own, int lane)
{
    uint32_t vertex = own.vertex / WARP * WARP + lane, end = __shfl_sync(ALL_LANES, own.end, lane);
    for (uint32_t left = __shfl_sync(ALL_LANES, own.at, lane);; left += IN_FLIGHT * WARP) {
        uint32_t neighbors[IN_FLIGHT], colors[IN_FLIGHT];
#pragma unroll
        for (uint32_t k = 0; k < IN_FLIGHT; k++)
            neighbors[k] = neighbor_at(problem, left + k * WARP + lane_in_warp(), end);
#pragma unroll
        for (uint32_t k = 0; k < IN_FLIGHT; k++)
            colors[k] = neighbors[k] < vertex ? color_of(problem, tile, vertex, neighbors[k])
                                              : FV_NO_VERTEX;
#pragma unroll
        for (uint32_t k = 0; k < IN_FLIGHT; k++) {
            if (colors[k] != FV_NO_VERTEX)
                note(problem, tile, vertex, colors[k]);
            unsigned stops = __ballot_sync(ALL_LANES, colors[k] == FV_NO_VERTEX);
            if (!stops)
                continue;
            uint32_t neighbor = __shfl_sync(ALL_LANES, neighbors[k], (int)lowest_bit(stops));
            if ((int)lane_in_warp() == lane)
                own = {vertex, left + k * WARP + lowest_bit(stops), end, neighbor};
            return;
        }
    }
}

/* The farther back the awaited vertex, the longer it will be, and polling slows those that work. */
DEVICE void rest(const Cursor &own)
{
    uint32_t gap = own.neighbor < own.vertex ? own.vertex - own.neighbor : FV_NO_VERTEX;
    if (__all_sync(ALL_LANES, gap > 16384))
        __nanosleep(1000);
}

DEVICE void color_tile(const FvProblem &problem, Tile &tile, uint32_t vertex)
{
    bool is_done = vertex >= problem.graph.vertices;
    Row row = is_done ? Row{0, 0} : row_of(&problem.graph, vertex, false);
    Cursor own = {vertex, row.first, row.end, neighbor_at(problem, row.first, row.end)};
    uint32_t *taken = tile.taken[lane_in_warp()], full_words = 0;
    for (uint32_t word = 0; word <= NEAR_WORDS; word++)
        taken[word] = 0;
    tile.colors[lane_in_warp()] = FV_NO_VERTEX;
    __syncwarp();

    while (!__all_sync(ALL_LANES, is_done)) {
        bool waits = own.neighbor < vertex;
        uint32_t next = waits ? neighbor_at(problem, own.at + 1, own.end) : FV_NO_VERTEX;
        uint32_t color = waits ? color_of(problem, tile, vertex, own.neighbor) : FV_NO_VERTEX;
        bool has_moved = color != FV_NO_VERTEX;
        if (has_moved) {
            note(problem, tile, vertex, color);
            own = {vertex, own.at + 1, own.end, next};
        }
        bool needs_help = has_moved && next < vertex && own.end - own.at > LONG_ROW;
        for (unsigned lanes = __ballot_sync(ALL_LANES, needs_help); lanes; lanes &= lanes - 1)
            help(problem, tile, own, (int)lowest_bit(lanes));
        __syncwarp();

        while (!~taken[full_words])
            full_words++;
        if (!is_done && own.neighbor >= vertex) {
            color = least_free(problem, tile, vertex, full_words);
            ((volatile uint32_t *)problem.labels)[vertex] = tile.colors[lane_in_warp()] = color;
            is_done = has_moved = true;
        }
        __syncwarp();
        if (!__any_sync(ALL_LANES, has_moved))
            rest(own);
    }
}

__global__ void __launch_bounds__(WARP)
    sweep(const FvProblem problem, uint32_t first, uint32_t end, uint32_t *tiles_taken)
{
    __shared__ Tile tile;
    for (;;) {
        uint32_t index = lane_in_warp() == 0 ? atomicAdd(tiles_taken, 1U) : 0;
        uint32_t left = first + __shfl_sync(ALL_LANES, index, 0) * WARP;
        if (left >= end)
            return;
        color_tile(problem, tile, left + lane_in_warp());
    }
}

} // namespace

void gpu_first_fit(FvStream *s, const FvProblem *problem)
{
    uint32_t vertices = problem->graph.vertices;
    Scratch<uint32_t> tiles_taken(s, FV_DIV_UP(vertices, SLICE));
    gpu_clear(s, tiles_taken.get(), FV_DIV_UP(vertices, SLICE) * sizeof(uint32_t));
    if (fv_failed(s->error))
        return;
    gpu_check(s, cudaMemsetAsync(problem->labels, 0xff, vertices * sizeof(uint32_t), gpu_handle(s)),
              "clearing memory");
    size_t most = (size_t)gpu_properties(s).multiProcessorCount * WARPS_A_PROCESSOR * WARP;
    for (uint32_t first = 0; first < vertices && fv_stream_alive(s); first += SLICE) {
        uint32_t count = FV_MIN(SLICE, vertices - first);
        launch(s, sweep, grid_for(FV_MIN(count, most), WARP), *problem, first, first + count,
               tiles_taken.get() + first / SLICE);
        gpu_pace(s);
    }
}

/* Floods to a fixed point by tiles of 32 x 32; backend/formulas/flood.h explains the keys. A warp
 * takes a tile into shared memory and sweeps it down, right, up and left, so a front crosses it in
 * one go. It then lists, for the next round, each neighbor whose rim it can lower. A rim that is
 * read while its owner writes it is at worst stale, and then that owner lists the reader. Bound by
 * the latency of the rounds, of which there are about as many as the longest way of the water has
 * tiles. In a volume, a tile first takes what the planes beside it offer, and when it has changed
 * it lists all of their tiles that it touches. */
#include "gpu/kernels/patches.cuh"
#include "gpu/kernels/primitives.cuh"

#include "backend/formulas/flood.h"

enum { SIDE = WARP, FRAMED = SIDE + 2, PITCH = FRAMED + 1, MIDDLE = 4 /* of nine tiles */ };
enum { MOST_SWEEPS = 12, TILES_A_PROCESSOR = 16, LONGEST_BATCH = 64, HOPS = 16 };

template <typename Key> struct Flood {
    Key *keys;
    const uint32_t *ground;
    FvLattice lattice;
    FvLattice tiles; /* and its neighbors */
    int tile_count;
    int *listed_in; /* for each tile, the last round that has it on its list */
    int *lists;     /* two: this round's and the next's */
    int *lengths;   /* three: those, and one that is being cleared */
};

/* The key that a neighbor's gives to a pixel on this ground. */
DEVICE uint32_t stepped(uint32_t key, uint32_t ground)
{
    return max(key, ground);
}

DEVICE uint64_t stepped(uint64_t key, uint32_t ground)
{
    return (uint32_t)(key >> 32) < ground ? fv_key_of_level(ground) : key + 1;
}

template <typename Key> struct Staged {
    Key keys[FRAMED * PITCH];
    uint32_t ground[FRAMED * PITCH];
};

template <typename Key>
DEVICE void stage(Staged<Key> &tile, const Flood<Key> &flood, FvTriple corner)
{
    int width = flood.lattice.width, height = flood.lattice.height;
    const Key wall = (Key)FV_WALL << (8 * sizeof(Key) - 32);
#pragma unroll 13
    for (int i = threadIdx.x; i < FRAMED * FRAMED; i += WARP) {
        int column = i % FRAMED, row = i / FRAMED, x = corner.x + column - 1,
            y = corner.y + row - 1;
        bool is_inside = (unsigned)x < (unsigned)width && (unsigned)y < (unsigned)height;
        int at = is_inside ? (corner.z * height + y) * width + x : 0;
        Key key = __ldcg(flood.keys + at);
        uint32_t ground = __ldg(flood.ground + at);
        tile.keys[row * PITCH + column] = is_inside ? key : wall;
        tile.ground[row * PITCH + column] = is_inside ? ground : FV_WALL;
    }
    __syncwarp();
}

/* Says whether that lowered any key. */
template <typename Key, bool DIAGONALS>
DEVICE bool take_from_other_planes(Staged<Key> &tile, const Flood<Key> &flood, FvTriple corner)
{
    bool changed = false;
    for (int y = 0; y < SIDE; y++) {
        int cell = (y + 1) * PITCH + (int)threadIdx.x + 1;
        Key own = tile.keys[cell], least = own;
        uint32_t ground = tile.ground[cell];
        if (own <= stepped((Key)0, ground))
            continue;
#pragma unroll
        for (int k = 8; k < (DIAGONALS ? 26 : 10); k++) {
            FvTriple at = {corner.x + (int)threadIdx.x, corner.y + y, corner.z};
            int other = fv_neighbor_index(&flood.lattice, at, k);
            least = min(least, other < 0 ? own : __ldcg(flood.keys + other));
        }
        tile.keys[cell] = min(own, stepped(least, ground));
        changed |= tile.keys[cell] != own;
    }
    __syncwarp();
    return __any_sync(ALL_LANES, changed);
}

/* Each lane goes along a line, with its neighbors' lines BESIDE cells away. What the frame has
 * beside the first and last lanes comes in by the sweeps across this one. */
template <typename Key, bool DIAGONALS, int ALONG, int BESIDE> DEVICE bool sweep(Staged<Key> &tile)
{
    int lane = threadIdx.x, at = (lane + 1) * BESIDE + (ALONG > 0 ? 0 : -ALONG * (SIDE + 1));
    Key behind = tile.keys[at], least = behind;
    if (DIAGONALS)
        least = min(behind, min(tile.keys[at - BESIDE], tile.keys[at + BESIDE]));
    bool changed = false;
#pragma unroll 8
    for (int i = 0; i < SIDE; i++) {
        at += ALONG;
        Key own = tile.keys[at];
        least = behind = min(own, stepped(least, tile.ground[at]));
        tile.keys[at] = behind;
        changed |= behind != own;
        if (DIAGONALS)
            least = min(behind, min(__shfl_up_sync(ALL_LANES, behind, 1),
                                    __shfl_down_sync(ALL_LANES, behind, 1)));
    }
    __syncwarp();
    return __any_sync(ALL_LANES, changed);
}

enum Outcome { UNCHANGED, SETTLED, UNSETTLED };

template <typename Key, bool DIAGONALS> DEVICE Outcome settle(Staged<Key> &tile)
{
    int quiet = 0, done = 0; /* a sweep that changed something would change no more */
    for (; quiet < (quiet == done ? 4 : 3) && done < MOST_SWEEPS; done++) {
        bool changed = done % 4 == 0   ? sweep<Key, DIAGONALS, PITCH, 1>(tile)
                       : done % 4 == 1 ? sweep<Key, DIAGONALS, 1, PITCH>(tile)
                       : done % 4 == 2 ? sweep<Key, DIAGONALS, -PITCH, 1>(tile)
                                       : sweep<Key, DIAGONALS, -1, PITCH>(tile);
        quiet = changed ? 0 : quiet + 1;
    }
    return quiet == done ? UNCHANGED : quiet >= 3 ? SETTLED : UNSETTLED;
}

/* A bit for each of the nine tiles around, if this lane's cells of the rim can lower any of its. */
template <typename Key, bool DIAGONALS> DEVICE unsigned tiles_to_wake(const Staged<Key> &tile)
{
    unsigned wakes = 0;
#pragma unroll
    for (int side = 0; side < 4; side++) {
        int dx = fv_neighbor_x(side), dy = fv_neighbor_y(side), along = (int)threadIdx.x + 1;
        int x = dx ? (dx < 0 ? 1 : SIDE) : along, y = dy ? (dy < 0 ? 1 : SIDE) : along;
        Key key = tile.keys[y * PITCH + x];
#pragma unroll
        for (int aside = -DIAGONALS; aside <= DIAGONALS; aside++) {
            int column = x + (dx ? dx : aside), row = y + (dy ? dy : aside);
            if (stepped(key, tile.ground[row * PITCH + column]) < tile.keys[row * PITCH + column])
                wakes |= 1U << ((row + SIDE - 1) / SIDE * 3 + (column + SIDE - 1) / SIDE);
        }
    }
    return wakes;
}

template <typename Key>
DEVICE void wake(const Flood<Key> &flood, int index, FvTriple at, unsigned wakes, int round)
{
    for (int step = WARP / 2; step > 0; step /= 2)
        wakes |= __shfl_xor_sync(ALL_LANES, wakes, step);
    int lane = threadIdx.x, other = -1;
    if (wakes >> lane & 1)
        other = index + (lane / 3 - 1) * flood.tiles.width + lane % 3 - 1;
    else if (lane >= 9 && lane < 9 + flood.tiles.neighbors_across)
        other = fv_neighbor_index(&flood.tiles, at, lane - 1);
    if (other >= 0 && atomicExch(flood.listed_in + other, round) != round)
        flood.lists[round % 2 * flood.tile_count + atomicAdd(flood.lengths + round % 3, 1)] = other;
}

/* Round 0 takes every tile. */
template <typename Key, bool DIAGONALS>
static __global__ void __launch_bounds__(WARP) flood_tiles(Flood<Key> flood, int round)
{
    __shared__ Staged<Key> tile;
    int length = round ? flood.lengths[round % 3] : flood.tile_count, lane = threadIdx.x;
    if (thread_in_grid() == 0)
        flood.lengths[(round + 2) % 3] = 0;
    for (int i = blockIdx.x; i < length; i += gridDim.x) {
        int index = round ? flood.lists[round % 2 * flood.tile_count + i] : i;
        int band = index / flood.tiles.width, width = flood.lattice.width,
            height = flood.lattice.height;
        FvTriple at = {index % flood.tiles.width, band % flood.tiles.height,
                       band / flood.tiles.height};
        FvTriple corner = {at.x * SIDE, at.y * SIDE, at.z};
        __syncwarp();
        stage(tile, flood, corner);
        bool has_taken =
            flood.lattice.depth > 1 && take_from_other_planes<Key, DIAGONALS>(tile, flood, corner);
        Outcome outcome = settle<Key, DIAGONALS>(tile);
        if (outcome == UNCHANGED && !has_taken)
            continue;
        int rows = corner.x + lane < width ? min(height - corner.y, (int)SIDE) : 0;
#pragma unroll 8
        for (int y = 0; y < rows; y++)
            flood.keys[(corner.z * height + corner.y + y) * width + corner.x + lane] =
                tile.keys[(y + 1) * PITCH + lane + 1];
        wake(flood, index, at,
             tiles_to_wake<Key, DIAGONALS>(tile) | (outcome == UNSETTLED) << MIDDLE, round + 1);
    }
}

template <typename Key>
static void spread(FvStream *s, Key *keys, const uint32_t *ground, FvImage shape, bool diagonals)
{
    FvImage tiles = fv_resized(shape, FV_DIV_UP(shape.width, SIDE), FV_DIV_UP(shape.height, SIDE));
    int count = (int)fv_pixel_count(tiles);
    Scratch<int> marks(s, (size_t)count + 3), lists(s, 2 * (size_t)count);
    if (fv_failed(s->error))
        return;
    gpu_clear(s, marks.get(), ((size_t)count + 3) * sizeof(int));
    Flood<Key> flood = {
        keys,        ground,      fv_lattice(shape, diagonals), fv_lattice(tiles, diagonals), count,
        marks.get(), lists.get(), marks.get() + count};
    int resident = gpu_properties(s).multiProcessorCount * TILES_A_PROCESSOR, round = 0;
    for (int listed = count; listed > 0 && fv_stream_alive(s);) {
        int blocks = round ? FV_MIN(count, FV_MIN(4 * listed + 64, resident)) : count;
        for (int end = round + FV_CLAMP(round / 2, 4, LONGEST_BATCH); round < end; round++)
            launch(s, diagonals ? flood_tiles<Key, true> : flood_tiles<Key, false>,
                   {dim3(blocks), dim3(WARP)}, flood, round);
        listed = gpu_fetch(s, flood.lengths + round % 3);
    }
}

static __global__ void begin_reconstruction(uint32_t *keys, uint32_t *ground, FvImage seed,
                                            FvImage bound, bool upside_down)
{
    int i = (int)thread_in_grid();
    FvTriple at = place_of(bound, i);
    if (at.z >= bound.depth)
        return;
    uint32_t level = fv_level_of(read_sample(bound, at), upside_down);
    keys[i] = fv_seed_level(read_sample(seed, at), level, upside_down);
    ground[i] = level;
}

static __global__ void store_levels(FvImage dst, const uint32_t *keys, bool upside_down)
{
    int i = (int)thread_in_grid();
    FvTriple at = place_of(dst, i);
    if (at.z < dst.depth)
        with_output(dst, [&](auto *data) {
            store(data + offset_of(dst, at), fv_value_of_level(keys[i], upside_down));
        });
}

void gpu_reconstruct(FvStream *s, FvImage dst, FvImage seed, FvImage bound, bool dilates,
                     bool diagonals)
{
    size_t pixels = fv_pixel_count(dst);
    Scratch<uint32_t> keys(s, pixels), ground(s, pixels);
    launch(s, begin_reconstruction, grid_for(pixels), keys.get(), ground.get(), seed, bound,
           dilates);
    spread(s, keys.get(), ground.get(), dst, diagonals);
    launch(s, store_levels, grid_for(pixels), dst, keys.get(), dilates);
}

static __global__ void begin_watershed(uint64_t *keys, uint32_t *ground, int *labels,
                                       FvImage heights, FvImage markers)
{
    int i = (int)thread_in_grid();
    FvTriple at = place_of(heights, i);
    if (at.z >= heights.depth)
        return;
    uint32_t level = fv_level_of(read_sample(heights, at), false);
    int label = level == FV_WALL ? 0 : ((const int *)markers.data)[offset_of(markers, at)];
    keys[i] = fv_key_of_level(label ? level : FV_WALL);
    ground[i] = level;
    labels[i] = label;
}

/* Markers, walls and what no water reached link to themselves. */
static __global__ void link_upstream(int *links, const uint64_t *keys, FvImage labels,
                                     FvLattice lattice)
{
    int i = (int)thread_in_grid();
    FvTriple at = place_of(labels, i);
    if (at.z >= labels.depth)
        return;
    bool is_end = ((const int *)labels.data)[i] || keys[i] == fv_key_of_level(FV_WALL);
    links[i] = is_end ? i : fv_upstream(keys, &lattice, at);
}

/* Each launch makes the links HOPS times as long, or more where other threads were earlier. A pixel
 * that gets to an end takes its label. */
static __global__ void follow_links(int *links, int *labels, int count)
{
    int i = (int)thread_in_grid();
    if (i >= count || labels[i])
        return;
    int link = i, next = __ldcg(links + i);
    for (int hop = 0; hop < HOPS && next != link; hop++) {
        link = next;
        next = __ldcg(links + link);
    }
    links[i] = next;
    if (next == link)
        labels[i] = labels[link];
}

void gpu_watershed(FvStream *s, FvImage dst, FvImage ground, FvImage markers, bool diagonals)
{
    size_t pixels = fv_pixel_count(dst);
    Scratch<uint64_t> keys(s, pixels);
    Scratch<uint32_t> levels(s, pixels);
    int *labels = (int *)dst.data, *links = (int *)levels.get();
    launch(s, begin_watershed, grid_for(pixels), keys.get(), levels.get(), labels, ground, markers);
    spread(s, keys.get(), levels.get(), dst, diagonals);
    launch(s, link_upstream, grid_for(pixels), links, keys.get(), dst, fv_lattice(dst, diagonals));
    for (size_t reach = 1; reach < pixels; reach *= HOPS)
        launch(s, follow_links, grid_for(pixels), links, labels, (int)pixels);
}

/* The components that hold a mark. Each warp floods a tile of a packed mask, which settles most of
 * them. What crosses tiles is joined by union-find over the pixels along the seams between them.
 * Node 0 stands for all that is marked. Nothing waits for the host, however winding the paths. */
#include "gpu/kernels/bit_tiles.cuh"
#include "gpu/kernels/primitives.cuh"
#include "gpu/kernels/union_find.cuh"
#include "gpu/runtime/shareable.cuh"

enum { UNSET = -1, MARKED = 0, THREADS = 256 };
enum { TOP, BOTTOM, LEFT, RIGHT, SIDES };

struct alignas(8) Word {
    unsigned marked, unsettled;
};

/* The words lie column by column, so that a warp's are side by side. Each place along a seam has
 * a node for the pixel before it and one for that after; the level seams come first. */
struct Tiles {
    Word *words;
    int *links;
    int width, height, across;
    int level_places, places;
    bool diagonals;
};

/* Besides its word, a lane keeps a pixel of each side of the tile. */
struct Seat : BitTile {
    int word;
    int nodes[SIDES]; /* 0 where the side is no seam */
};

DEVICE Seat seat_in(const Tiles &tiles)
{
    Seat seat = {bit_tile_of(tiles.across, tiles.height), 0, {}};
    int column = seat.column, top = seat.top, row = top / WARP, x = column * WARP + seat.lane;
    if (x < tiles.width && top < tiles.height) {
        int below = row * tiles.width + x;
        seat.nodes[TOP] = row > 0 ? 2 * (below - tiles.width) + 2 : 0;
        seat.nodes[BOTTOM] = tiles.height - top > WARP ? 2 * below + 1 : 0;
    }
    if (seat.has_word) {
        seat.word = column * tiles.height + top + seat.lane;
        int right = tiles.level_places + seat.word;
        seat.nodes[LEFT] = column > 0 ? 2 * (right - tiles.height) + 2 : 0;
        seat.nodes[RIGHT] = column + 1 < tiles.across ? 2 * right + 1 : 0;
    }
    return seat;
}

/* From the warp's words to a bit for each of the lane's pixels on the sides, and back. */
DEVICE unsigned sides_of(unsigned word, const Seat &seat)
{
    unsigned top = __shfl_sync(ALL_LANES, word, 0), bottom = __shfl_sync(ALL_LANES, word, WARP - 1);
    return (top >> seat.lane & 1) << TOP | (bottom >> seat.lane & 1) << BOTTOM |
           (word & 1) << LEFT | word >> (WARP - 1) << RIGHT;
}

DEVICE unsigned word_of(unsigned sides, const Seat &seat)
{
    unsigned top = __ballot_sync(ALL_LANES, sides >> TOP & 1);
    unsigned bottom = __ballot_sync(ALL_LANES, sides >> BOTTOM & 1);
    return (seat.lane == 0 ? top : 0) | (seat.lane == WARP - 1 ? bottom : 0) | (sides >> LEFT & 1) |
           sides >> RIGHT << (WARP - 1);
}

/* The runs of `set` that hold any of `seeds`. A carry runs one way, so the other is mirrored. */
DEVICE unsigned runs_with(unsigned set, unsigned seeds)
{
    seeds &= set;
    return seeds | (set & ~((set + seeds) & __brev(__brev(set) + __brev(seeds))));
}

/* What the warp's seeds reach within its tile. */
DEVICE unsigned flood(unsigned set, unsigned seeds, bool diagonals)
{
    unsigned reached = runs_with(set, seeds);
    for (;;) {
        unsigned near =
            __shfl_up_sync(ALL_LANES, reached, 1) | __shfl_down_sync(ALL_LANES, reached, 1);
        unsigned fresh = (diagonals ? near | near << 1 | near >> 1 : near) & set & ~reached;
        if (!__any_sync(ALL_LANES, fresh != 0))
            return reached;
        reached |= runs_with(set, fresh);
    }
}

/* Links each pixel on a seam to node 0, or to one pixel of its component within the tile. */
DEVICE void flood_tiles(const Tiles &tiles, const FvImage &mask, const FvImage &marks)
{
    Seat seat = seat_in(tiles);
    unsigned set = pack(mask, seat), marked = flood(set, pack(marks, seat), tiles.diagonals);
    if (seat.has_word)
        tiles.words[seat.word] = {marked, set & ~marked};

    int links[SIDES];
    unsigned on_set = sides_of(set, seat), on_marked = sides_of(marked, seat), waiting = 0;
#pragma unroll
    for (int side = 0; side < SIDES; side++) {
        links[side] = on_set >> side & 1 ? MARKED : UNSET;
        waiting |= seat.nodes[side] ? on_set & ~on_marked & 1 << side : 0;
    }
    while (unsigned lanes = __ballot_sync(ALL_LANES, waiting != 0)) {
        int first = __ffs((int)lanes) - 1, root = 0;
        unsigned seed = seat.lane == first ? waiting & -waiting : 0;
#pragma unroll
        for (int side = 0; side < SIDES; side++)
            root = seed >> side & 1 ? seat.nodes[side] : root;
        root = __shfl_sync(ALL_LANES, root, first);
        unsigned reached = sides_of(flood(set, word_of(seed, seat), tiles.diagonals), seat);
#pragma unroll
        for (int side = 0; side < SIDES; side++)
            links[side] = reached >> side & 1 ? root : links[side];
        waiting &= ~reached;
    }
#pragma unroll
    for (int side = 0; side < SIDES; side++)
        if (seat.nodes[side])
            tiles.links[seat.nodes[side]] = links[side];
}

/* A thread takes a place along a seam, and unites what the place before it does not. */
DEVICE void unite_tiles(const Tiles &tiles)
{
    int place = (int)thread_in_grid();
    if (place >= tiles.places)
        return;
    int along = place < tiles.level_places ? place % tiles.width
                                           : (place - tiles.level_places) % tiles.height;
    const volatile int *pair = tiles.links + 2 * place + 1;
    int before = pair[0], after = pair[1];
    int last_before = along ? pair[-2] : UNSET, last_after = along ? pair[-1] : UNSET;
    if (before != UNSET && after != UNSET) {
        if (along % WARP && last_before != UNSET && last_after != UNSET)
            return;
    } else if (tiles.diagonals && before != UNSET && last_before == UNSET) {
        after = last_after;
    } else if (tiles.diagonals && after != UNSET && last_after == UNSET) {
        before = last_before;
    }
    if (before != UNSET && after != UNSET && before != after)
        unite(tiles.links, before, after);
}

DEVICE void write_marked(const FvImage &dst, const Tiles &tiles)
{
    Seat seat = seat_in(tiles);
    Word own = seat.has_word ? tiles.words[seat.word] : Word{0, 0};
    int links[SIDES];
#pragma unroll
    for (int side = 0; side < SIDES; side++)
        links[side] = seat.nodes[side] ? tiles.links[seat.nodes[side]] : UNSET;
    unsigned seeds = 0;
#pragma unroll
    for (int side = 0; side < SIDES; side++)
        seeds |= (links[side] != UNSET && root_of(tiles.links, links[side]) == MARKED) << side;
    own.marked |= flood(own.unsettled, word_of(seeds, seat), tiles.diagonals);

    unpack(dst, seat, own.marked);
}

void gpu_marked_components(FvStream *s, FvImage dst, FvImage mask, FvImage marks, bool diagonals)
{
    int across = FV_DIV_UP(mask.width, WARP), down = FV_DIV_UP(mask.height, WARP);
    int level_places = (down - 1) * mask.width, places = level_places + (across - 1) * mask.height;
    Scratch<Word> words(s, (size_t)across * mask.height);
    Scratch<int> links(s, 1 + 2 * (size_t)places);
    Tiles tiles = {words.get(), links.get(),  mask.width, mask.height,
                   across,      level_places, places,     diagonals};
    Grid grid = grid_for_bit_tiles(mask, THREADS);
    launch_early<flood_tiles, THREADS>(s, grid, tiles, mask, marks);
    if (places > 0)
        launch_early<unite_tiles, THREADS>(s, grid_for(places, THREADS), tiles);
    launch_early<write_marked, THREADS>(s, grid, dst, tiles);
}

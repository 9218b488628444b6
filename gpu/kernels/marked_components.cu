/* The components that hold a mark. Each warp floods a tile of a packed mask, which settles most of
 * them. What crosses tiles is joined by union-find over the runs in the mask's words. A marked run
 * is node 0, so a component is marked if that is its root. Nothing waits for the host, however
 * winding the paths. */
#include "gpu/kernels/bytes/flat.cuh"
#include "gpu/kernels/primitives.cuh"
#include "gpu/kernels/samples.cuh"
#include "gpu/kernels/union_find.cuh"

enum { MARKED = 0, THREADS = 256 };
constexpr unsigned FIRST = 1, LAST = 1U << (WARP - 1);

struct alignas(8) Word {
    unsigned set, marked; /* of a marked run, all the bits */
};

/* The words lie column by column, so that a warp's are side by side. */
struct Runs {
    Word *words;
    int *links;
    int across, height;
};

/* A warp takes 32 x 32 pixels. A lane keeps the word of a row, and as a rule moves a column. */
struct Seat {
    int column, top, lane, word;
    bool has_word;
};

DEVICE Seat seat_in(const Runs &runs)
{
    unsigned warp = (unsigned)(thread_in_grid() / WARP);
    int column = warp % runs.across, top = warp / runs.across * WARP, lane = threadIdx.x % WARP;
    bool has_word = top + lane < runs.height;
    return {column, top, lane, has_word ? column * runs.height + top + lane : 0, has_word};
}

DEVICE unsigned lowest_run(unsigned bits)
{
    return bits & ~(bits + (bits & -bits));
}

/* The node of the run that holds the lowest of `bits`. */
DEVICE int node_of(const Runs &runs, int index, Word word, unsigned bits)
{
    int earlier = __popc(word.set & ~(word.set << 1) & (bits ^ (bits - 1))) - 1;
    return word.marked & bits & -bits ? MARKED : 1 + index + earlier * runs.across * runs.height;
}

DEVICE unsigned widened(unsigned bits, bool diagonals)
{
    return diagonals ? bits | bits << 1 | bits >> 1 : bits;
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
        unsigned fresh = widened(near, diagonals) & set & ~reached;
        if (!__any_sync(ALL_LANES, fresh != 0))
            return reached;
        reached |= runs_with(set, fresh);
    }
}

/* Whether each lane of the warp can move its own row, as two vectors. */
DEVICE bool moves_in_vectors(const FvImage &image, const Seat &seat)
{
    return image.type == FV_U8 && image.x_stride == 1 && (seat.column + 1) * WARP <= image.width &&
           ((uintptr_t)image.data | image.y_stride) % sizeof(ByteVector) == 0;
}

DEVICE ByteVector *vectors_of(const FvImage &image, const Seat &seat)
{
    return (ByteVector *)((uint8_t *)image.data +
                          offset_of(image, seat.column * WARP, seat.top + seat.lane, 0));
}

/* Multiplying by this gathers a bit from each of four bytes, or spreads four bits over them. */
constexpr unsigned EVERY_SEVENTH = 0x204081;

DEVICE unsigned pack_vector(ByteVector bytes)
{
    unsigned bits = 0;
#pragma unroll
    for (int i = 0; i < 4; i++) {
        unsigned word = bytes.words[i];
        unsigned non_zero = (((word & 0x7f7f7f7f) + 0x7f7f7f7f) | word) & 0x80808080;
        bits |= non_zero * EVERY_SEVENTH >> 28 << 4 * i;
    }
    return bits;
}

DEVICE ByteVector unpack_vector(unsigned bits)
{
    ByteVector bytes;
#pragma unroll
    for (int i = 0; i < 4; i++)
        bytes.words[i] = ((bits >> 4 * i & 15) * EVERY_SEVENTH & 0x01010101) * 255;
    return bytes;
}

DEVICE unsigned pack(const FvImage &image, const Seat &seat)
{
    enum { IN_FLIGHT = 16 };
    if (moves_in_vectors(image, seat)) {
        if (!seat.has_word)
            return 0;
        const ByteVector *row = vectors_of(image, seat);
        return pack_vector(row[0]) | pack_vector(row[1]) << VECTOR_BYTES;
    }
    int x = seat.column * WARP + seat.lane, rows = x < image.width ? image.height - seat.top : 0;
    unsigned own = 0;
    with_input(image, [&](auto *data) {
        ptrdiff_t at = offset_of(image, x, seat.top, 0);
#pragma unroll
        for (int first = 0; first < WARP; first += IN_FLIGHT) {
            std::remove_pointer_t<decltype(data)> samples[IN_FLIGHT];
#pragma unroll
            for (int k = 0; k < IN_FLIGHT; k++, at += image.y_stride)
                samples[k] = first + k < rows ? data[at] : 0;
#pragma unroll
            for (int k = 0; k < IN_FLIGHT; k++) {
                unsigned word = __ballot_sync(ALL_LANES, samples[k] != 0);
                own = seat.lane == first + k ? word : own;
            }
        }
    });
    return own;
}

static __global__ void __launch_bounds__(THREADS)
    flood_tiles(Runs runs, FvImage mask, FvImage marks, bool diagonals)
{
    Seat seat = seat_in(runs);
    unsigned set = pack(mask, seat), marked = flood(set, pack(marks, seat), diagonals);
    /* Of the rest, only what touches the tile's rim can still be reached. */
    unsigned rim = seat.lane == 0 || seat.lane == WARP - 1 ? ~0U : FIRST | LAST;
    Word word = {marked | flood(set & ~marked, rim, diagonals), marked};
    if (!seat.has_word)
        return;
    for (unsigned rest = word.set & ~marked; rest; rest ^= lowest_run(rest)) {
        int node = node_of(runs, seat.word, word, rest);
        runs.links[node] = node;
    }
    runs.words[seat.word] = word;
}

static __global__ void __launch_bounds__(THREADS) unite_words(Runs runs, bool diagonals)
{
    Seat seat = seat_in(runs);
    if (!seat.has_word)
        return;
    Word own = runs.words[seat.word];
    /* Unites the run that holds `bit` with those that hold `others` in another word. */
    auto touch = [&](unsigned bit, int index, unsigned others) {
        Word other = runs.words[index];
        others &= other.set & ~(own.marked & bit ? other.marked : 0);
        for (; others; others ^= lowest_run(others))
            unite(runs.links, node_of(runs, seat.word, own, bit),
                  node_of(runs, index, other, others));
    };
    bool has_left = seat.column > 0 && own.set & FIRST;
    if (has_left)
        touch(FIRST, seat.word - runs.height, LAST);
    if (seat.top + seat.lane == 0)
        return;
    Word above = runs.words[seat.word - 1];
    unsigned unsettled = (own.set & ~own.marked) | widened(above.set & ~above.marked, diagonals);
    for (unsigned rest = runs_with(own.set, unsettled), run; rest; rest ^= run) {
        run = lowest_run(rest);
        touch(run, seat.word - 1, widened(run, diagonals));
    }
    if (diagonals && has_left)
        touch(FIRST, seat.word - 1 - runs.height, LAST);
    if (diagonals && seat.column + 1 < runs.across && own.set & LAST)
        touch(LAST, seat.word - 1 + runs.height, FIRST);
}

static __global__ void __launch_bounds__(THREADS) write_marked(FvImage dst, Runs runs)
{
    Seat seat = seat_in(runs);
    Word own = seat.has_word ? runs.words[seat.word] : Word{0, 0};
    for (unsigned rest = own.set & ~own.marked, run; rest; rest ^= run) {
        run = lowest_run(rest);
        if (root_of(runs.links, node_of(runs, seat.word, own, run)) == MARKED)
            own.marked |= run;
    }
    if (moves_in_vectors(dst, seat)) {
        for (int i = 0; i < 2 && seat.has_word; i++)
            vectors_of(dst, seat)[i] = unpack_vector(own.marked >> VECTOR_BYTES * i);
        return;
    }
    int x = seat.column * WARP + seat.lane, rows = x < dst.width ? dst.height - seat.top : 0;
    with_output(dst, [&](auto *data) {
        std::remove_pointer_t<decltype(data)> white;
        store(&white, 1);
        ptrdiff_t at = offset_of(dst, x, seat.top, 0);
#pragma unroll
        for (int k = 0; k < WARP; k++, at += dst.y_stride) {
            unsigned word = __shfl_sync(ALL_LANES, own.marked, k);
            if (k < rows)
                data[at] = word >> seat.lane & 1 ? white : 0;
        }
    });
}

void gpu_marked_components(FvStream *s, FvImage dst, FvImage mask, FvImage marks, bool diagonals)
{
    int across = FV_DIV_UP(mask.width, WARP),
        most_runs = FV_MIN(FV_DIV_UP(mask.width, 2), WARP / 2);
    size_t count = (size_t)across * mask.height;
    Scratch<Word> words(s, count);
    Scratch<int> links(s, 1 + count * most_runs);
    Runs runs = {words.get(), links.get(), across, mask.height};
    Grid grid = grid_for((size_t)across * FV_ROUND_UP(mask.height, WARP), THREADS);
    launch(s, flood_tiles, grid, runs, mask, marks, diagonals);
    launch(s, unite_words, grid, runs, diagonals);
    launch(s, write_marked, grid, dst, runs);
}

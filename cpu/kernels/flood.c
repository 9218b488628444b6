/* Floods by Dijkstra's method, on one thread. A reconstruction first takes a sweep down and a sweep
 * up, which leave few pixels for the heap. backend/formulas/flood.h explains the keys. */
#include "backend/formulas/flood.h"

#include "cpu/kernels/kernels.h"

enum { RUN = 1024, POPS_A_CHECK = 1 << 16, BRANCHES = 4 };

typedef struct __attribute__((packed)) {
    uint64_t key;
    int at;
} Entry;

typedef struct {
    FvLattice lattice;
    int step; /* what a step adds to a key */
    uint64_t *keys;
    uint32_t *ground;
    int32_t *labels; /* of a watershed */
    Entry *heap;     /* a pixel enters at most twice: as a source, and with its final key */
    size_t waiting;
} Flood;

static void push(Flood *f, Entry entry)
{
    size_t i = f->waiting++;
    for (; i > 0 && f->heap[(i - 1) / BRANCHES].key > entry.key; i = (i - 1) / BRANCHES)
        f->heap[i] = f->heap[(i - 1) / BRANCHES];
    f->heap[i] = entry;
}

static Entry pop(Flood *f)
{
    Entry *heap = f->heap, first = heap[0], last = heap[--f->waiting];
    size_t i = 0;
    for (size_t child = 1; child < f->waiting; child = BRANCHES * i + 1) {
        size_t least = child, end = FV_MIN(child + BRANCHES, f->waiting);
        for (child++; child < end; child++)
            least = heap[child].key < heap[least].key ? child : least;
        if (heap[least].key >= last.key)
            break;
        heap[i] = heap[least];
        i = least;
    }
    heap[i] = last;
    return first;
}

/* Says whether `stepped` can lower a neighbor's key, and with `lowers` does so. */
FV_INLINE bool offer_to(Flood *f, int neighbor, uint64_t stepped, bool lowers)
{
    if (neighbor < 0 || stepped >= f->keys[neighbor])
        return false;
    uint64_t key = FV_MAX(stepped, fv_key_of_level(f->ground[neighbor]));
    if (key >= f->keys[neighbor])
        return false;
    if (lowers) {
        f->keys[neighbor] = key;
        push(f, (Entry){key, neighbor});
    }
    return true;
}

/* The same for all of a pixel's neighbors. */
FV_INLINE bool offer(Flood *f, FvTriple at, uint64_t key, bool lowers)
{
    const FvLattice lattice = f->lattice;
    bool can = false;
    FV_UNROLL
    for (int k = 0; k < 8; k++)
        can |= offer_to(f, fv_neighbor_index(&lattice, at, k), key + f->step, lowers);
    for (int k = 8; k < 8 + lattice.neighbors_across; k++)
        can |= offer_to(f, fv_neighbor_index(&lattice, at, k), key + f->step, lowers);
    return can;
}

static void spread(FvStream *s, Flood *f)
{
    int width = f->lattice.width, height = f->lattice.height;
    for (int row = 0; row < height * f->lattice.depth && fv_stream_alive(s); row++)
        for (int x = 0, at = row * width; x < width; x++, at++)
            if (f->keys[at] < fv_key_of_level(FV_WALL) &&
                offer(f, (FvTriple){x, row % height, row / height}, f->keys[at], false))
                push(f, (Entry){f->keys[at], at});
    for (size_t pops = 0; f->waiting && (pops % POPS_A_CHECK || fv_stream_alive(s)); pops++) {
        Entry entry = pop(f);
        if (entry.key != f->keys[entry.at])
            continue;
        int row = entry.at / width;
        FvTriple at = {entry.at % width, row % height, row / height};
        if (f->labels && !f->labels[entry.at])
            f->labels[entry.at] = f->labels[fv_upstream(f->keys, &f->lattice, at)];
        offer(f, at, entry.key, true);
    }
}

/* In raster order, or with `way` -1 against it. Of the plane before, it heeds only the face. */
static void sweep(FvStream *s, Flood *f, int way)
{
    int width = f->lattice.width, height = f->lattice.height, rows = height * f->lattice.depth;
    int reach = f->lattice.neighbors == 8;
    for (int row = 0; row < rows && fv_stream_alive(s); row++) {
        ptrdiff_t at = way > 0 ? row * width : (rows - row) * width - 1;
        bool has_above = row % height > 0;
        uint64_t least = UINT64_MAX;
        for (int i = 0; i < width; i++, at += way) {
            for (int k = i > 0 ? -reach : 0; has_above && k <= reach && i + k < width; k++)
                least = FV_MIN(least, f->keys[at + way * (k - width)]);
            if (row >= height)
                least = FV_MIN(least, f->keys[at - way * width * height]);
            least = FV_MAX(least, fv_key_of_level(f->ground[at]));
            least = f->keys[at] = FV_MIN(least, f->keys[at]);
        }
    }
}

typedef struct {
    Flood flood;
    FvImage dst, ground, sources;
    bool upside_down;
    int first; /* the index of the first pixel of the images, which are one plane */
} Job;

static void load_tile(const void *context, FvTile *tile)
{
    const Job *job = context;
    const Flood *f = &job->flood;
    float ground[RUN], seeds[RUN];
    for (int y = tile->top; y < tile->top + tile->height; y++) {
        fv_load_run(ground, &job->ground, tile->left, y, 0, tile->width, FV_BORDER_ZERO);
        fv_load_run(seeds, &job->sources, tile->left, y, 0, tile->width, FV_BORDER_ZERO);
        for (int i = 0, at = job->first + y * job->dst.width + tile->left; i < tile->width;
             i++, at++) {
            uint32_t level = f->ground[at] = fv_level_of(ground[i], job->upside_down);
            if (f->labels) {
                level = seeds[i] != 0 ? level : FV_WALL;
                const uint8_t *marker = fv_address(&job->sources, tile->left + i, y, 0);
                f->labels[at] = level == FV_WALL ? 0 : *(const int32_t *)marker;
            } else {
                level = fv_seed_level(seeds[i], level, job->upside_down);
            }
            f->keys[at] = fv_key_of_level(level);
        }
    }
}

static void store_tile(const void *context, FvTile *tile)
{
    const Job *job = context;
    float run[RUN];
    for (int y = tile->top; y < tile->top + tile->height; y++) {
        const uint64_t *keys =
            job->flood.keys + job->first + (ptrdiff_t)y * job->dst.width + tile->left;
        for (int i = 0; i < tile->width; i++)
            run[i] = fv_value_of_level((uint32_t)(keys[i] >> 32), job->upside_down);
        fv_store_runs(&job->dst, tile->left, y, run, 0, tile->width);
    }
}

static void for_each_plane(FvStream *s, const Job *job, FvTileTask *task)
{
    for (int z = 0; z < job->dst.depth; z++) {
        Job plane = {job->flood,
                     fv_plane(job->dst, z),
                     fv_plane(job->ground, z),
                     fv_plane(job->sources, z),
                     job->upside_down,
                     z * job->dst.width * job->dst.height};
        fv_for_tiles(s, fv_light_tiling(plane.dst, RUN, false), task, &plane);
    }
}

static void flood(FvStream *s, Job *job, bool diagonals)
{
    Flood *f = &job->flood;
    size_t pixels = fv_pixel_count(job->dst);
    f->lattice = fv_lattice(job->dst, diagonals);
    f->keys =
        fv_stream_alloc(s, pixels * (sizeof *f->keys + sizeof *f->ground + 2 * sizeof *f->heap));
    if (!f->keys)
        return;
    f->ground = (uint32_t *)(f->keys + pixels);
    f->heap = (Entry *)(f->ground + pixels);

    for_each_plane(s, job, load_tile);
    for (int way = 1; !f->labels && way >= -1; way -= 2)
        sweep(s, f, way);
    spread(s, f);
    if (!f->labels)
        for_each_plane(s, job, store_tile);
    fv_stream_free(s, f->keys);
}

void fv_cpu_reconstruct(FvStream *s, FvImage dst, FvImage seed, FvImage bound, bool dilates,
                        bool diagonals)
{
    flood(s, &(Job){{.step = 0}, dst, bound, seed, dilates, 0}, diagonals);
}

void fv_cpu_watershed(FvStream *s, FvImage dst, FvImage ground, FvImage markers, bool diagonals)
{
    flood(s, &(Job){{.step = 1, .labels = dst.data}, dst, ground, markers, false, 0}, diagonals);
}

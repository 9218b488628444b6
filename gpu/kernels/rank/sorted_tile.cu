/* Any rank of any samples, in large windows. A block sorts the samples under its tile once. Each
 * column of windows then has a set of bits that says which of the sorted samples lie in it, and so
 * has each row. A window is what its two sets share, and its rank is found by counting bits. Bound
 * by the sort's trips through shared memory. */
#include "gpu/kernels/rank/rank.cuh"
#include "gpu/kernels/skew.cuh"

enum { FEWEST_KEYS = 1 << 12, MOST_KEYS = 1 << 14, LONGEST_SIDE = 255 };
enum { HELD_BITS = 3, HELD = 1 << HELD_BITS }; /* the keys in a thread's registers */

struct Sorting {
    Ranking ranking;
    int key_count; /* a power of two */
};

DEVICE float sample_under(const Ranking &job, Tile from, int column, int row)
{
    int x = border_index(from.left + column, job.src.width, job.border);
    int y = border_index(from.top + row, job.src.height, job.border);
    return x < 0 || y < 0 ? 0 : read_sample(job.src, x, y, from.channel);
}

DEVICE void order_pair(int64_t &first, int64_t &second, bool falls)
{
    bool swaps = (first > second) != falls;
    int64_t moved = first;
    first = swaps ? second : first;
    second = swaps ? moved : second;
}

/* Batcher's bitonic sort, up to three steps to a trip through shared memory. */
DEVICE void sort_keys(int64_t *keys, int count)
{
    for (int merged_bits = 1; 1 << merged_bits <= count; merged_bits++)
        for (int top = merged_bits; top > 0;) {
            int low = (top - 1) / HELD_BITS * HELD_BITS;
            for (int t = threadIdx.x; t < count / HELD; t += blockDim.x) {
                int shift = min(low, __ffs(count) - 1 - HELD_BITS);
                int first = (t >> shift << (shift + HELD_BITS)) + (t & ((1 << shift) - 1));
                int64_t held[HELD];
#pragma unroll
                for (int k = 0; k < HELD; k++)
                    held[k] = keys[skewed(first + (k << shift))];
#pragma unroll
                for (int bit = HELD_BITS - 1; bit >= 0; bit--) {
                    if (shift + bit >= top || shift + bit < low)
                        continue;
#pragma unroll
                    for (int k = 0; k < HELD; k++)
                        if (!(k >> bit & 1))
                            order_pair(held[k], held[k + (1 << bit)],
                                       (first + (k << shift)) >> merged_bits & 1);
                }
#pragma unroll
                for (int k = 0; k < HELD; k++)
                    keys[skewed(first + (k << shift))] = held[k];
            }
            top = low;
            __syncthreads();
        }
}

/* The sets of `count` windows along one axis, from each lane's coordinate on it. */
DEVICE void write_sets(uint4 *sets, int count, int window, const int (&coordinates)[4])
{
    for (int i = 0; i < count; i++) {
        auto members = [&](int k) {
            return __ballot_sync(ALL_LANES, (unsigned)(coordinates[k] - i) < (unsigned)window);
        };
        uint4 set = make_uint4(members(0), members(1), members(2), members(3));
        if (threadIdx.x % WARP == 0)
            sets[i] = set;
    }
}

/* Which of the sorted samples has `rank` before it in both sets. */
DEVICE int index_at_rank(const uint4 *column_set, const uint4 *row_set, int pitch, int rank)
{
    for (int index = 0;; index += 4 * WARP, column_set += pitch, row_set += pitch) {
        uint4 a = *column_set, b = *row_set;
        unsigned words[] = {a.x & b.x, a.y & b.y, a.z & b.z, a.w & b.w}, word = words[0];
        int count = __popc(words[0]) + __popc(words[1]) + __popc(words[2]) + __popc(words[3]);
        if (rank >= count) {
            rank -= count;
            continue;
        }
#pragma unroll
        for (int k = 1; k < 4; k++) {
            if (rank < __popc(word))
                break;
            rank -= __popc(word);
            index += WARP;
            word = words[k];
        }
        for (; rank > 0; rank--)
            word &= word - 1;
        return index + __ffs((int)word) - 1;
    }
}

static __global__ void __launch_bounds__(1024) rank_sorted(Sorting sorting, Tiling tiling)
{
    const Ranking &job = sorting.ranking;
    Tile tile = tile_of_block(tiling), from = first_window(job, tile);
    int side = tiling.tile_width, count = sorting.key_count;
    int width = side + 2 * job.radius_x, height = side + 2 * job.radius_y;
    uint16_t *places = shared_memory<uint16_t>();
    int64_t *keys = (int64_t *)(places + count); /* a sample's order, then its row and column */
#pragma unroll 4
    for (int i = threadIdx.x; i < count; i += blockDim.x) {
        int column = i % width, row = i / width;
        int64_t key = INT64_MAX; /* which lies in no window */
        if (row < height)
            key = ordered(__float_as_int(sample_under(job, from, column, row))) * (1LL << 32) +
                  (row << 8 | column);
        keys[skewed(i)] = key;
    }
    __syncthreads();
    sort_keys(keys, count);
    for (int i = threadIdx.x; i < count; i += blockDim.x)
        places[i] = (uint16_t)keys[skewed(i)];
    __syncthreads();

    /* For each 128 of the sorted samples, the columns' sets and then the rows'. */
    uint4 *sets = (uint4 *)keys;
    for (int part = threadIdx.x / WARP; part * 4 * WARP < width * height;
         part += blockDim.x / WARP) {
        int columns[4], rows[4];
#pragma unroll
        for (int k = 0; k < 4; k++) {
            int place = places[(4 * part + k) * WARP + threadIdx.x % WARP];
            columns[k] = place & 255;
            rows[k] = place >> 8;
        }
        write_sets(sets + part * 2 * side, side, 2 * job.radius_x + 1, columns);
        write_sets(sets + part * 2 * side + side, side, 2 * job.radius_y + 1, rows);
    }
    __syncthreads();

    for (int i = threadIdx.x; i < side * side; i += blockDim.x) {
        int x = i % side, y = i / side;
        int place = places[index_at_rank(sets + x, sets + side + y, 2 * side, job.rank)];
        float value[] = {sample_under(job, from, place & 255, place >> 8)};
        store_column(job.dst, tile.left + x, tile.top + y, tile.channel, value);
    }
}

static size_t shared_bytes(int key_count, int side)
{
    size_t sets = 2 * (size_t)side * key_count / 8;
    return key_count * sizeof(uint16_t) + FV_MAX(skewed(key_count) * sizeof(int64_t), sets);
}

/* The side of the largest tile that so many keys serve, or 0. */
static int tile_side(FvStream *s, const Ranking &job, int key_count)
{
    int side = LONGEST_SIDE - 2 * FV_MAX(job.radius_x, job.radius_y);
    while (side > 0 && ((side + 2 * job.radius_x) * (side + 2 * job.radius_y) > key_count ||
                        shared_bytes(key_count, side) > shared_memory_limit(s)))
        side--;
    return side;
}

bool rank_by_sorting(FvStream *s, const Ranking &job)
{
    enum { LEAST_SIDE = 8 };
    int key_count = FEWEST_KEYS, side = tile_side(s, job, key_count);
    for (int more = 2 * key_count; more <= MOST_KEYS; more *= 2) {
        /* Twice the keys cost somewhat more than twice as much. */
        int wider = tile_side(s, job, more);
        if (4 * wider * wider * key_count > 5 * side * side * more) {
            key_count = more;
            side = wider;
        }
    }
    if (side < LEAST_SIDE)
        return false;
    unsigned threads = FV_MIN(key_count / HELD, 1024);
    launch_tiles(s, rank_sorted, Sorting{job, key_count}, tiling_of(job.dst, side, side),
                 {threads, shared_bytes(key_count, side), 1500.0 * key_count / (side * side)});
    return true;
}

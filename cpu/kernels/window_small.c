/* Ranks in small windows, a vector of windows at a time and without a branch. */
#include "cpu/kernels/window.h"

enum { NETWORK_SIDE = 5 };

typedef struct Job Job;

/* `rows` are those of the window, in no order. `spare` has as many rows, for a network. */
typedef void RowMethod(const Job *job, uint8_t *out, const uint8_t *rows, uint8_t *spare,
                       ptrdiff_t bytes);

struct Job {
    FvWindow window;
    FvRowLayout layout;
    RowMethod *method;
};

FV_INLINE void order(FvType type, FvFloats *v, int low, int high)
{
    FvFloats lesser = fv_pick(type, false, v[low], v[high]);
    v[high] = fv_pick(type, true, v[low], v[high]);
    v[low] = lesser;
}

/* Three or five. The compiler drops the comparisons whose results are not used. */
FV_INLINE void sort(FvType type, FvFloats *v, int count)
{
    static const int three[][2] = {{0, 1}, {1, 2}, {0, 1}};
    static const int five[][2] = {{0, 1}, {3, 4}, {2, 4}, {2, 3}, {0, 3},
                                  {0, 2}, {1, 4}, {1, 3}, {1, 2}};
    const int(*pairs)[2] = count == 3 ? three : five;
    int pair_count = count == 3 ? FV_COUNT(three) : FV_COUNT(five);
    FV_UNROLL
    for (int i = 0; i < pair_count; i++)
        order(type, v, pairs[i][0], pairs[i][1]);
}

/* With its columns and then its rows sorted, a square has its median on the rising diagonal, or
 * for a side of five on one of the two beside it. */
FV_INLINE FvFloats median_of_sorted_columns(FvType type, int side, const uint8_t *columns,
                                            size_t size, ptrdiff_t step)
{
    FvFloats diagonal[NETWORK_SIDE], three[3] = {0};
    FV_UNROLL
    for (int y = 0; y < side; y++) {
        FvFloats row[NETWORK_SIDE];
        FV_UNROLL
        for (int x = 0; x < side; x++)
            row[x] = fv_get(columns + y * size + x * step);
        sort(type, row, side);
        int x = side - 1 - y;
        diagonal[y] = row[x];
        if (x > 0)
            three[0] = y == 0 ? row[x - 1] : fv_pick(type, true, three[0], row[x - 1]);
        if (y > 0)
            three[2] = y == 1 ? row[x + 1] : fv_pick(type, false, three[2], row[x + 1]);
    }
    sort(type, diagonal, side);
    three[1] = diagonal[side / 2];
    if (side > 3)
        sort(type, three, 3);
    return three[1];
}

/* Each column is sorted once, for all the windows that hold it. */
FV_INLINE void network(FvType type, int side, const Job *job, uint8_t *out, const uint8_t *rows,
                       uint8_t *columns, ptrdiff_t bytes)
{
    size_t size = job->layout.size;
    ptrdiff_t step = job->layout.step;
    for (ptrdiff_t at = 0; at < bytes + (side - 1) * step; at += FV_VECTOR_BYTES) {
        FvFloats column[NETWORK_SIDE];
        FV_UNROLL
        for (int y = 0; y < side; y++)
            column[y] = fv_get(rows + y * size + at);
        sort(type, column, side);
        FV_UNROLL
        for (int y = 0; y < side; y++)
            fv_put(columns + y * size + at, column[y]);
    }
    for (ptrdiff_t at = 0; at < bytes; at += FV_VECTOR_BYTES)
        fv_put(out + at, median_of_sorted_columns(type, side, columns + at, size, step));
}

static void network_row(const Job *job, uint8_t *out, const uint8_t *rows, uint8_t *spare,
                        ptrdiff_t bytes)
{
    FvType type = job->layout.view.type;
    bool small = job->window.radius_x == 1;
    if (type == FV_U8 && small)
        network(FV_U8, 3, job, out, rows, spare, bytes);
    else if (type == FV_U8)
        network(FV_U8, 5, job, out, rows, spare, bytes);
    else if (type == FV_U16 && small)
        network(FV_U16, 3, job, out, rows, spare, bytes);
    else if (type == FV_U16)
        network(FV_U16, 5, job, out, rows, spare, bytes);
    else if (small)
        network(FV_F32, 3, job, out, rows, spare, bytes);
    else
        network(FV_F32, 5, job, out, rows, spare, bytes);
}

/* Bisection works on samples less 128, since x86 compares only signed bytes. */
typedef int8_t Signed __attribute__((vector_size(FV_VECTOR_BYTES)));
enum { SEARCHES = FV_ROW_SLACK / FV_VECTOR_BYTES, SIGN = 0x80 };

FV_INLINE void count_below(const Job *job, const uint8_t *rows, const FvOctets *guesses,
                           FvOctets *counts)
{
    ptrdiff_t step = job->layout.step, width = (2 * job->window.radius_x + 1) * step;
    for (int y = 0; y <= 2 * job->window.radius_y; y++, rows += job->layout.size)
        for (ptrdiff_t x = 0; x < width; x += step) {
            FV_UNROLL
            for (ptrdiff_t i = 0; i < SEARCHES; i++)
                counts[i] -=
                    (FvOctets)((Signed)guesses[i] > (Signed)fv_get(rows + x + i * FV_VECTOR_BYTES));
        }
}

/* Finds each bit of the answer in turn, by counting the samples below a guess. */
static void bisect_row(const Job *job, uint8_t *out, const uint8_t *rows, uint8_t *spare,
                       ptrdiff_t bytes)
{
    (void)spare;
    uint8_t rank = (uint8_t)job->window.rank;
    for (ptrdiff_t at = 0; at < bytes; at += FV_ROW_SLACK) {
        FvOctets found[SEARCHES] = {0};
        for (uint8_t bit = SIGN; bit; bit >>= 1) {
            FvOctets guesses[SEARCHES], counts[SEARCHES] = {0};
            FV_UNROLL
            for (int i = 0; i < SEARCHES; i++)
                guesses[i] = (found[i] | bit) ^ SIGN;
            count_below(job, rows + at, guesses, counts);
            FV_UNROLL
            for (int i = 0; i < SEARCHES; i++)
                found[i] |= (FvOctets)(counts[i] <= rank) & bit;
        }
        memcpy(out + at, found, sizeof found);
    }
}

static void make_signed(uint8_t *row, size_t size)
{
    for (size_t i = 0; i < size; i++)
        row[i] ^= SIGN;
}

static void rank_tile(const void *context, FvTile *tile)
{
    const Job *job = context;
    int height = 2 * job->window.radius_y + 1;
    size_t size = job->layout.size;
    uint8_t *out = fv_take_scratch(tile, 1, size);
    uint8_t *ring = fv_take_scratch(tile, height, size);
    for (int at = 0; at < tile->height + height - 1; at++) {
        uint8_t *row = ring + at % height * size;
        fv_window_read(&job->window, tile, at, &job->layout, row);
        if (job->method == bisect_row)
            make_signed(row, size);
        if (at + 1 < height)
            continue;
        job->method(job, out, ring, tile->scratch, fv_row_bytes(&job->layout, tile->width));
        fv_window_write(&job->window, tile, at + 1 - height, &job->layout, out);
    }
}

static void run_method(FvStream *s, FvWindow window, RowMethod *method, int spare_rows)
{
    int height = 2 * window.radius_y + 1;
    /* Counted eightfold, so that the rows stay in the first-level cache. */
    int held = 2 * (height + spare_rows) * window.src.channels * (int)fv_type_size(window.src.type);
    FvTiling tiling = fv_strip_tiling(window.dst, held, height - 1);
    Job job = {window, fv_row_layout(window.src, tiling.tile_width + 2 * window.radius_x, false),
               method};
    tiling.scratch = job.layout.size * (1 + height + spare_rows);
    fv_for_tiles(s, tiling, rank_tile, &job);
}

void fv_window_network(FvStream *s, FvWindow window)
{
    run_method(s, window, network_row, 2 * window.radius_y + 1);
}

void fv_window_bisect(FvStream *s, FvWindow window)
{
    run_method(s, window, bisect_row, 0);
}

/* Medians of 3 by 3 and 5 by 5 by sorting networks, a vector of windows at a time. */
#include "cpu/kernels/window.h"

enum {
    NETWORK_SIDE = 5,
    PIECE = 2048, /* bytes */
    COLUMNS_PITCH = PIECE + NETWORK_SIDE * FV_MAX_CHANNELS * 4,
};

typedef struct {
    FvWindow window;
    FvRowLayout layout;
} Job;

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
                                            ptrdiff_t step)
{
    FvFloats diagonal[NETWORK_SIDE], three[3] = {0};
    FV_UNROLL
    for (int y = 0; y < side; y++) {
        FvFloats row[NETWORK_SIDE];
        FV_UNROLL
        for (int x = 0; x < side; x++)
            row[x] = fv_in_register(fv_get(columns + y * COLUMNS_PITCH + x * step));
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

FV_INLINE void sort_columns(FvType type, int side, uint8_t *columns, const uint8_t *rows,
                            size_t size)
{
    FvFloats column[NETWORK_SIDE];
    FV_UNROLL
    for (int y = 0; y < side; y++)
        column[y] = fv_in_register(fv_get(rows + y * size));
    sort(type, column, side);
    FV_UNROLL
    for (int y = 0; y < side; y++)
        fv_put(columns + y * COLUMNS_PITCH, column[y]);
}

/* Each column is sorted once for all the windows that hold it, a piece of the row at a time so that
 * the columns stay in the first-level cache. The order of `rows` does not matter. */
FV_INLINE void network(FvType type, int side, const Job *job, uint8_t *out, const uint8_t *rows,
                       ptrdiff_t bytes)
{
    _Alignas(64) uint8_t columns[NETWORK_SIDE * COLUMNS_PITCH];
    size_t size = job->layout.size;
    ptrdiff_t step = job->layout.step;
    for (ptrdiff_t first = 0; first < bytes; first += PIECE) {
        ptrdiff_t piece = FV_MIN(PIECE, bytes - first);
        for (ptrdiff_t at = 0; at < piece + (side - 1) * step; at += FV_VECTOR_BYTES)
            sort_columns(type, side, columns + at, rows + first + at, size);
        for (ptrdiff_t at = 0; at < piece; at += FV_VECTOR_BYTES)
            fv_put(out + first + at, median_of_sorted_columns(type, side, columns + at, step));
    }
}

static void network_row(const Job *job, uint8_t *out, const uint8_t *rows, ptrdiff_t bytes)
{
    FvType type = job->layout.view.type;
    bool small = job->window.radius_x == 1;
    if (type == FV_U8 && small)
        network(FV_U8, 3, job, out, rows, bytes);
    else if (type == FV_U8)
        network(FV_U8, 5, job, out, rows, bytes);
    else if (type == FV_U16 && small)
        network(FV_U16, 3, job, out, rows, bytes);
    else if (type == FV_U16)
        network(FV_U16, 5, job, out, rows, bytes);
    else if (small)
        network(FV_F32, 3, job, out, rows, bytes);
    else
        network(FV_F32, 5, job, out, rows, bytes);
}

static void network_tile(const void *context, FvTile *tile)
{
    const Job *job = context;
    int side = 2 * job->window.radius_y + 1;
    size_t size = job->layout.size;
    uint8_t *out = fv_take_scratch(tile, 1, size);
    uint8_t *ring = fv_take_scratch(tile, side, size);
    for (int at = 0; at < tile->height + side - 1; at++) {
        fv_window_read(&job->window, tile, at, &job->layout, ring + at % side * size);
        if (at + 1 < side)
            continue;
        network_row(job, out, ring, fv_row_bytes(&job->layout, tile->width));
        fv_window_write(&job->window, tile, at + 1 - side, &job->layout, out);
    }
}

void fv_window_network(FvStream *s, FvWindow window)
{
    int side = 2 * window.radius_y + 1;
    FvTiling tiling = fv_strip_tiling(window.dst, side * window.src.channels, side - 1);
    Job job = {window, fv_row_layout(window.src, tiling.tile_width + side - 1, false)};
    tiling.scratch = job.layout.size * (1 + side);
    fv_for_tiles(s, tiling, network_tile, &job);
}

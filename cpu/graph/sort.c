/* A pass of a radix sort: each piece of the keys counts its digits, and then moves its keys to the
 * positions that follow from all the counts. */
#include "cpu/graph/stages.h"
#include "cpu/runtime/tiles.h"

#include <string.h>

enum { PIECE = 1 << 18 };

typedef struct {
    FvSorting sorting;
    int shift;
    uint32_t digits;
    uint32_t *table; /* a row for each piece: its counts, and then its next positions */
} Sort;

static void count_digits(const void *context, FvTile *tile)
{
    const Sort job = *(const Sort *)context;
    uint32_t *counts = job.table + (size_t)tile->index * job.digits;
    memset(counts, 0, job.digits * sizeof *counts);
    for (int i = tile->left, end = i + tile->width; i < end; i++)
        counts[job.sorting.keys[i] >> job.shift & (job.digits - 1)]++;
}

static void find_positions(const Sort *job, int pieces)
{
    uint32_t next[1 << FV_CPU_DIGIT_BITS] = {0};
    for (int piece = 0; piece < pieces; piece++)
        for (uint32_t digit = 0; digit < job->digits; digit++)
            next[digit] += job->table[piece * job->digits + digit];
    for (uint32_t digit = 0, position = 0; digit < job->digits; digit++) {
        position += next[digit];
        next[digit] = position;
    }
    for (int piece = pieces - 1; piece >= 0; piece--)
        for (uint32_t digit = 0; digit < job->digits; digit++) {
            uint32_t *entry = &job->table[piece * job->digits + digit];
            *entry = next[digit] -= *entry;
        }
}

static void move_keys(const void *context, FvTile *tile)
{
    const Sort job = *(const Sort *)context;
    uint32_t *positions = job.table + (size_t)tile->index * job.digits;
    for (int i = tile->left, end = i + tile->width; i < end; i++) {
        uint64_t key = job.sorting.keys[i];
        uint32_t position = positions[key >> job.shift & (job.digits - 1)]++;
        job.sorting.spare_keys[position] = key;
        if (job.sorting.payloads)
            job.sorting.spare_payloads[position] = job.sorting.payloads[i];
    }
}

void fv_cpu_sort_digit(FvStream *s, const FvSorting *sorting, int shift, int bits)
{
    FvTiling tiling = {(int)sorting->count, 1, PIECE, 1, 0, false};
    int pieces = fv_tile_count(tiling);
    Sort job = {*sorting, shift, 1U << bits, fv_stream_alloc(s, sizeof(uint32_t) * pieces << bits)};
    if (job.table && fv_for_tiles(s, tiling, count_digits, &job)) {
        find_positions(&job, pieces);
        fv_for_tiles(s, tiling, move_keys, &job);
    }
    fv_stream_free(s, job.table);
}

/* Erosion and dilation by a disk. Each row of the source gets a table of the extremes of its runs
 * of 1, 2, 4... samples. Any chord of the disk is then two entries, which go to the row of the tile
 * that it belongs to. */
#include "backend/formulas/stencils.h"
#include "cpu/kernels/kernels.h"

enum { WIDTH = 256, HEIGHT = 128 };

typedef struct {
    FvImage dst, src;
    int radius, levels, pitch; /* of the table */
    bool greatest;
    FvBorder border;
    FvChord chords[FV_MAX_DISK_RADIUS + 1];
} Job;

FV_INLINE FvFloats pick(FvFloats a, FvFloats b, bool greatest)
{
    return greatest ? fv_larger(a, b) : fv_lesser(a, b);
}

FV_INLINE void fill_table(const Job *job, float *table, int length, bool greatest)
{
    for (int level = 1; level < job->levels; level++, table += job->pitch) {
        int run = 1 << (level - 1);
        length -= run;
        for (int i = 0; i < length; i += FV_LANES)
            fv_put(table + job->pitch + i,
                   pick(fv_get(table + i), fv_get(table + i + run), greatest));
    }
}

FV_INLINE void add_row(const Job *job, const FvTile *tile, float *totals, float *table, int y,
                       bool greatest)
{
    const int radius = job->radius, width = tile->width;
    fill_table(job, table, width + 2 * radius, greatest);
    for (int row = FV_MAX(y - radius, 0); row <= FV_MIN(y + radius, tile->height - 1); row++) {
        FvChord chord = job->chords[row < y ? y - row : row - y];
        const float *middle = table + (ptrdiff_t)chord.level * job->pitch + radius;
        float *total = totals + (ptrdiff_t)row * WIDTH;
        if (row == y + radius) /* its first chord, which is one sample */
            memcpy(total, middle, FV_ROUND_UP(width, FV_LANES) * sizeof *total);
        for (int i = 0; i < width; i += FV_LANES) {
            FvFloats ends =
                pick(fv_get(middle + i - chord.half), fv_get(middle + i + chord.last), greatest);
            fv_put(total + i, pick(fv_get(total + i), ends, greatest));
        }
    }
}

static void disk_tile(const void *context, FvTile *tile)
{
    const Job *job = context;
    float *totals = fv_take_scratch(tile, (size_t)WIDTH * HEIGHT, sizeof *totals);
    float *table = fv_take_scratch(tile, (size_t)job->levels * job->pitch, sizeof *table);
    for (int c = 0; c < job->src.channels; c++) {
        for (int y = -job->radius; y < tile->height + job->radius; y++) {
            fv_load_run(table, &job->src, tile->left - job->radius, tile->top + y, c,
                        tile->width + 2 * job->radius, job->border);
            if (job->greatest)
                add_row(job, tile, totals, table, y, true);
            else
                add_row(job, tile, totals, table, y, false);
        }
        FvImage channel = fv_channel(job->dst, c);
        for (int y = 0; y < tile->height; y++)
            fv_store_runs(&channel, tile->left, tile->top + y, totals + (ptrdiff_t)y * WIDTH, 0,
                          tile->width);
    }
}

void fv_cpu_disk_morphology(FvStream *s, FvImage dst, FvImage src, int radius, bool greatest,
                            FvBorder border)
{
    Job job = {.dst = dst, .src = src, .radius = radius, .greatest = greatest, .border = border};
    for (int dy = 0; dy <= radius; dy++)
        job.chords[dy] = fv_chord(radius, dy);
    job.levels = job.chords[0].level + 1;
    job.pitch = FV_ROUND_UP(WIDTH + 2 * radius, FV_LANES) + FV_LANES;
    size_t scratch = fv_scratch_size((size_t)WIDTH * HEIGHT, sizeof(float)) +
                     fv_scratch_size((size_t)job.levels * job.pitch, sizeof(float));
    fv_for_tiles(s, (FvTiling){dst.width, dst.height, WIDTH, HEIGHT, scratch, false}, disk_tile,
                 &job);
}

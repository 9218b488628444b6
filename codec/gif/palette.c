#include "codec/gif/palette.h"

#include <math.h>
#include <string.h>

enum { CELL_BITS = 6, CELLS = 1 << 3 * CELL_BITS, KMEANS_ROUNDS = 2, HASH_BITS = 11 };

/* Passing on all of an error would sprinkle dots over flat colors. */
#define DIFFUSED 0.8f

/* The pixels in one cell of the color cube. */
typedef struct {
    double weight, sum[3];
} Cluster;

/* A run of clusters, which becomes one color. */
typedef struct {
    int first, count;
    int axis;
    double mean[3], spread; /* the squared error along that axis, which is its widest */
} Box;

typedef struct {
    FvImage image;
    uint8_t *indices;
    FvPalette *palette;
    int most;        /* colors */
    uint32_t *cells; /* of each: its cluster, and later its nearest color, from 1 */
    Cluster *clusters;
    int cluster_count;
} Quantizer;

static size_t clusters_bytes(FvImage image)
{
    return FV_MIN(fv_pixel_count(image), (size_t)CELLS) * sizeof(Cluster);
}

static size_t errors_bytes(FvImage image)
{
    return 2 * ((size_t)image.width + 2) * sizeof(float[3]);
}

size_t fv_quantize_scratch(FvImage image)
{
    return CELLS * sizeof(uint32_t) + clusters_bytes(image) + errors_bytes(image);
}

static void read_color(FvImage image, int x, int y, uint8_t rgb[3])
{
    const uint8_t *pixel = (const uint8_t *)image.data + y * image.y_stride + x * image.x_stride;
    for (int c = 0; c < 3; c++)
        rgb[c] = pixel[image.channels < 3 ? 0 : c];
}

static uint32_t cell_of(const uint8_t rgb[3])
{
    uint32_t cell = 0;
    for (int c = 0; c < 3; c++)
        cell = cell << CELL_BITS | rgb[c] >> (8 - CELL_BITS);
    return cell;
}

/* ---- Few colors ---- */

/* Adds the color if it is new. -1 where the palette is full. `table` holds indices from 1. */
static int exact_index(const Quantizer *q, uint16_t *table, const uint8_t rgb[3])
{
    FvPalette *palette = q->palette;
    uint32_t slot = (rgb[0] | rgb[1] << 8 | rgb[2] << 16) * 2654435761U >> (32 - HASH_BITS);
    while (table[slot] && memcmp(palette->colors[table[slot] - 1], rgb, 3) != 0)
        slot = (slot + 1) % (1U << HASH_BITS);
    if (!table[slot] && palette->count < q->most) {
        memcpy(palette->colors[palette->count], rgb, 3);
        table[slot] = (uint16_t)++palette->count;
    }
    return table[slot] - 1;
}

/* The first pass only finds the colors, so that `indices` is intact after a failure. */
static bool index_exactly(const Quantizer *q)
{
    uint16_t table[1 << HASH_BITS] = {0};
    for (int pass = 0; pass < 2; pass++) {
        uint8_t *index = q->indices, rgb[3];
        for (int y = 0; y < q->image.height; y++) {
            for (int x = 0; x < q->image.width; x++, index++) {
                read_color(q->image, x, y, rgb);
                int found = *index ? q->palette->count : exact_index(q, table, rgb);
                if (found < 0)
                    return false;
                if (pass == 1)
                    *index = (uint8_t)found;
            }
        }
    }
    return true;
}

/* ---- Choosing colors ---- */

static void gather(Quantizer *q)
{
    memset(q->cells, 0, CELLS * sizeof *q->cells);
    const uint8_t *is_clear = q->indices;
    for (int y = 0; y < q->image.height; y++) {
        for (int x = 0; x < q->image.width; x++) {
            if (*is_clear++)
                continue;
            uint8_t rgb[3];
            read_color(q->image, x, y, rgb);
            uint32_t *cell = &q->cells[cell_of(rgb)];
            if (!*cell) {
                q->clusters[q->cluster_count] = (Cluster){0};
                *cell = (uint32_t)++q->cluster_count;
            }
            Cluster *cluster = &q->clusters[*cell - 1];
            cluster->weight++;
            for (int c = 0; c < 3; c++)
                cluster->sum[c] += rgb[c];
        }
    }
}

static Box box_of(const Cluster *clusters, int first, int count)
{
    double weight = 0, sum[3] = {0}, squares[3] = {0};
    for (const Cluster *at = clusters + first; at < clusters + first + count; at++) {
        weight += at->weight;
        for (int c = 0; c < 3; c++) {
            sum[c] += at->sum[c];
            squares[c] += at->sum[c] * at->sum[c] / at->weight;
        }
    }
    Box box = {.first = first, .count = count};
    for (int c = 0; c < 3; c++) {
        box.mean[c] = sum[c] / weight;
        double spread = squares[c] - sum[c] * box.mean[c];
        if (count > 1 && spread > box.spread) {
            box.spread = spread;
            box.axis = c;
        }
    }
    return box;
}

/* Moves the clusters below its mean to the front, and gives their number. */
static int partition(Cluster *clusters, Box box)
{
    Cluster *run = clusters + box.first;
    int below = 0;
    for (int i = 0; i < box.count; i++) {
        Cluster cluster = run[i];
        if (cluster.sum[box.axis] < box.mean[box.axis] * cluster.weight) {
            run[i] = run[below];
            run[below++] = cluster;
        }
    }
    return FV_CLAMP(below, 1, box.count - 1);
}

static void median_cut(const Quantizer *q)
{
    Box boxes[FV_PALETTE_SIZE] = {box_of(q->clusters, 0, q->cluster_count)};
    int count = 1;
    for (; count < q->most; count++) {
        Box *widest = boxes;
        for (int i = 1; i < count; i++)
            widest = boxes[i].spread > widest->spread ? &boxes[i] : widest;
        if (widest->spread == 0)
            break;
        int below = partition(q->clusters, *widest);
        boxes[count] = box_of(q->clusters, widest->first + below, widest->count - below);
        *widest = box_of(q->clusters, widest->first, below);
    }
    q->palette->count = count;
    for (int i = 0; i < count; i++)
        for (int c = 0; c < 3; c++)
            q->palette->colors[i][c] = (uint8_t)lrint(boxes[i].mean[c]);
}

static int nearest(const FvPalette *palette, const uint8_t rgb[3])
{
    int best = INT32_MAX; /* a squared distance, and below it an index */
    for (int i = 0; i < palette->count; i++) {
        const uint8_t *color = palette->colors[i];
        int r = color[0] - rgb[0], g = color[1] - rgb[1], b = color[2] - rgb[2];
        best = FV_MIN(best, (r * r + g * g + b * b) * FV_PALETTE_SIZE + i);
    }
    return best % FV_PALETTE_SIZE;
}

static void mean_of(const Cluster *cluster, uint8_t rgb[3])
{
    for (int c = 0; c < 3; c++)
        rgb[c] = (uint8_t)lrint(cluster->sum[c] / cluster->weight);
}

/* A round of k-means. */
static void refine(const Quantizer *q)
{
    Cluster totals[FV_PALETTE_SIZE] = {0};
    for (const Cluster *at = q->clusters; at < q->clusters + q->cluster_count; at++) {
        uint8_t rgb[3];
        mean_of(at, rgb);
        Cluster *total = &totals[nearest(q->palette, rgb)];
        total->weight += at->weight;
        for (int c = 0; c < 3; c++)
            total->sum[c] += at->sum[c];
    }
    for (int i = 0; i < q->palette->count; i++)
        if (totals[i].weight > 0)
            mean_of(&totals[i], q->palette->colors[i]);
}

/* ---- Dithering ---- */

/* Each cell's own pixels choose its color, so that a flat area keeps the one that was made for it.
 */
static void assign_cells(const Quantizer *q)
{
    memset(q->cells, 0, CELLS * sizeof *q->cells);
    for (const Cluster *at = q->clusters; at < q->clusters + q->cluster_count; at++) {
        uint8_t rgb[3];
        mean_of(at, rgb);
        q->cells[cell_of(rgb)] = (uint32_t)nearest(q->palette, rgb) + 1;
    }
}

/* The rows of errors have a spare entry at each end. */
static void dither_row(const Quantizer *q, int y, float (*here)[3], float (*below)[3])
{
    uint8_t *indices = q->indices + (size_t)y * (size_t)q->image.width;
    for (int x = 0; x < q->image.width; x++) {
        if (indices[x]) {
            indices[x] = (uint8_t)q->palette->count;
            continue;
        }
        uint8_t rgb[3];
        float wanted[3];
        read_color(q->image, x, y, rgb);
        for (int c = 0; c < 3; c++) {
            wanted[c] = FV_CLAMP((float)rgb[c] + here[x + 1][c], 0, UINT8_MAX);
            rgb[c] = (uint8_t)lrintf(wanted[c]);
        }
        uint32_t *cell = &q->cells[cell_of(rgb)];
        if (!*cell)
            *cell = (uint32_t)nearest(q->palette, rgb) + 1;
        indices[x] = (uint8_t)(*cell - 1);
        for (int c = 0; c < 3; c++) {
            float share = (wanted[c] - (float)q->palette->colors[*cell - 1][c]) * (DIFFUSED / 16);
            here[x + 2][c] += 7 * share;
            below[x][c] += 3 * share;
            below[x + 1][c] += 5 * share;
            below[x + 2][c] += share;
        }
    }
}

static bool index_roughly(Quantizer *q, FvPool *pool, const FvCancelToken *cancel, FvError *error)
{
    q->cells = fv_take_memory(pool, fv_quantize_scratch(q->image), error);
    if (!q->cells)
        return false;
    q->clusters = (Cluster *)(q->cells + CELLS);
    gather(q);
    median_cut(q);
    for (int round = 0; round < KMEANS_ROUNDS; round++)
        refine(q);
    assign_cells(q);

    float(*errors)[3] =
        memset((uint8_t *)q->clusters + clusters_bytes(q->image), 0, errors_bytes(q->image));
    size_t length = (size_t)q->image.width + 2;
    for (int y = 0; y < q->image.height && fv_cancel_check(cancel, error); y++) {
        float(*here)[3] = errors + y % 2 * length;
        dither_row(q, y, here, errors + (y + 1) % 2 * length);
        memset(here, 0, length * sizeof *here);
    }
    fv_pool_free(pool, q->cells);
    return !fv_failed(error);
}

bool fv_quantize(FvImage image, uint8_t *indices, FvPalette *palette, bool wants_clear,
                 FvPool *pool, const FvCancelToken *cancel, FvError *error)
{
    bool has_clear = wants_clear || memchr(indices, true, fv_pixel_count(image));
    *palette = (FvPalette){0};
    Quantizer q = {.image = image,
                   .indices = indices,
                   .palette = palette,
                   .most = FV_PALETTE_SIZE - has_clear};
    bool done = index_exactly(&q) || index_roughly(&q, pool, cancel, error);
    palette->clear = has_clear ? palette->count++ : -1;
    return done;
}

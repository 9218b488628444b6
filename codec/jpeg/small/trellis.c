/* Trellis quantization: dynamic programming finds, for each block, the AC coefficients that make
 * its bits plus its weighted squared error least. A first pass counts symbols, to know their
 * prices. */
#include "codec/jpeg/small/planes.h"

#include "backend/codec/jpeg_dct.h"
#include "codec/jpeg/quality.h"
#include "codec/jpeg/small/symbols.h"
#include "core/parallel.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

/* What a squared error of one step is worth in bits in a flat block, and the variance at which it
 * is worth half that. */
static const float FLAT_ERROR_BITS = 32, MASKING_VARIANCE = 1000;
static const float GUESS_ROUNDING = 0.4F; /* about as the trellis will round */

enum { LONGEST_CODE = 16, MAX_AC = 1023 };

typedef struct {
    const FvJpegPlanes *planes;
    const FvJpegPlane *plane;
    float per_step[DCTSIZE2]; /* in zigzag order */
    atomic_size_t counts[FV_JPEG_SYMBOLS];
    float prices[FV_JPEG_SYMBOLS]; /* in bits, with those of the value */
} Trellis;

/* A coefficient that might be kept, and the best way to end a block so far with it. */
typedef struct {
    int place, level, previous;
    float cost; /* beyond that of dropping everything up to here */
} Node;

static float in_steps(const Trellis *t, const JCOEF *block, int place)
{
    return (float)abs(block[fv_jpeg_zigzag[place]]) * t->per_step[place];
}

static void count_row(void *context, int y, int worker)
{
    (void)worker;
    Trellis *t = context;
    if (fv_jpeg_is_canceled(t->planes))
        return;
    size_t counts[FV_JPEG_SYMBOLS] = {0};
    for (int x = 0; x < t->plane->across; x++) {
        int last = 0;
        for (int place = 1; place < DCTSIZE2; place++) {
            int level = (int)(in_steps(t, t->plane->rows[y][x], place) + GUESS_ROUNDING);
            if (level > 0) {
                fv_jpeg_count_value(counts, place - last - 1, fv_jpeg_size_of(level));
                last = place;
            }
        }
        counts[FV_JPEG_EOB] += last > 0 && last < DCTSIZE2 - 1;
    }
    for (int symbol = 0; symbol < FV_JPEG_SYMBOLS; symbol++)
        if (counts[symbol])
            t->counts[symbol] += counts[symbol];
}

static void set_prices(Trellis *t)
{
    size_t total = FV_JPEG_SYMBOLS;
    for (int symbol = 0; symbol < FV_JPEG_SYMBOLS; symbol++)
        total += t->counts[symbol];
    for (int symbol = 0; symbol < FV_JPEG_SYMBOLS; symbol++) {
        float bits = log2f((float)total / (float)(t->counts[symbol] + 1));
        t->prices[symbol] = FV_CLAMP(bits, 1, LONGEST_CODE) + (float)(symbol & 15);
    }
}

/* What an error of one step is worth in bits. Texture hides errors, so a busy block's is less. */
static float error_weight(const JCOEF *block)
{
    int64_t energy = 0;
    for (int i = 1; i < DCTSIZE2; i++)
        energy += block[i] * block[i];
    float variance = (float)energy / (DCTSIZE2 * FV_JPEG_DCT_GAIN * FV_JPEG_DCT_GAIN);
    return FLAT_ERROR_BITS / (1 + variance / MASKING_VARIANCE);
}

/* Improves `node` by the ways to it with this level, from any of the nodes before. */
static void try_level(const Trellis *t, const Node *nodes, Node *node, int level, float error_cost)
{
    const float *prices = t->prices + fv_jpeg_size_of(level);
    for (const Node *from = nodes; from < node; from++) {
        unsigned run = (unsigned)(node->place - from->place - 1), sixteens = run / 16;
        float cost = from->cost + error_cost + prices[run % 16 << 4] +
                     (float)sixteens * t->prices[FV_JPEG_SIXTEEN_ZEROS];
        if (cost < node->cost)
            *node = (Node){node->place, level, (int)(from - nodes), cost};
    }
}

static void quantize_block(const Trellis *t, JCOEF *block)
{
    float weight = error_weight(block), end_price = t->prices[FV_JPEG_EOB];
    Node nodes[DCTSIZE2];
    nodes[0] = (Node){0};
    int count = 1, best = 0;
    float least = end_price;
    for (int place = 1; place < DCTSIZE2; place++) {
        float exact = in_steps(t, block, place);
        if (exact < 0.5F)
            continue;
        int nearest = FV_MIN((int)(exact + 0.5F), MAX_AC);
        Node *node = &nodes[count++];
        *node = (Node){.place = place, .cost = INFINITY};
        /* Of the smaller levels, only the first that takes a bit less can be better. */
        int levels[] = {nearest, (1 << (fv_jpeg_size_of(nearest) - 1)) - 1};
        for (int i = 0; i < FV_COUNT(levels) && levels[i] > 0 && levels[i] >= nearest - 1; i++)
            try_level(t, nodes, node, levels[i],
                      weight * (float)levels[i] * ((float)levels[i] - 2 * exact));
        float ended = node->cost + (place < DCTSIZE2 - 1 ? end_price : 0);
        if (ended < least) {
            least = ended;
            best = count - 1;
        }
    }

    JBLOCK chosen = {(JCOEF)lrintf((float)block[0] * t->per_step[0])};
    for (const Node *node = &nodes[best]; node > nodes; node = &nodes[node->previous]) {
        int i = fv_jpeg_zigzag[node->place];
        chosen[i] = (JCOEF)(block[i] < 0 ? -node->level : node->level);
    }
    memcpy(block, chosen, sizeof chosen);
}

static void quantize_row(void *context, int y, int worker)
{
    (void)worker;
    const Trellis *t = context;
    if (fv_jpeg_is_canceled(t->planes))
        return;
    for (int x = 0; x < t->plane->across; x++)
        quantize_block(t, t->plane->rows[y][x]);
}

void fv_jpeg_quantize_by_trellis(const FvJpegPlanes *planes)
{
    for (int c = 0; c < planes->count; c++) {
        Trellis t = {.planes = planes, .plane = &planes->of[c]};
        const uint8_t *steps = planes->settings->quantization[c > 0];
        for (int place = 0; place < DCTSIZE2; place++)
            t.per_step[place] = 1.0F / (float)(FV_JPEG_DCT_GAIN * steps[fv_jpeg_zigzag[place]]);
        fv_parallel_for(t.plane->down, count_row, &t);
        set_prices(&t);
        fv_parallel_for(t.plane->down, quantize_row, &t);
    }
}

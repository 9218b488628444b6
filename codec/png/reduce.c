#include "codec/png/reduce.h"

#include "codec/bytes.h"
#include "codec/png/chunks.h"

#include <stdlib.h>
#include <unistd.h>

enum { SLOT_BITS = 11, SLOTS = 1 << SLOT_BITS, OPAQUE = 255, GRAY = 0x010101 };

/* A hash table from colors to their indices. */
typedef struct {
    uint32_t multiplier;
    uint32_t colors[SLOTS];
    uint16_t numbers[SLOTS]; /* the index plus one; 0 in a free slot */
} ColorMap;

/* Colors that were picked to collide would make a long loop, which nothing stops. */
static uint32_t unforeseen_multiplier(void)
{
    uint32_t chance;
    return getentropy(&chance, sizeof chance) == 0 ? chance | 1 : 0x9E3779B1U;
}

static inline uint32_t color_of(const uint8_t *pixel, int channels)
{
    uint32_t alpha = channels % 2 ? OPAQUE : pixel[channels - 1];
    return alpha << 24 | (channels < 3 ? pixel[0] * GRAY : fv_be16(pixel) << 8 | pixel[2]);
}

static inline uint32_t slot_of(const ColorMap *map, uint32_t color)
{
    uint32_t slot = color * map->multiplier >> (32 - SLOT_BITS);
    while (map->numbers[slot] && map->colors[slot] != color)
        slot = (slot + 1) % SLOTS;
    return slot;
}

static void add_color(ColorMap *map, uint32_t color, int index)
{
    uint32_t slot = slot_of(map, color);
    map->colors[slot] = color;
    map->numbers[slot] = (uint16_t)(index + 1);
}

static bool list_colors(FvPngReduction *reduction, FvImage pixels, int most)
{
    ColorMap map = {.multiplier = unforeseen_multiplier()};
    const uint8_t *pixel = pixels.data;
    for (size_t left = fv_pixel_count(pixels); left > 0; left--, pixel += pixels.channels) {
        uint32_t color = color_of(pixel, pixels.channels);
        if (map.numbers[slot_of(&map, color)])
            continue;
        if (reduction->count == most)
            return false;
        add_color(&map, color, reduction->count);
        reduction->colors[reduction->count++] = color;
    }
    return true;
}

/* Opaque colors go last, which keeps tRNS short. By brightness, the filters can predict indices. */
static uint64_t rank_of(uint32_t color)
{
    uint64_t brightness = 2 * (color >> 16 & 255) + 5 * (color >> 8 & 255) + (color & 255);
    return (uint64_t)(color >> 24) << 48 | brightness << 32 | color;
}

static int compare_colors(const void *a, const void *b)
{
    uint64_t first = rank_of(*(const uint32_t *)a), second = rank_of(*(const uint32_t *)b);
    return (first > second) - (first < second);
}

/* Between the levels of 1, 2 or 4 bits. */
static uint32_t gray_step(int depth)
{
    return depth == 1 ? 255 : depth == 2 ? 85 : 17;
}

static bool are_grays_of(const FvPngReduction *reduction, int depth)
{
    for (int i = 0; i < reduction->count; i++)
        if ((reduction->colors[i] & 255) % gray_step(depth))
            return false;
    return true;
}

static void list_grays(FvPngReduction *reduction, int depth)
{
    *reduction = (FvPngReduction){.depth = depth, .count = 1 << depth};
    for (int i = 0; i < reduction->count; i++)
        reduction->colors[i] = (uint32_t)OPAQUE << 24 | (uint32_t)i * gray_step(depth) * GRAY;
}

bool fv_png_find_reduction(FvPngReduction *reduction, FvImage pixels, bool stays_gray)
{
    *reduction = (FvPngReduction){.depth = 1, .is_indexed = true};
    if (pixels.type != FV_U8 ||
        !list_colors(reduction, pixels, pixels.channels == 1 ? 16 : FV_PNG_MAX_COLORS))
        return false;
    while (reduction->count > 1 << reduction->depth)
        reduction->depth *= 2;
    int deepest = stays_gray ? 4 : reduction->depth;
    for (int depth = reduction->depth; pixels.channels == 1 && depth <= deepest; depth *= 2) {
        if (are_grays_of(reduction, depth)) {
            list_grays(reduction, depth);
            return true;
        }
    }
    qsort(reduction->colors, (size_t)reduction->count, sizeof *reduction->colors, compare_colors);
    return pixels.channels > 2 || !stays_gray;
}

void fv_png_reduce(FvImage lines, FvImage pixels, const FvPngReduction *reduction)
{
    ColorMap map = {.multiplier = unforeseen_multiplier()};
    for (int i = 0; i < reduction->count; i++)
        add_color(&map, reduction->colors[i], i);
    const uint8_t *pixel = pixels.data;
    uint8_t *byte = lines.data;
    for (int y = 0; y < pixels.height; y++) {
        for (int x = 0; x < pixels.width; byte++) {
            unsigned bits = 0;
            for (int shift = 8 - reduction->depth; shift >= 0 && x < pixels.width;
                 shift -= reduction->depth, x++, pixel += pixels.channels)
                bits |= (map.numbers[slot_of(&map, color_of(pixel, pixels.channels))] - 1U)
                        << shift;
            *byte = (uint8_t)bits;
        }
    }
}

bool fv_png_palette_append(FvBuffer *file, const FvPngReduction *reduction, FvError *error)
{
    uint8_t colors[FV_PNG_MAX_COLORS][3], alphas[FV_PNG_MAX_COLORS];
    size_t translucent = 0;
    for (int i = 0; i < reduction->count; i++) {
        fv_put_be(colors[i], reduction->colors[i], 3);
        alphas[i] = (uint8_t)(reduction->colors[i] >> 24);
        translucent += alphas[i] != OPAQUE;
    }
    FvBytes palette = {(const uint8_t *)colors, 3 * (size_t)reduction->count};
    return fv_chunk_append(file, "PLTE", palette, error) &&
           (!translucent || fv_chunk_append(file, "tRNS", (FvBytes){alphas, translucent}, error));
}

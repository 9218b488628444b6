#include "codec/png/filters.h"

#include "codec/bytes.h"
#include "core/inner_loop.h"
#include "core/parallel.h"

#include <stdlib.h>

enum { SPAN = 480 }; /* bytes whose weights a 16-bit sum surely holds */

typedef struct {
    uint8_t *here;
    const uint8_t *above;
    size_t size, step; /* in bytes, of the row and of a pixel */
    bool has_above;
} Row;

static Row row_of(FvImage pixels, int y)
{
    size_t size = fv_png_row_bytes(pixels);
    uint8_t *here = (uint8_t *)pixels.data + (size_t)y * size;
    return (Row){here, y > 0 ? here - size : here, size, (size_t)fv_png_pixel_bytes(pixels), y > 0};
}

/* Filters treat each byte of a pixel on its own, so this may come before or after them. */
static void swap_byte_order(FvImage shape, uint8_t *row, size_t size)
{
    if (shape.type != FV_U16 || FV_HOST_IS_BIG_ENDIAN)
        return;
    for (size_t i = 0; i < size; i += 2) {
        uint8_t first = row[i];
        row[i] = row[i + 1];
        row[i + 1] = first;
    }
}

FV_SPECIALIZED int predict_anywhere(int filter, Row row, size_t i)
{
    bool inside = i >= row.step;
    return fv_png_predict(filter, inside ? row.here[i - row.step] : 0,
                          row.has_above ? row.above[i] : 0,
                          row.has_above && inside ? row.above[i - row.step] : 0);
}

/* As fv_png_paeth, but within 8 bits, of which a vector holds the most. */
static inline uint8_t paeth_byte(uint8_t left, uint8_t up, uint8_t corner)
{
    uint8_t low = FV_MIN(left, up);
    uint8_t high = FV_MAX(left, up);
    uint8_t raised = FV_MAX(corner, low);
    uint8_t between = FV_MIN(raised, high);
    uint8_t below = between - low;
    uint8_t above = high - between;
    uint8_t takes_low = -((uint8_t)(below >> 1) >= above);
    uint8_t takes_high = -((uint8_t)(above >> 1) >= below);
    return between - (below & takes_low) + (above & takes_high);
}

FV_SPECIALIZED int predict_inside(int filter, Row row, size_t i)
{
    if (filter == FV_PNG_PAETH)
        return paeth_byte(row.here[i - row.step], row.above[i], row.above[i - row.step]);
    return fv_png_predict(filter, row.here[i - row.step], row.above[i], row.above[i - row.step]);
}

/* The bytes before this lack a neighbor. */
static size_t edge_of(Row row)
{
    return row.has_above ? row.step : row.size;
}

FV_SPECIALIZED uint64_t weigh(int filter, Row row)
{
    uint64_t total = 0;
    for (size_t i = 0; i < edge_of(row); i++)
        total += fv_png_residual_weight((uint8_t)(row.here[i] - predict_anywhere(filter, row, i)));
    for (size_t start = edge_of(row); start < row.size; start += SPAN) {
        size_t end = FV_MIN(start + SPAN, row.size);
        uint16_t sum = 0;
        for (size_t i = start; i < end; i++)
            sum += fv_png_residual_weight((uint8_t)(row.here[i] - predict_inside(filter, row, i)));
        total += sum;
    }
    return total;
}

FV_SPECIALIZED void subtract(int filter, uint8_t *restrict residuals, Row row)
{
    for (size_t i = 0; i < edge_of(row); i++)
        residuals[i] = (uint8_t)(row.here[i] - predict_anywhere(filter, row, i));
    for (size_t i = edge_of(row); i < row.size; i++)
        residuals[i] = (uint8_t)(row.here[i] - predict_inside(filter, row, i));
}

FV_SPECIALIZED int choose_filter(Row row)
{
    uint64_t weights[FV_PNG_FILTERS] = {weigh(FV_PNG_NONE, row), weigh(FV_PNG_SUB, row),
                                        weigh(FV_PNG_UP, row), weigh(FV_PNG_AVERAGE, row),
                                        weigh(FV_PNG_PAETH, row)};
    int best = FV_PNG_NONE;
    for (int filter = FV_PNG_SUB; filter < FV_PNG_FILTERS; filter++)
        best = weights[filter] < weights[best] ? filter : best;
    return best;
}

FV_INNER_LOOP static void filter_row(uint8_t *scanline, Row row)
{
    scanline[0] = (uint8_t)choose_filter(row);
    switch (scanline[0]) {
    case FV_PNG_SUB:
        subtract(FV_PNG_SUB, scanline + 1, row);
        break;
    case FV_PNG_UP:
        subtract(FV_PNG_UP, scanline + 1, row);
        break;
    case FV_PNG_AVERAGE:
        subtract(FV_PNG_AVERAGE, scanline + 1, row);
        break;
    case FV_PNG_PAETH:
        subtract(FV_PNG_PAETH, scanline + 1, row);
        break;
    default:
        memcpy(scanline + 1, row.here, row.size);
    }
}

void fv_png_filter(uint8_t *scanlines, FvImage pixels, int first_row, int row_count)
{
    for (int y = first_row; y < first_row + row_count; y++) {
        Row row = row_of(pixels, y);
        filter_row(scanlines, row);
        swap_byte_order(pixels, scanlines + 1, row.size);
        scanlines += row.size + 1;
    }
}

/* Unfiltering goes pixel by pixel, with a pixel's bytes side by side in a vector. */
enum { LANES = 8, MIN_TILE_WIDTH = 320 };
typedef uint8_t Bytes __attribute__((vector_size(LANES)));
typedef int16_t Pixel __attribute__((vector_size(2 * LANES)));

static inline Pixel load_pixel(const uint8_t *at)
{
    Bytes bytes;
    memcpy(&bytes, at, sizeof bytes);
    return __builtin_convertvector(bytes, Pixel);
}

static inline Pixel pick(Pixel mask, Pixel yes, Pixel no)
{
    return (yes & mask) | (no & ~mask);
}

static inline Pixel paeth_pixel(Pixel left, Pixel up, Pixel corner)
{
    Pixel low = pick(left < up, left, up);
    Pixel high = pick(left < up, up, left);
    Pixel probe = 3 * corner - up - left;
    return pick(probe > low, pick(high > probe, corner, low), high);
}

/* Lanes past a pixel's end write nonsense, which the next pixel replaces. Returns the bytes done,
 * which leave out the last few. */
FV_SPECIALIZED size_t add_pixels(int filter, Row row, size_t first, const uint8_t *residuals)
{
    Pixel left = {0};
    Pixel corner = {0};
    for (size_t i = 0; first > 0 && i < row.step; i++) {
        left[i] = row.here[first - row.step + i];
        corner[i] = row.has_above ? row.above[first - row.step + i] : 0;
    }
    size_t i = first;
    for (; i + LANES <= row.size; i += row.step) {
        Pixel up = row.has_above ? load_pixel(row.above + i) : (Pixel){0};
        Pixel guess = filter == FV_PNG_SUB       ? left
                      : filter == FV_PNG_AVERAGE ? (left + up) >> 1
                                                 : paeth_pixel(left, up, corner);
        left = (guess + load_pixel(residuals + i)) & 0xFF;
        corner = up;
        Bytes bytes = __builtin_convertvector(left, Bytes);
        memcpy(row.here + i, &bytes, sizeof bytes);
    }
    return i;
}

/* From the byte `first` on. */
FV_INNER_LOOP static void unfilter_row(int filter, Row row, size_t first,
                                       const uint8_t *restrict residuals)
{
    size_t done = row.size;
    if (filter == FV_PNG_SUB) {
        done = add_pixels(FV_PNG_SUB, row, first, residuals);
    } else if (filter == FV_PNG_AVERAGE) {
        done = add_pixels(FV_PNG_AVERAGE, row, first, residuals);
    } else if (filter == FV_PNG_PAETH) {
        done = add_pixels(FV_PNG_PAETH, row, first, residuals);
    } else if (filter == FV_PNG_UP && row.has_above) {
        for (size_t i = first; i < row.size; i++)
            row.here[i] = (uint8_t)(residuals[i] + row.above[i]);
    } else {
        memcpy(row.here + first, residuals + first, row.size - first);
    }
    for (size_t i = done; i < row.size; i++)
        row.here[i] = (uint8_t)(residuals[i] + predict_anywhere(filter, row, i));
}

/* The pixels from `left` to `right` of a row, from its whole scanline. */
static void unfilter_span(FvImage pixels, int y, int left, int right, uint8_t *scanline)
{
    Row row = row_of(pixels, y);
    size_t first = (size_t)left * row.step;
    row.size = (size_t)right * row.step;
    swap_byte_order(pixels, scanline + 1 + first, row.size - first);
    unfilter_row(scanline[0], row, first, scanline + 1);
}

void fv_png_unfilter(FvImage pixels, int first_row, int row_count, uint8_t *scanlines)
{
    size_t pitch = fv_png_row_bytes(pixels) + 1;
    for (int i = 0; i < row_count; i++)
        unfilter_span(pixels, first_row + i, 0, pixels.width, scanlines + (size_t)i * pitch);
}

/* The tiles whose row and column add up to `index`. They need only the diagonals before them. */
typedef struct {
    FvImage pixels;
    uint8_t *scanlines;
    int side, index; /* the image has `side` tiles each way */
} Diagonal;

static int tile_edge(int length, int tile, int side)
{
    return (int)((int64_t)length * tile / side);
}

static void unfilter_tile(void *context, int index, int worker)
{
    (void)worker;
    const Diagonal *diagonal = context;
    FvImage pixels = diagonal->pixels;
    int side = diagonal->side;
    int column = FV_MIN(diagonal->index, side - 1) - index;
    int row = diagonal->index - column;
    int left = tile_edge(pixels.width, column, side);
    int right = tile_edge(pixels.width, column + 1, side);
    size_t pitch = fv_png_row_bytes(pixels) + 1;
    for (int y = tile_edge(pixels.height, row, side); y < tile_edge(pixels.height, row + 1, side);
         y++)
        unfilter_span(pixels, y, left, right, diagonal->scanlines + (size_t)y * pitch);
}

void fv_png_unfilter_in_tiles(FvImage pixels, uint8_t *scanlines, int cores)
{
    int side = FV_CLAMP(pixels.width / MIN_TILE_WIDTH, 1, cores);
    Diagonal diagonal = {pixels, NULL, side, 0};
    diagonal.scanlines = scanlines;
    for (; diagonal.index < 2 * side - 1; diagonal.index++)
        fv_parallel_for(side - abs(side - 1 - diagonal.index), unfilter_tile, &diagonal);
}

/* The heavy stages of PNG, for a back end that has its own, and the row filters that both sides
 * compile. codec/png/ parses and writes the container, and does all of it where there are none. */
#pragma once

#include "backend/codec/deflate.h"
#include "core/image.h"
#include "core/stream.h"

FV_BEGIN_C

/* "Scanlines" are an image as PNG compresses it: each row is one of these, as a byte, and then its
 * big-endian samples less their predictions. */
typedef enum {
    FV_PNG_NONE,
    FV_PNG_SUB,
    FV_PNG_UP,
    FV_PNG_AVERAGE,
    FV_PNG_PAETH,
    FV_PNG_FILTERS,
} FvPngFilter;

/* A zlib stream as it lies in a file, in host memory. The pieces leave out the chunks' frames. */
typedef struct {
    uint32_t from, to, size;
} FvPngPiece;

typedef struct {
    FvBytes chunks;
    FvPngPiece *pieces;
    size_t piece_count;
    size_t size; /* of the stream */
} FvPngImageData;

enum {
    FV_PNG_MAX_PIECE = 16 << 10,
    /* What `inflate` takes: it counts the stream's bits and the scanlines' bytes in 31 bits. */
    FV_PNG_MAX_STREAM = 1 << 28,
    FV_PNG_MAX_INFLATED = INT32_MAX - (1 << 24),
};

typedef struct {
    int depth;              /* of an index, in bits */
    uint8_t colors[256][4]; /* each begins with a pixel's channels */
} FvPngPalette;

/* What `compress` leaves beside the blocks. */
typedef struct {
    uint64_t size;
    uint32_t adler; /* of the scanlines */
} FvDeflateResult;

/* Like primitives, these only queue work. Images are gapless and interleaved, U8 or U16. */
typedef struct FvPngStages {
    /* Inflates the scanlines of `shape` into the back end's memory.
     * `accepted` is host memory from the device's pool, and after a wait says whether they are
     * complete and sound. If not, the stream may be damaged, or only laid out in an unusual way. */
    void (*inflate)(FvStream *s, uint8_t *scanlines, bool *accepted, FvImage shape,
                    const FvPngImageData *data);
    size_t (*inflate_scratch)(FvImage shape, const FvPngImageData *data); /* reads no piece */

    /* `scanlines` is in the back end's memory, and every filter byte in it is valid. */
    void (*unfilter)(FvStream *s, FvImage dst, const uint8_t *scanlines);
    size_t (*unfilter_scratch)(FvImage shape);

    /* `indices` has a byte for each byte of their packed rows, and dst is U8. */
    void (*expand)(FvStream *s, FvImage dst, FvImage indices, const FvPngPalette *palette);

    /* Writes src's scanlines as bands (see backend/codec/deflate.h). `blocks` has room for
     * fv_bands_bound. It and `result` are host memory from the device's pool, and are good after a
     * wait. */
    void (*compress)(FvStream *s, uint8_t *blocks, FvDeflateResult *result, FvImage src);
    size_t (*compress_scratch)(FvImage shape);
} FvPngStages;

static inline int fv_png_pixel_bytes(FvImage shape)
{
    return shape.channels * (shape.type == FV_U16 ? 2 : 1);
}

static inline size_t fv_png_row_bytes(FvImage shape)
{
    return (size_t)shape.width * (size_t)fv_png_pixel_bytes(shape);
}

static inline size_t fv_png_scanline_bytes(FvImage shape)
{
    return (fv_png_row_bytes(shape) + 1) * (size_t)shape.height;
}

FV_FORMULA int fv_png_index(const uint8_t *row, size_t x, int depth)
{
    size_t bit = x * (size_t)depth;
    return (uint8_t)(row[bit / 8] << bit % 8) >> (8 - depth);
}

/* Whichever neighbor is nearest to left + up - corner. That is the corner only if it lies in the
 * middle third between the other two, which takes fewer steps to test than three distances do. */
FV_FORMULA int fv_png_paeth(int left, int up, int corner)
{
    int low = FV_MIN(left, up);
    int high = FV_MAX(left, up);
    int probe = 3 * corner - up - left;
    int unless_low = probe >= high ? low : corner;
    return probe <= low ? high : unless_low;
}

FV_FORMULA int fv_png_predict(int filter, int left, int up, int corner)
{
    int paeth = fv_png_paeth(left, up, corner);
    int one = filter == FV_PNG_SUB ? left : filter == FV_PNG_UP ? up : 0;
    int linear = filter == FV_PNG_AVERAGE ? (left + up) >> 1 : one;
    return filter == FV_PNG_PAETH ? paeth : linear;
}

/* A row takes the first filter with the least sum of these, as it does in libpng. */
FV_FORMULA uint8_t fv_png_residual_weight(uint8_t residual)
{
    uint8_t negated = (uint8_t)-residual;
    return FV_MIN(residual, negated);
}

FV_END_C

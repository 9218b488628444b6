/* TIFF's pixel data, for a back end that decodes it itself. codec/tiff/ finds it in the file, and
 * does all of it where there is no such back end. A segment is a strip or a tile. */
#pragma once

#include "core/image.h"
#include "core/stream.h"

FV_BEGIN_C

typedef enum { FV_TIFF_STORED, FV_TIFF_LZW, FV_TIFF_DEFLATE } FvTiffCompression;

typedef enum {
    FV_TIFF_NO_PREDICTOR = 1,
    FV_TIFF_HORIZONTAL,     /* each sample less the one a pixel to its left */
    FV_TIFF_FLOATING_POINT, /* the same of bytes, after a row's are sorted by their significance */
} FvTiffPredictor;

/* What all segments of a page have in common. */
typedef struct {
    FvTiffCompression compression;
    FvTiffPredictor predictor;
    int width, height, channels; /* with what hangs over the page's edges */
    int sample_bytes;
    bool big_endian;
} FvTiffCoding;

typedef struct {
    size_t start, size;     /* of its bytes */
    int left, top, channel; /* of its first sample */
    int columns, rows;      /* that lie on the page */
} FvTiffSegment;

/* Some segments, in host memory. They start from `bytes`, and lie within it. */
typedef struct {
    FvTiffCoding coding;
    FvBytes bytes;
    const FvTiffSegment *segments;
    int count;
} FvTiffBatch;

enum {
    FV_TIFF_MAX_BATCH_BYTES = 1 << 28, /* compressed, and again decoded */
    FV_TIFF_MAX_BATCH_COUNT = 1 << 14,
};

typedef struct FvTiffStages {
    /* Queues the decoding of a batch into dst. Samples keep their bits, but those that are smaller
     * than dst's are signed integers, and become floats. Stored segments are known to be whole, and
     * the zlib headers of deflated ones to be valid.
     *
     * `refused` is host memory from the device's pool. After a wait it is as it was, or true if a
     * segment is damaged or only laid out in an unusual way. */
    void (*decode)(FvStream *s, FvImage dst, bool *refused, const FvTiffBatch *batch);
    size_t (*decode_scratch)(const FvTiffBatch *batch); /* reads no segment */
} FvTiffStages;

FV_FORMULA size_t fv_tiff_row_bytes(FvTiffCoding coding)
{
    return (size_t)coding.width * (size_t)(coding.channels * coding.sample_bytes);
}

FV_FORMULA size_t fv_tiff_segment_bytes(FvTiffCoding coding)
{
    return fv_tiff_row_bytes(coding) * (size_t)coding.height;
}

/* LZW. The codes between two Clear codes are a chunk. A code from FV_LZW_FIRST_STRING on stands for
 * what an earlier code of its chunk did, followed by the next byte of the output. */
enum {
    FV_LZW_CLEAR = 256,
    FV_LZW_END,
    FV_LZW_FIRST_STRING,
    FV_LZW_MAX_CODES = 4096, /* in a chunk, with the one that ends it */
};

/* Codes widen from 9 to 12 bits at fixed points, so where each lies is known beforehand. */
FV_FORMULA int fv_lzw_code_bits(int index)
{
    return 9 + (index >= 254) + (index >= 766) + (index >= 1790);
}

FV_FORMULA int fv_lzw_code_start(int index)
{
    return 9 * index + FV_MAX(index - 254, 0) + FV_MAX(index - 766, 0) + FV_MAX(index - 1790, 0);
}

FV_END_C

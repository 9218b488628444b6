/* The heavy stages of JPEG, for a back end that has its own. codec/jpeg/ reads the header and
 * writes the metadata, and leaves to libjpeg whatever the stages do not do. Images are gapless and
 * interleaved U8, gray or RGB. */
#pragma once

#include "backend/codec/jpeg_progressive.h"
#include "core/image.h"
#include "core/stream.h"

FV_BEGIN_C

typedef struct {
    bool is_small;      /* progressive, by trellis quantization; only the host does that */
    bool halves_chroma; /* 4:2:0, not 4:4:4 or gray */
    uint8_t quantization[2][FV_JPEG_BLOCK]; /* for luma and for chroma, row by row */
} FvJpegSettings;

enum { FV_JPEG_MAX_COEFFICIENT_BYTES = 7 }; /* 16 bits of code and 11 of value, all stuffed */

/* In whole MCUs. */
FV_FORMULA size_t fv_jpeg_coefficient_count(FvImage image, const FvJpegSettings *settings)
{
    size_t side = settings->halves_chroma ? 16 : 8;
    size_t luma = FV_ROUND_UP((size_t)image.width, side) * FV_ROUND_UP((size_t)image.height, side);
    return settings->halves_chroma ? luma + luma / 2 : luma * (size_t)image.channels;
}

typedef struct FvJpegStages {
    /* Only queues work. scan->packed and `accepted` are host memory from the device's pool. After a
     * wait, `accepted` says whether dst holds the image. If not, the scan may be damaged, or only
     * unusual. */
    void (*decode)(FvStream *s, FvImage dst, const FvJpegScan *scan, bool *accepted);
    size_t (*decode_scratch)(const FvJpegScan *scan); /* does not read scan->packed */

    /* Only queues work. file->frame.packed is host memory from the device's pool. */
    void (*decode_progressive)(FvStream *s, FvImage dst, const FvJpegProgressive *file);
    size_t (*progressive_scratch)(const FvJpegProgressive *file); /* does not read it */

    /* Only queues work. Writes what follows the frame header of a baseline file: optimal Huffman
     * tables, the scan and the end marker. Its components are numbered from 1, and its coefficients
     * are libjpeg's. `out` and `size` are host memory from the device's pool. After a wait, `out`
     * is whole unless `size` is more than `room`. */
    void (*encode)(FvStream *s, uint8_t *out, size_t room, size_t *size, FvImage src,
                   const FvJpegSettings *settings);
    size_t (*encode_scratch)(FvImage src, const FvJpegSettings *settings);
} FvJpegStages;

FV_END_C

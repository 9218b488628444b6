/* The heavy stages of JPEG, for a back end that has its own. codec/jpeg/ reads the header and
 * writes the metadata, and leaves to libjpeg whatever the stages do not do. Images are gapless and
 * interleaved U8, gray or RGB. */
#pragma once

#include "backend/codec/jpeg_scan.h"
#include "core/image.h"
#include "core/stream.h"

FV_BEGIN_C

typedef struct {
    int quality;
    bool halves_chroma; /* 4:2:0, not 4:4:4 */
} FvJpegSettings;

typedef struct FvJpegStages {
    /* Only queues work. scan->packed and `accepted` are host memory from the device's pool. After a
     * wait, `accepted` says whether dst holds the image. If not, the scan may be damaged, or only
     * unusual. */
    void (*decode)(FvStream *s, FvImage dst, const FvJpegScan *scan, bool *accepted);
    size_t (*decode_scratch)(const FvJpegScan *scan); /* does not read scan->packed */

    /* Fixed for the life of the device. The next two are only for one that has. */
    bool (*has_encoder)(FvDevice *device);
    /* Waits, and gives the size of the file, which stays with the stream until `fetch`. 0, with no
     * error in the stream, where the encoder has refused the image. */
    size_t (*encode)(FvStream *s, FvImage src, FvJpegSettings settings);
    /* `file` is host memory from the device's pool, and is good after a wait. */
    void (*fetch)(FvStream *s, uint8_t *file, size_t size);
} FvJpegStages;

FV_END_C

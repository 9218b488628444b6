/* The heavy stages of JPEG, for a back end that has its own. codec/jpeg/ reads the header, checks
 * the scan and writes the metadata, and leaves all the rest to libjpeg where there are no stages.
 * Images are gapless and interleaved U8, gray or RGB. */
#pragma once

#include "core/image.h"
#include "core/jpeg_scan.h"
#include "core/stream.h"

FV_BEGIN_C

typedef enum {
    FV_JPEG_NO_DECODER,
    FV_JPEG_HARDWARE, /* makes some picture of any scan, so the scan may be checked meanwhile */
    FV_JPEG_KERNELS,  /* must be given only a scan that has been checked */
} FvJpegDecoder;

/* One file on its way through the decoder, which all of a device's jobs share. It belongs to one
 * thread at a time. */
typedef struct FvJpegTicket FvJpegTicket;

typedef struct {
    int quality;
    bool halves_chroma; /* 4:2:0, not 4:4:4 */
} FvJpegSettings;

typedef struct FvJpegStages {
    /* scan->packed and `accepted` are host memory from the device's pool. After a wait, `accepted`
     * says whether dst holds the pixels that libjpeg gives. If not, the scan may be damaged, or
     * only unusual. */
    void (*decode)(FvStream *s, FvImage dst, const FvJpegScan *scan, bool *accepted);
    size_t (*decode_scratch)(const FvJpegScan *scan); /* does not read scan->packed */

    /* The rest may be NULL. These two are fixed for the life of the device. */
    FvJpegDecoder (*decoder)(FvDevice *device);
    bool (*has_encoder)(FvDevice *device);

    /* Queues a baseline file of one scan, which must outlive the ticket. NULL without memory. */
    FvJpegTicket *(*submit)(FvDevice *device, FvBytes file, FvImage shape);
    /* Calls `ready` once, now or on the decoder's thread, when `collect` will not have to wait. */
    void (*notify)(FvJpegTicket *ticket, void (*ready)(void *context), void *context);
    /* Queues the pixels' move into dst. False, with no error in the stream, where the decoder has
     * refused the file. */
    bool (*collect)(FvStream *s, FvImage dst, FvJpegTicket *ticket);
    /* Ends every ticket, collected or not. Waits while the decoder is reading the file. */
    void (*discard)(FvJpegTicket *ticket);

    /* Waits, and gives the size of the file, which stays with the stream until `fetch`. 0, with no
     * error in the stream, where the encoder has refused the picture. */
    size_t (*encode)(FvStream *s, FvImage src, FvJpegSettings settings);
    /* `file` is host memory from the device's pool, and is good after a wait. */
    void (*fetch)(FvStream *s, uint8_t *file, size_t size);
} FvJpegStages;

FV_END_C

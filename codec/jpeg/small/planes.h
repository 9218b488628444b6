/* An image's coefficients, as `compression=small` chooses them before libjpeg writes them. The
 * functions use all cores. Once canceled they return soon, and leave nothing of use. */
#pragma once

#include "backend/codec/jpeg_stages.h"
#include "codec/jpeg/libjpeg.h"

typedef struct {
    JBLOCKARRAY rows;
    int across, down; /* blocks, without those that only fill up MCUs */
} FvJpegPlane;

typedef struct {
    FvJpegPlane of[3];
    int count;
    const FvJpegSettings *settings;
    const FvCancelToken *cancel;
} FvJpegPlanes;

static inline bool fv_jpeg_is_canceled(const FvJpegPlanes *planes)
{
    return !fv_cancel_check(planes->cancel, &(FvError){0});
}

/* Fills the planes with the DCT of `pixels`, which is gapless and interleaved. */
void fv_jpeg_transform(const FvJpegPlanes *planes, FvImage pixels);

/* Quantizes them in place, and gives up the detail that costs the most bits for its worth. */
void fv_jpeg_quantize_by_trellis(const FvJpegPlanes *planes);

/* Finds a progressive scan script that codes them in few bytes, and gives its length. */
enum { FV_JPEG_MAX_CHOSEN_SCANS = 16 };
int fv_jpeg_choose_scans(jpeg_scan_info scans[FV_JPEG_MAX_CHOSEN_SCANS],
                         const FvJpegPlanes *planes);

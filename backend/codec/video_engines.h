/* A GPU's video engines, which decode VP8 key frames: the pixels of lossy WebP. They work beside
 * the lanes, so any thread may call these, and waits for the result. */
#pragma once

#include "core/image.h"
#include "core/stream.h"

FV_BEGIN_C

/* An engine is made for video, and reports no damage. It reads on past the end of the data, so a
 * frame is decoded twice, with other bytes after its ends. It keeps the values that a header leaves
 * out, where libwebp has defaults, and if it gives up, an earlier frame's pixels stay. So each twin
 * goes over a blank frame of another gray. Twins that agree owe nothing to any of that. */
typedef struct {
    FvBytes blanks[2], twins[2];
} FvVp8Frames;

enum { FV_VIDEO_MIN_SIDE = 64, FV_VIDEO_MAX_SIDE = 4096 };

typedef struct FvVideoEngines {
    /* Of those that decode VP8; 0 without the driver's library. */
    int (*count)(FvDevice *device);

    /* `rgb` is gapless U8 in host memory from the device's pool, and gets libwebp's very samples.
     * False with no error if the twins disagree, or an engine fails. */
    bool (*decode_vp8)(FvDevice *device, FvImage rgb, const FvVp8Frames *frames,
                       const FvCancelToken *cancel, FvError *error);
} FvVideoEngines;

FV_END_C

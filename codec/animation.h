/* Composes the frames of APNG, GIF and WebP. A page is the canvas once its frame is drawn. */
#pragma once

#include "codec/reader.h"

/* What becomes of a frame's area before the next frame is drawn. */
typedef enum { FV_DISPOSE_KEEP, FV_DISPOSE_CLEAR, FV_DISPOSE_RESTORE } FvDisposal;

typedef struct {
    int left, top, width, height; /* within the canvas */
    FvDisposal disposal;
    bool blends;
    int milliseconds;
    FvBytes data; /* its compressed pixels */
} FvFrame;

typedef struct {
    /* Reads the header of the first frame from `offset` on, and moves `offset` past that frame. */
    bool (*next)(FvInput *input, uint64_t *offset, FvFrame *frame, FvError *error);
    /* Draws the frame that `next` last gave onto its area of the canvas. */
    bool (*draw)(FvInput *input, const FvFrame *frame, FvImage area, const FvCancelToken *cancel,
                 FvError *error);
} FvFrameReader;

/* For `open`, once the input is described: asks for a canvas that lasts from page to page. */
void fv_animation_open(FvInput *input);

/* Fills the input's pixels with frame `wanted`. Frame 0 lies at `first_offset` or after it. */
bool fv_animation_decode(FvInput *input, const FvFrameReader *reader, uint64_t first_offset,
                         int wanted, const FvCancelToken *cancel, FvError *error);

/* Copies or blends `image` onto `area`. They have the same size, type and colors, their pixels are
 * interleaved, and either may lack alpha. */
void fv_animation_draw(FvImage area, FvImage image, bool blends);

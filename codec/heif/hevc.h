/* The headers of HEVC's IDR frames (H.265, 7.3), as far as a video engine needs them. Each value is
 * checked against its range. False means a frame that is damaged, or has tools that stills do
 * without. */
#pragma once

#include "backend/codec/video_engines.h"

typedef struct {
    FvHevcParameters parameters;
    int width, height; /* less the padding */
    int matrix;        /* as H.273 numbers it */
    bool is_full_range;
    uint32_t pps_id;
    size_t length_size; /* of the number before each NAL unit */
} FvHevcStream;

/* From the data of an `hvcC` box. */
bool fv_hevc_read_configuration(FvHevcStream *stream, FvBytes box);

/* The room that a frame's slices take, from an item of this size. */
size_t fv_hevc_frame_bytes(size_t item_size);
bool fv_hevc_read_frame(FvHevcFrame *frame, uint8_t *room, const FvHevcStream *stream,
                        FvBytes item);

/* A gray frame that covers one of the stream's. */
enum { FV_HEVC_BLANK_BYTES = 40 * FV_HEVC_MAX_SLICES };
void fv_hevc_make_blank(FvHevcFrame *frame, uint8_t room[FV_HEVC_BLANK_BYTES],
                        const FvHevcStream *stream);

/* Lossy WebP from the back end's own VP8 encoder. These are a writer's phases (codec/writer.h). */
#pragma once

#include "codec/writer.h"

/* The writer's state. All of it is from the device's pool. */
typedef struct {
    uint8_t *frame;
    uint32_t *frame_size;
    uint8_t *alpha; /* until it is compressed */
    FvBuffer alpha_chunk;
} FvWebpState;

void fv_webp_store_on_device(FvSink *sink, FvExec *x, FvImage image);
size_t fv_webp_device_host_bytes(const FvSink *sink);
bool fv_webp_encode_from_device(FvSink *sink, const FvCancelToken *cancel, FvError *error);
void fv_webp_close_state(FvSink *sink);

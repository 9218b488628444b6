/* NVDEC, for frames that need no other. Each call needs the GPU to be current, and a decoder
 * belongs to one thread at a time. */
#pragma once

#include "gpu/runtime/prelude.cuh"

#include "backend/codec/video_engines.h"

struct Decoder;

enum { NVDEC_SURFACES = 2 };

/* NV12 in the GPU's memory: Y, and then U and V in pairs, at half the size. Deeper samples are the
 * top bits of 16. */
struct Surface {
    const uint8_t *luma, *chroma;
    size_t pitch;
};

int nvdec_engine_count(FvVideoCodec codec);

/* For frames up to that size. It takes about 40 ms. NULL after a failure. */
Decoder *nvdec_create(FvVideoFormat most);
void nvdec_destroy(Decoder *decoder); /* takes NULL */

/* The size of its surfaces from now on, in multiples of 16. */
bool nvdec_set_size(Decoder *decoder, int width, int height);

/* Each queues a frame for one of the decoder's surfaces. Its bytes are done with on return. */
bool nvdec_decode_vp8(Decoder *decoder, int surface, FvBytes frame);
bool nvdec_decode_hevc(Decoder *decoder, int surface, const FvHevcFrame *frame);

/* Waits for the frame. Work that is queued on `stream` may read the surface until it is unmapped.
 * Its `luma` is NULL after a failure. */
Surface nvdec_map(Decoder *decoder, int surface, cudaStream_t stream);
void nvdec_unmap(Decoder *decoder, Surface surface); /* also after a failure */

/* After a map, and only for HEVC: whether the engine found nothing wrong with the frame. */
bool nvdec_is_intact(Decoder *decoder, int surface);

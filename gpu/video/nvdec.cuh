/* NVDEC, for VP8 key frames. Each call needs the GPU to be current, and a decoder belongs to one
 * thread at a time. */
#pragma once

#include "gpu/runtime/prelude.cuh"

struct Decoder;

enum { NVDEC_SURFACES = 2 };

/* Both are multiples of a macroblock's 16. */
struct Extent {
    int width, height;
};

/* NV12 in the GPU's memory: Y, and then U and V in pairs, at half the size. */
struct Surface {
    const uint8_t *luma, *chroma;
    size_t pitch;
};

int nvdec_engine_count();

/* For frames up to that extent. It takes about 40 ms. NULL after a failure. */
Decoder *nvdec_create(Extent most);
void nvdec_destroy(Decoder *decoder); /* takes NULL */

/* Queues a frame of that extent, for one of the decoder's surfaces. Its bytes are done with on
 * return.
 */
bool nvdec_decode(Decoder *decoder, int surface, FvBytes frame, Extent extent);

/* Waits for the frame. Work that is queued on `stream` may read the surface until it is unmapped.
 * Its `luma` is NULL after a failure. */
Surface nvdec_map(Decoder *decoder, int surface, cudaStream_t stream);
void nvdec_unmap(Decoder *decoder, Surface surface); /* also after a failure */

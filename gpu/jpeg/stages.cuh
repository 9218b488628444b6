/* The table of JPEG stages, and the two halves of decoding, which give the same bits as libjpeg. */
#pragma once

#include "gpu/runtime/launch.cuh"

#include "backend/codec/jpeg_stages.h"

extern const FvJpegStages gpu_jpeg_stages;

namespace jpeg
{

/* In both, scan.packed is on the GPU. Coefficients are as the file has them: block after block, in
 * zigzag order, and quantized. */

/* `accepted` is pinned and true, and is cleared at any fault. */
void entropy_decode(FvStream *s, int16_t *coefficients, const FvJpegScan &scan, bool *accepted);
size_t entropy_decode_scratch(const FvJpegScan &scan);

void reconstruct(FvStream *s, FvImage dst, const int16_t *coefficients, const FvJpegScan &scan);
size_t reconstruct_scratch(const FvJpegScan &scan);

} // namespace jpeg

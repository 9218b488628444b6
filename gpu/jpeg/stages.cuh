/* The table of JPEG stages, and the two halves of decoding, which give the same bits as libjpeg. */
#pragma once

#include "gpu/runtime/launch.cuh"

#include "backend/codec/jpeg_stages.h"

extern const FvJpegStages gpu_jpeg_stages;

namespace jpeg
{

/* In both, scan.packed is on the card. Coefficients are as the file has them: block after block, in
 * zigzag order, and quantized. */

/* `coefficients` is zeroed. `accepted` is pinned and true, and is cleared at any fault. */
void read_coefficients(FvStream *s, int16_t *coefficients, const FvJpegScan &scan, bool *accepted);
size_t reading_scratch(const FvJpegScan &scan);

void paint(FvStream *s, FvImage dst, const int16_t *coefficients, const FvJpegScan &scan);
size_t painting_scratch(const FvJpegScan &scan);

} // namespace jpeg

#pragma once

#include "gpu/jpeg/stages.cuh"

namespace jpeg
{

/* As backend/codec/jpeg_stages.h describes them. */
void decode_progressive(FvStream *s, FvImage dst, const FvJpegProgressive *file);
size_t progressive_scratch(const FvJpegProgressive *file);

} // namespace jpeg

/* Decodes a lossy, opaque WebP image on the back end's video engines. */
#pragma once

#include "codec/reader.h"

/* `coded_at` is the head of the VP8 chunk. */
extern const FvFastPath fv_webp_fast_path;

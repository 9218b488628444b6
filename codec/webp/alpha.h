/* The ALPH chunk, which goes beside a lossy frame and loses nothing. */
#pragma once

#include "codec/buffer.h"
#include "core/image.h"
#include "core/stream.h"

/* Fills `chunk` from a gapless plane of bytes, or leaves it empty where all of that is opaque. */
bool fv_webp_compress_alpha(FvBuffer *chunk, FvImage plane, const FvCancelToken *cancel,
                            FvError *error);
/* The most that it holds at once, the chunk included. */
size_t fv_webp_alpha_bytes(FvImage shape);

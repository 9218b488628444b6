/* The ALPH chunk, which goes beside a lossy frame and loses nothing. libwebp makes one only
 * with a frame of its own, and for an HD cutout its fastest method spends 5 times as long on it. */
#pragma once

#include "codec/buffer.h"
#include "core/image.h"
#include "core/stream.h"

/* Fills `chunk` from a gapless plane of bytes, or leaves it empty where all of that is opaque. */
bool fv_webp_compress_alpha(FvBuffer *chunk, FvImage plane, const FvCancelToken *cancel,
                            FvError *error);
/* The most that it holds at once, the chunk included. */
size_t fv_webp_alpha_bytes(FvImage shape);

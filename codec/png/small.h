/* `compression=small`. libdeflate usually wins, but loses a few percent to libpng on gray and
 * 16-bit photos. So zlib runs beside it with libpng's settings, and the smaller result stays. */
#pragma once

#include "backend/codec/png_stages.h"
#include "codec/buffer.h"

/* Of `blocks`, and of what is taken from the pool. */
size_t fv_png_small_room(size_t scanline_bytes);

/* Writes a whole deflate stream, with its last block. */
bool fv_png_write_small(FvPool *pool, uint8_t *blocks, FvDeflateResult *result, FvBytes scanlines,
                        const FvCancelToken *cancel, FvError *error);

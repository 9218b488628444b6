/* Decompresses one strip or tile on the host, in the daemon, where libtiff may not run. On one
 * core, its LZW takes a fifth less time than libtiff's for a photo. Deflate is ISA-L's. */
#pragma once

#include "backend/codec/tiff_stages.h"

/* Of the memory that a thread needs for it, aligned as from a pool. */
size_t fv_tiff_decompress_scratch(void);

/* Gives the first `size` bytes. False if they are not all there, if there is any doubt of them, or
 * once the job is canceled. */
bool fv_tiff_decompress(uint8_t *output, size_t size, FvBytes input, FvTiffCoding coding,
                        void *scratch, const FvCancelToken *cancel);
/* The same for deflate. To reach the checksum it goes on past those bytes, up to `room` in all. */
bool fv_tiff_inflate(uint8_t *output, size_t size, size_t room, FvBytes input, void *scratch,
                     const FvCancelToken *cancel);

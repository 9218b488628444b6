#include "codec/png/small.h"

#include "core/parallel.h"

#define ZLIB_CONST
#include <libdeflate.h>
#include <string.h>
#include <zlib.h>

enum { LIBDEFLATE, ZLIB, COMPRESSORS };
enum { LIBDEFLATE_LEVEL = 7, ZLIB_LEVEL = 6, ZLIB_MEMORY_LEVEL = 8, BATCH_BYTES = 256 << 10 };

typedef struct {
    FvBytes scanlines;
    const FvCancelToken *cancel;
    uint8_t *outputs[COMPRESSORS];
    size_t sizes[COMPRESSORS]; /* 0 for one that failed */
} Attempts;

size_t fv_png_small_room(size_t scanline_bytes)
{
    return libdeflate_deflate_compress_bound(NULL, scanline_bytes);
}

static size_t by_libdeflate(uint8_t *output, FvBytes input)
{
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(LIBDEFLATE_LEVEL);
    size_t size = deflater ? libdeflate_deflate_compress(deflater, input.data, input.size, output,
                                                         fv_png_small_room(input.size))
                           : 0;
    libdeflate_free_compressor(deflater);
    return size;
}

static size_t by_zlib(uint8_t *output, FvBytes input, const FvCancelToken *cancel)
{
    z_stream z = {.next_in = input.data};
    z.next_out = output;
    size_t room = fv_png_small_room(input.size);
    int result =
        deflateInit2(&z, ZLIB_LEVEL, Z_DEFLATED, -MAX_WBITS, ZLIB_MEMORY_LEVEL, Z_FILTERED);
    while (result == Z_OK && fv_cancel_check(cancel, &(FvError){0})) {
        size_t left = input.size - z.total_in;
        z.avail_in = (uInt)FV_MIN(left, BATCH_BYTES);
        z.avail_out = (uInt)FV_MIN(room - z.total_out, FV_GIB);
        result = deflate(&z, left == z.avail_in ? Z_FINISH : Z_NO_FLUSH);
    }
    deflateEnd(&z);
    return result == Z_STREAM_END ? z.total_out : 0;
}

static void compress_with(void *context, int compressor, int worker)
{
    (void)worker;
    Attempts *attempts = context;
    uint8_t *output = attempts->outputs[compressor];
    attempts->sizes[compressor] = compressor == ZLIB
                                      ? by_zlib(output, attempts->scanlines, attempts->cancel)
                                      : by_libdeflate(output, attempts->scanlines);
}

bool fv_png_write_small(FvPool *pool, uint8_t *blocks, FvDeflateResult *result, FvBytes scanlines,
                        const FvCancelToken *cancel, FvError *error)
{
    uint8_t *spare = fv_take_memory(pool, fv_png_small_room(scanlines.size), error);
    if (!spare)
        return false;
    Attempts attempts = {scanlines, cancel, {[LIBDEFLATE] = blocks, [ZLIB] = spare}, {0}};
    fv_parallel_for(COMPRESSORS, compress_with, &attempts);
    result->size = attempts.sizes[LIBDEFLATE];
    result->adler = libdeflate_adler32(1, scanlines.data, scanlines.size);
    if (attempts.sizes[ZLIB] > 0 && attempts.sizes[ZLIB] < result->size) {
        result->size = attempts.sizes[ZLIB];
        memcpy(blocks, spare, result->size);
    }
    fv_pool_free(pool, spare);
    return fv_cancel_check(cancel, error) && (result->size > 0 || fv_out_of_memory(error));
}

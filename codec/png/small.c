#include "codec/png/small.h"

#include "core/parallel.h"

#define ZLIB_CONST
#include <libdeflate.h>
#include <string.h>
#include <zlib.h>

enum { LIBDEFLATE, ZLIB, RIVALS };
enum { LIBDEFLATE_LEVEL = 7, ZLIB_LEVEL = 6, ZLIB_MEMORY_LEVEL = 8, BATCH_BYTES = 256 << 10 };

typedef struct {
    FvBytes scanlines;
    const FvCancelToken *cancel;
    uint8_t *outputs[RIVALS];
    size_t sizes[RIVALS]; /* 0 for one that failed */
} Contest;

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

static void compete(void *context, int rival, int worker)
{
    (void)worker;
    Contest *contest = context;
    uint8_t *output = contest->outputs[rival];
    contest->sizes[rival] = rival == ZLIB ? by_zlib(output, contest->scanlines, contest->cancel)
                                          : by_libdeflate(output, contest->scanlines);
}

bool fv_png_write_small(FvPool *pool, uint8_t *blocks, FvPngReceipt *receipt, FvBytes scanlines,
                        const FvCancelToken *cancel, FvError *error)
{
    uint8_t *spare = fv_take_memory(pool, fv_png_small_room(scanlines.size), error);
    if (!spare)
        return false;
    Contest contest = {scanlines, cancel, {[LIBDEFLATE] = blocks, [ZLIB] = spare}, {0}};
    fv_parallel_for(RIVALS, compete, &contest);
    receipt->size = contest.sizes[LIBDEFLATE];
    receipt->adler = libdeflate_adler32(1, scanlines.data, scanlines.size);
    if (contest.sizes[ZLIB] > 0 && contest.sizes[ZLIB] < receipt->size) {
        receipt->size = contest.sizes[ZLIB];
        memcpy(blocks, spare, receipt->size);
    }
    fv_pool_free(pool, spare);
    return fv_cancel_check(cancel, error) && (receipt->size > 0 || fv_out_of_memory(error));
}

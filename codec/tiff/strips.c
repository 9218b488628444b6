#include "codec/tiff/strips.h"

#include "codec/bilevel.h"
#include "codec/tiff/predictors.h"
#include "core/parallel.h"

#include <libdeflate.h>

#define STRIP_BYTES (256 * FV_KIB)

enum {
    DEFLATE_LEVEL = 7,
    /* libtiff's time for a row can grow with the square of its width, and cannot be cut short. */
    MAX_GROUP4_WIDTH = 1 << 16,
};

static int rows_in_strip(FvImage image)
{
    size_t row_bytes = fv_image_bytes(fv_resized(image, image.width, 1));
    return (int)FV_MIN(FV_DIV_UP(STRIP_BYTES, row_bytes), (size_t)image.height);
}

static int strip_count(FvImage image)
{
    return FV_DIV_UP(image.height, rows_in_strip(image));
}

static FvImage strip_of(FvImage image, int index)
{
    int rows = rows_in_strip(image), top = index * rows;
    return fv_window(image, 0, top, image.width, FV_MIN(rows, image.height - top));
}

static bool write_stored(TIFF *tiff, FvImage image, const FvCancelToken *cancel, FvError *error)
{
    for (int i = 0; i < strip_count(image); i++) {
        FvImage strip = strip_of(image, i);
        if (!fv_cancel_check(cancel, error) ||
            TIFFWriteEncodedStrip(tiff, i, strip.data, (tmsize_t)fv_image_bytes(strip)) < 0)
            return false;
    }
    return true;
}

/* ---- Deflate ---- */

size_t fv_tiff_deflate(uint8_t *output, size_t room, FvImage strip, int level,
                       const FvCancelToken *cancel)
{
    if (!fv_cancel_check(cancel, &(FvError){0}))
        return 0;
    fv_tiff_difference(strip);
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(level);
    size_t size = deflater ? libdeflate_zlib_compress(deflater, strip.data, fv_image_bytes(strip),
                                                      output, room)
                           : 0;
    libdeflate_free_compressor(deflater);
    return size;
}

typedef struct {
    size_t size; /* 0 after a failure */
    uint8_t bytes[];
} Slot;

typedef struct {
    FvImage image;
    uint8_t *slots;
    const FvCancelToken *cancel;
} Deflating;

static size_t slot_bytes(FvImage image)
{
    size_t size = fv_image_bytes(fv_resized(image, image.width, rows_in_strip(image)));
    return FV_ROUND_UP(sizeof(Slot) + libdeflate_zlib_compress_bound(NULL, size), 64);
}

static Slot *slot_of(const Deflating *job, int index)
{
    return (Slot *)(job->slots + (size_t)index * slot_bytes(job->image));
}

static void deflate_strip(void *context, int index, int worker)
{
    (void)worker;
    const Deflating *job = context;
    Slot *slot = slot_of(job, index);
    slot->size = fv_tiff_deflate(slot->bytes, slot_bytes(job->image) - sizeof *slot,
                                 strip_of(job->image, index), DEFLATE_LEVEL, job->cancel);
}

static bool write_deflated(TIFF *tiff, FvImage image, FvPool *pool, const FvCancelToken *cancel,
                           FvError *error)
{
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
    if (fv_tiff_has_predictor(image.type))
        TIFFSetField(tiff, TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
    int count = strip_count(image);
    Deflating job = {image, fv_take_memory(pool, (size_t)count * slot_bytes(image), error), cancel};
    if (!job.slots)
        return false;
    fv_parallel_for(count, deflate_strip, &job);
    bool done = fv_cancel_check(cancel, error);
    for (int i = 0; done && i < count; i++) {
        Slot *slot = slot_of(&job, i);
        done = slot->size ? TIFFWriteRawStrip(tiff, i, slot->bytes, (tmsize_t)slot->size) >= 0
                          : fv_out_of_memory(error);
    }
    fv_pool_free(pool, job.slots);
    return done;
}

/* ---- Black and white ---- */

/* In one strip with white as 0, which is what fax software expects and a PDF can embed. */
static bool write_bilevel(TIFF *tiff, FvImage image, FvPool *pool, const FvCancelToken *cancel,
                          FvError *error)
{
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 1);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, 1);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISWHITE);
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, image.height);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION,
                 image.width <= MAX_GROUP4_WIDTH ? COMPRESSION_CCITTFAX4 : COMPRESSION_PACKBITS);
    uint8_t *bits = fv_take_memory(pool, FV_DIV_UP((size_t)image.width, 8), error);
    bool done = bits != NULL;
    for (int y = 0; done && y < image.height; y++) {
        fv_pack_bilevel(bits, image, y, true);
        done = fv_cancel_check(cancel, error) && TIFFWriteScanline(tiff, bits, y, 0) >= 0;
    }
    fv_pool_free(pool, bits);
    return done;
}

size_t fv_tiff_strips_scratch(const FvSink *sink)
{
    FvImage image = sink->pixels;
    if (sink->options.depth == 1) /* libtiff's buffer, and its rows */
        return fv_pixel_count(image) / 2 + 2 * (size_t)image.height;
    return sink->options.compression == FV_COMPRESS_SMALL
               ? (size_t)strip_count(image) * slot_bytes(image)
               : 0;
}

bool fv_tiff_write_strips(TIFF *tiff, FvImage image, const FvSink *sink,
                          const FvCancelToken *cancel, FvError *error)
{
    FvPool *pool = sink->device->host_pool;
    if (sink->options.depth == 1)
        return write_bilevel(tiff, image, pool, cancel, error);
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, rows_in_strip(image));
    return sink->options.compression == FV_COMPRESS_SMALL
               ? write_deflated(tiff, image, pool, cancel, error)
               : write_stored(tiff, image, cancel, error);
}

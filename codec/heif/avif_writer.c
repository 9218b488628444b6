/* Writes AVIF with libavif and libaom: 8 bits, or 10 for deeper samples. Quality 100 is lossless at
 * 8 bits. */
#include "codec/format.h"
#include "codec/heif/avif_library.h"
#include "codec/heif/container.h"
#include "codec/metadata/xmp.h"

#include <math.h>

#define ENCODER_BYTES (48 * FV_MIB)
#define THREAD_BYTES (8 * FV_MIB)

enum {
    LOSSLESS_QUALITY = 100,
    FULL_CHROMA_QUALITY = 90,
    FAST_SPEED = 9, /* libaom's run from 0 */
    SMALL_SPEED = 6,
    DEEP_BITS = 10,
    MAX_SIDE = 16384, /* libavif's default limit for reading is its square */
    TILE_SIDE = 512,  /* at least; smaller tiles would cost bytes */
    MAX_TILES_LOG2 = 2,
};

/* libaom's bytes are the same for any number of threads but one. */
static int thread_count(FvImage image)
{
    return FV_CLAMP(fv_heif_threads(2 * image.width, 2 * image.height), 2, 16);
}

static bool import_gray(avifImage *image, FvImage gray)
{
    avifPlanesFlags planes = gray.channels == 2 ? AVIF_PLANES_ALL : AVIF_PLANES_YUV;
    if (fv_avif.avifImageAllocatePlanes(image, planes) != AVIF_RESULT_OK)
        return false;
    size_t step = (size_t)gray.channels * fv_type_size(gray.type);
    for (int c = 0; c < gray.channels; c++) {
        for (int y = 0; y < gray.height; y++) {
            uint8_t *row = c ? image->alphaPlane + (size_t)y * image->alphaRowBytes
                             : image->yuvPlanes[0] + (size_t)y * image->yuvRowBytes[0];
            const uint8_t *in = fv_window(fv_channel(gray, c), 0, y, gray.width, 1).data;
            for (int x = 0; x < gray.width; x++, in += step)
                if (gray.type == FV_U8)
                    row[x] = *in;
                else
                    ((uint16_t *)row)[x] = (uint16_t)lrint(*(const uint16_t *)in *
                                                           ((1 << DEEP_BITS) - 1.0) / UINT16_MAX);
        }
    }
    return true;
}

static bool import(avifImage *image, FvImage pixels)
{
    if (pixels.channels < 3)
        return import_gray(image, pixels);
    avifRGBImage rgb = fv_avif_rgb_view(image, pixels);
    return fv_avif.avifImageRGBToYUV(image, &rgb) == AVIF_RESULT_OK;
}

static void set_metadata(avifImage *image, const FvMetadata *metadata)
{
    if (metadata->profile.size) {
        fv_avif.avifImageSetProfileICC(image, metadata->profile.data, metadata->profile.size);
    } else {
        image->colorPrimaries = AVIF_COLOR_PRIMARIES_BT709;
        image->transferCharacteristics = AVIF_TRANSFER_CHARACTERISTICS_SRGB;
    }
    char room[FV_MAX_XMP];
    FvBytes xmp = fv_xmp_write(metadata, room);
    if (xmp.size)
        fv_avif.avifImageSetMetadataXMP(image, xmp.data, xmp.size);
}

static int tiles_log2(int side)
{
    int log2 = 0;
    while (log2 < MAX_TILES_LOG2 && side >> (log2 + 1) >= TILE_SIDE)
        log2++;
    return log2;
}

/* `quality` has the scale of libavif 1.0 and avifenc. Alpha is finer, since its errors are halos.
 */
static void configure(avifEncoder *encoder, const FvSink *sink)
{
    int quantizer = ((100 - sink->options.quality) * AVIF_QUANTIZER_WORST_QUALITY + 50) / 100;
    encoder->minQuantizer = encoder->maxQuantizer = quantizer;
    encoder->minQuantizerAlpha = encoder->maxQuantizerAlpha = quantizer / 2;
    encoder->speed = sink->options.compression == FV_COMPRESS_SMALL ? SMALL_SPEED : FAST_SPEED;
    encoder->maxThreads = thread_count(sink->pixels);
    encoder->tileColsLog2 = tiles_log2(sink->pixels.width);
    encoder->tileRowsLog2 = tiles_log2(sink->pixels.height);
}

static bool encode_avif(FvSink *sink, const FvCancelToken *cancel, FvError *error)
{
    (void)cancel;
    if (!fv_avif_load(error))
        return false;
    FvImage pixels = sink->pixels;
    int quality = sink->options.quality;
    avifPixelFormat format = pixels.channels < 3             ? AVIF_PIXEL_FORMAT_YUV400
                             : quality < FULL_CHROMA_QUALITY ? AVIF_PIXEL_FORMAT_YUV420
                                                             : AVIF_PIXEL_FORMAT_YUV444;
    avifImage *image = fv_avif.avifImageCreate((uint32_t)pixels.width, (uint32_t)pixels.height,
                                               pixels.type == FV_U8 ? 8 : DEEP_BITS, format);
    avifEncoder *encoder = fv_avif.avifEncoderCreate();
    avifRWData file = AVIF_DATA_EMPTY;
    if (image && encoder) {
        image->matrixCoefficients = quality == LOSSLESS_QUALITY && pixels.channels >= 3
                                        ? AVIF_MATRIX_COEFFICIENTS_IDENTITY
                                        : AVIF_MATRIX_COEFFICIENTS_BT601;
        set_metadata(image, &sink->metadata);
        configure(encoder, sink);
    }
    avifResult result = AVIF_RESULT_OK;
    if (!image || !encoder || !import(image, pixels))
        fv_out_of_memory(error);
    else if ((result = fv_avif.avifEncoderWrite(encoder, image, &file)) == AVIF_RESULT_OK)
        fv_buffer_append(&sink->file, file.data, file.size, error);
    else
        fv_fail_parameter(error, FV_UNUSABLE, "format",
                          "libavif cannot write the result (%s). Ask for format=webp.",
                          fv_avif.avifResultToString(result));
    fv_avif.avifRWDataFree(&file);
    if (encoder)
        fv_avif.avifEncoderDestroy(encoder);
    if (image)
        fv_avif.avifImageDestroy(image);
    return !fv_failed(error);
}

/* Alpha has an encoder of its own, and libaom pads each side of a frame. */
static size_t avif_host_bytes(const FvSink *sink)
{
    FvImage pixels = sink->pixels;
    size_t padded = ((size_t)pixels.width + 256) * ((size_t)pixels.height + 256);
    size_t for_each_pixel = sink->options.quality < FULL_CHROMA_QUALITY ? 48 : 80;
    size_t encoder = padded * for_each_pixel * fv_type_size(pixels.type) + ENCODER_BYTES +
                     (size_t)thread_count(pixels) * THREAD_BYTES;
    return fv_image_bytes(pixels) + (pixels.channels % 2 ? 1 : 2) * encoder +
           4 * sink->metadata.profile.size;
}

const FvWriter fv_avif_writer = {
    .max_depth = 16,
    .max_side = MAX_SIDE,
    .keeps_alpha = true,
    .color_tags = FV_TAG_PROFILES,
    .host_bytes = avif_host_bytes,
    .encode = encode_avif,
};

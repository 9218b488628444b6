/* libavif, which is loaded when a file first needs it. */
#pragma once

#include "core/image.h"
#include "core/library.h"

#include <avif/avif.h>

/* clang-format off */
#define FV_AVIF_FUNCTIONS(X) \
    X(avifDecoderCreate) X(avifDecoderDestroy) X(avifDecoderSetIOMemory) X(avifDecoderParse) \
    X(avifDecoderNthImage) X(avifRGBImageSetDefaults) \
    X(avifImageYUVToRGB) X(avifImageRGBToYUV) X(avifImageCreate) X(avifImageDestroy) \
    X(avifImageAllocatePlanes) X(avifImageSetProfileICC) X(avifImageSetMetadataXMP) \
    X(avifEncoderCreate) X(avifEncoderDestroy) X(avifEncoderWrite) X(avifRWDataFree) \
    X(avifResultToString)
/* clang-format on */

typedef struct {
    FV_AVIF_FUNCTIONS(FV_FUNCTION_POINTER)
} FvAvifLibrary;

/* Filled by fv_avif_load. */
extern FvAvifLibrary fv_avif;

/* Gapless RGB or RGBA pixels, as libavif converts them to or from `image`. */
avifRGBImage fv_avif_rgb_view(const avifImage *image, FvImage pixels);

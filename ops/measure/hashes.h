/* Short texts that a page decodes into a blurred image while the real one loads. */
#pragma once

#include "core/base.h"

enum { FV_MAX_HASHED_SIDE = 100, FV_HASH_SIZE = 40 };

typedef struct {
    int width, height;
    const double (*pixels)[4]; /* row by row: sRGB and straight alpha, from 0 to 1 */
} FvThumbnail;

/* In base64. */
void fv_thumbhash(FvThumbnail image, char text[FV_HASH_SIZE]);
/* Of 4 by 3 components, or 3 by 4 for an upright image. It has no alpha, so white shows through. */
void fv_blurhash(FvThumbnail image, char text[FV_HASH_SIZE]);

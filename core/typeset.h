/* What the step `text` asks of whoever runs it, who has the fonts. */
#pragma once

#include "core/error.h"
#include "core/image.h"

enum { FV_MAX_TEXT = 2000, FV_MAX_FONT_NAME = 100, FV_MAX_TEXT_SIDE = 16384 };

/* Start and end follow each paragraph's direction. */
typedef enum { FV_ALIGN_START, FV_ALIGN_CENTER, FV_ALIGN_END } FvAlignment;

/* It has no pointers or gaps, so it can be compared, and sent to a helper process. */
typedef struct {
    int size; /* of the font, in pixels */
    FvAlignment alignment;
    int max_width, max_height;                              /* of the mask */
    char text[FV_MAX_TEXT + 4], font[FV_MAX_FONT_NAME + 4]; /* UTF-8, and then zeros */
} FvTextSpec;

typedef struct FvTypesetter {
    /* A gapless U8 mask in host memory, with a rim of a quarter of the size around the lines. It
     * lasts until the next call, and may be only a shape unless `needs_pixels`. */
    FvImage (*draw)(void *context, const FvTextSpec *spec, bool needs_pixels, FvError *error);
    void *context;
} FvTypesetter;

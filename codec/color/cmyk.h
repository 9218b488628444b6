/* Turns 8-bit CMYK into sRGB: by the file's ICC profile where it has a usable one, and else as if
 * the inks were ideal. A converter belongs to one thread at a time. */
#pragma once

#include "core/base.h"

typedef struct {
    void *transform; /* lcms2's, or NULL */
    bool inverted;   /* 0 is full ink, as in JPEG */
} FvCmyk;

FvCmyk fv_cmyk_open(FvBytes profile, bool inverted);
void fv_cmyk_to_rgb(const FvCmyk *cmyk, uint8_t *rgb, const uint8_t *inks, size_t pixel_count);
void fv_cmyk_close(FvCmyk *cmyk); /* takes a zeroed one */

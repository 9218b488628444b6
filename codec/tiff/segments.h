/* Decodes strips or tiles in parallel, on the cores or with the back end's stages. */
#pragma once

#include "codec/reader.h"

/* `coded_at` is a page's directory, or the first of a stack's, which then follow each other. */
extern const FvFastPath fv_tiff_fast_path;

/* Copies gapless samples into a row of one channel among others. */
void fv_tiff_spread(FvImage row, const uint8_t *samples);

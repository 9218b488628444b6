/* TIFF's predictors, for one row at a time. */
#pragma once

#include "backend/codec/tiff_stages.h"

/* Makes a decompressed row samples in the machine's byte order. `spare` has room for another. */
void fv_tiff_restore_row(uint8_t *row, uint8_t *spare, FvTiffCoding coding);

/* The horizontal predictor, for a gapless row of U8 or U16. */
void fv_tiff_difference_row(FvImage row);

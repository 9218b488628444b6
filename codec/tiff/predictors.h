/* TIFF's predictors, on the host. */
#pragma once

#include "backend/codec/tiff_stages.h"

/* Makes a decompressed row samples in the machine's byte order. `spare` has room for another. */
void fv_tiff_restore_row(uint8_t *row, uint8_t *spare, FvTiffCoding coding);

/* For writing. Floats get none, since many readers lack theirs. */
static inline bool fv_tiff_has_predictor(FvType type)
{
    return type == FV_U8 || type == FV_U16;
}

/* Applies the horizontal predictor to interleaved rows, if their type has one. */
void fv_tiff_difference(FvImage rows);

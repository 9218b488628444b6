/* The chunks that carry metadata: those of color, pHYs, sCAL and eXIf, and pCAL in a reply. */
#pragma once

#include "codec/png/color.h"
#include "codec/reader.h"

/* The first of each kind, so that a file of many costs no more than a file of one. */
typedef struct {
    FvChunk resolution, scale, exif;
    FvPngColorChunks color;
} FvPngMetadataChunks;

/* Takes any intact chunk. One of color counts only before the image data. */
void fv_png_metadata_collect(FvPngMetadataChunks *chunks, FvChunk chunk, bool is_early);
void fv_png_metadata_read(const FvPngMetadataChunks *chunks, FvInput *input);

size_t fv_png_metadata_bound(const FvMetadata *metadata);
bool fv_png_metadata_append(FvBuffer *file, const FvMetadata *metadata, FvError *error);
/* Into a finished file whose samples go up to `top`: pCAL, and the same as text, for readers
 * without that. */
bool fv_png_insert_scaling(FvBuffer *file, FvScaling scaling, uint32_t top, FvError *error);

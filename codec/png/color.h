/* The chunks that state a PNG's color space. The first of these that is usable counts: cICP, iCCP,
 * sRGB, and gAMA with cHRM. Where the specification leaves room, it is as Chromium has it. */
#pragma once

#include "codec/png/chunks.h"
#include "codec/reader.h"

typedef struct {
    FvChunk code_points, profile, srgb, gamma, chromaticities, content_light, display;
} FvPngColorChunks;

/* Where a chunk of this type belongs, or NULL. */
FvChunk *fv_png_color_slot(FvPngColorChunks *chunks, FvChunk chunk);
void fv_png_color_read(const FvPngColorChunks *chunks, FvInput *input);

size_t fv_png_color_bound(const FvMetadata *metadata);
bool fv_png_color_append(FvBuffer *file, const FvMetadata *metadata, FvError *error);

/* The chunks that carry metadata: those of color, pHYs and eXIf. One that is damaged is ignored. */
#pragma once

#include "codec/png/color.h"
#include "codec/reader.h"

/* The first of each kind, so that a file of many costs no more than a file of one. */
typedef struct {
    FvChunk resolution, exif;
    FvPngColorChunks color;
} FvPngNotes;

/* Takes any chunk. One of color counts only before the image data. */
void fv_png_notes_add(FvPngNotes *notes, FvChunk chunk, bool is_early);
void fv_png_notes_read(const FvPngNotes *notes, FvSource *source);

size_t fv_png_metadata_bound(const FvMetadata *metadata);
bool fv_png_metadata_append(FvBuffer *file, const FvMetadata *metadata, FvError *error);

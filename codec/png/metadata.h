/* The chunks that carry metadata: iCCP, pHYs and eXIf. One that is damaged is ignored. */
#pragma once

#include "codec/png/chunks.h"
#include "codec/reader.h"

/* The first of each kind, so that a file of many costs no more than a file of one. */
typedef struct {
    FvChunk profile, resolution, exif;
} FvPngNotes;

void fv_png_notes_add(FvPngNotes *notes, FvChunk chunk); /* takes any chunk */
void fv_png_notes_read(const FvPngNotes *notes, FvSource *source);

size_t fv_png_metadata_bound(const FvMetadata *metadata);
bool fv_png_metadata_append(FvBuffer *file, const FvMetadata *metadata, FvError *error);

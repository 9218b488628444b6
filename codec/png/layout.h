/* What one walk over a PNG's chunks finds, before any pixel is decoded. */
#pragma once

#include "backend/codec/png_stages.h"
#include "codec/png/chunks.h"
#include "codec/reader.h"

/* It points into the file. A chunk that the file lacks has no data. */
typedef struct {
    FvChunk header, palette, transparency;
    int depth, color_type;
    bool interlaced;
    FvImage lines; /* the shape that is filtered: the pixels', or a byte for each one of indices */
    FvPngImageData image_data; /* its pieces are only counted, and its CRCs not checked yet */
    FvBytes chunks;            /* all of them, up to IEND */
    int page_count; /* an animation's frames, and its still picture if that is not among them */
} FvPngLayout;

/* Also describes the source, and gives it its metadata. */
bool fv_png_survey(FvSource *source, FvPngLayout *layout, FvError *error);

/* Fails, naming the chunk, unless its CRC is right. */
bool fv_png_check_chunk(const FvSource *source, FvChunk chunk, FvError *error);
bool fv_png_check_chunks(const FvSource *source, FvBytes chunks, FvError *error);

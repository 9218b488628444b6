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
    FvImage lines;             /* fv_png_lines of the whole image */
    FvPngImageData image_data; /* its pieces are only counted, and its CRCs not checked yet */
    FvBytes cut_data;          /* of a last IDAT chunk that lacks its end */
    bool is_scattered;         /* the image data is not only whole IDAT chunks, one after another */
    bool lacks_end;            /* there is no IEND */
    FvBytes chunks;            /* all of them, up to IEND */
    bool image_is_frame;       /* the still image is an animation's first frame too */
} FvPngLayout;

/* Also describes the input, and gives it its metadata. The page count in its index is an
 * animation's frames, and the still image if that is not among them. */
bool fv_png_parse(FvInput *input, FvPngLayout *layout, FvError *error);

/* The shape that is filtered: the file's own channels, or a byte for each byte of indices. */
FvImage fv_png_lines(const FvPngLayout *layout, int width, int height);

/* Fails, naming the chunk, unless its CRC is right. */
bool fv_png_check_chunk(const FvInput *input, FvChunk chunk, FvError *error);
bool fv_png_check_chunks(const FvInput *input, FvBytes chunks, FvError *error);

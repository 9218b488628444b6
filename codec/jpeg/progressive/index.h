/* Lays a progressive file out for a back end's decoder, as backend/codec/jpeg_progressive.h
 * describes it. This is stricter than libjpeg, which gets what it refuses. */
#pragma once

#include "backend/codec/jpeg_progressive.h"
#include "codec/jpeg/libjpeg.h"
#include "core/stream.h"

typedef struct {
    FvJpegProgressive file;
    size_t memory_bytes; /* file.packed_bytes, and what only the host needs */
    struct FvJpegTasks *tasks;
} FvJpegIndex;

/* Reads the markers. `info` is as jpeg_read_header leaves it, and `rest` runs from the first scan's
 * data to the end of the file. Both must stay as they are. False unless the file is of a usual
 * kind, and whole. */
bool fv_jpeg_plan_index(FvJpegIndex *index, const struct jpeg_decompress_struct *info,
                        FvBytes rest);

/* Once. It takes a core for each scan. False at any fault in the file, and once canceled. */
bool fv_jpeg_build_index(FvJpegIndex *index, const struct jpeg_decompress_struct *info,
                         uint8_t *memory, const FvCancelToken *cancel);

/* Takes a zeroed one too. */
void fv_jpeg_close_index(FvJpegIndex *index);

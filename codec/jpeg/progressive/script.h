/* The scan script of a progressive file: which scans it has, and where they lie. This is stricter
 * than libjpeg, which gets what it refuses. */
#pragma once

#include "backend/codec/jpeg_progressive.h"
#include "codec/jpeg/libjpeg.h"

/* As a file defines it: how many codes each length from 1 has, and their symbols. */
typedef struct {
    const uint8_t *counts, *symbols;
} FvJpegHuffmanTable;

typedef struct {
    FvJpegBand band;
    int component_count, components[3];
    FvJpegHuffmanTable tables[3];
    int restart_interval; /* or 0 */
    FvBytes data;         /* with the marker that ends it */
} FvJpegScriptEntry;

/* `info` is as jpeg_read_header leaves it, and `rest` runs from the first scan's data to the end of
 * the file. Gives the number of scans, or 0 unless they hold each bit of each coefficient once, in
 * order, and the end marker follows. */
int fv_jpeg_read_script(FvJpegScriptEntry scans[FV_JPEG_MAX_SCANS],
                        const struct jpeg_decompress_struct *info, FvBytes rest);

/* False for a table that libjpeg refuses. */
bool fv_jpeg_fill_codebook(FvJpegCodebook *book, FvJpegHuffmanTable table, FvJpegBand band);

/* Inflates a PNG's scanlines with ISA-L, straight from its IDAT chunks, a piece at a time. */
#pragma once

#include "codec/png/layout.h"

#include <isa-l/igzip_lib.h>

typedef struct {
    const FvSource *source;
    FvBytes chunks; /* those not yet begun */
    struct inflate_state isal;
} FvInflater;

/* Each checks the CRCs of the chunks that it comes to. */
bool fv_inflate_begin(FvInflater *inflater, const FvSource *source, FvBytes image_data,
                      FvError *error);
bool fv_inflate_rows(FvInflater *inflater, uint8_t *scanlines, int row_count, FvError *error);
/* After the last row: checks the stream's end and its Adler-32. */
bool fv_inflate_end(FvInflater *inflater, FvError *error);

bool fv_is_zlib_header(const uint8_t bytes[2]);

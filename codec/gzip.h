/* Inflates a gzip file piece by piece, with ISA-L. The file may have several members. */
#pragma once

#include "core/base.h"

#include <isa-l/igzip_lib.h>

#define FV_GZIP_MARK "\x1f\x8b"

typedef struct {
    FvBytes rest;
    bool has_ended;
    struct inflate_state isal;
} FvGzip;

void fv_gzip_begin(FvGzip *gzip, FvBytes file);
/* Gives up to `room` bytes, perhaps none, and sets `size` to their number. False if the file is
 * damaged or cut short. */
bool fv_gzip_read(FvGzip *gzip, uint8_t *to, size_t room, size_t *size);

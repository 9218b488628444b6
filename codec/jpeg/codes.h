/* A state machine that skips through a scan's Huffman codes, with no branch that depends on them.
 * Values are not wanted, so one step can pass several codes with the bits that follow each. */
#pragma once

#include "codec/jpeg/libjpeg.h"
#include "core/base.h"

enum {
    FV_JPEG_LOOKUP_BITS = 12,
    FV_JPEG_MAX_BLOCKS = 6, /* in a unit, which here has at most 16 by 16 pixels */
    FV_JPEG_BLOCK_STATES = 256,
};

/* A tally counts finished blocks below this, and faults from it up. */
#define FV_JPEG_FAULT ((uint64_t)1 << 32)

typedef struct {
    uint8_t bits;    /* 0 where the code is too long for the table */
    uint8_t advance; /* to the next state */
} FvJpegStep;

typedef struct {
    FvJpegStep one[1 << FV_JPEG_LOOKUP_BITS];
    FvJpegStep several[1 << FV_JPEG_LOOKUP_BITS]; /* of AC tables only */
    const JHUFF_TBL *table;
    bool is_dc;
} FvJpegCodes;

/* A block of the unit and a coefficient in it, or one of the ways to have passed its end. */
typedef struct FvJpegState {
    const FvJpegStep *steps;
    const struct FvJpegState *base; /* itself, or past the end, the start of the next block */
    uint64_t tally;                 /* what arriving here adds */
    const FvJpegCodes *codes;
} FvJpegState;

typedef struct {
    FvJpegCodes dc[2], ac[2];
    int block_count;
    FvJpegState states[FV_JPEG_MAX_BLOCKS * FV_JPEG_BLOCK_STATES]; /* a unit begins at the first */
} FvJpegMachine;

/* Takes NULL, which is not. */
bool fv_jpeg_table_is_sound(const JHUFF_TBL *table, bool is_dc);

/* The header is plain (see scan.h), and outlives the machine. */
void fv_jpeg_build_machine(FvJpegMachine *machine, const struct jpeg_decompress_struct *info);

/* For a code that is too long for `steps`. It stands in the top bits of `window`. */
FvJpegStep fv_jpeg_search_code(const FvJpegCodes *codes, uint64_t window);

/* The serial part of decoding a progressive scan: the way through its Huffman codes.
 *
 * An AC scan is only passed over, to find where each block begins. In a refinement scan that takes
 * no values: a correction bit follows for each coefficient that is not zero yet, so a mask of those
 * tells how many bits to skip. */
#pragma once

#include "codec/jpeg/progressive/script.h"

/* A block is only checked once it is passed, and a damaged one may read this far beyond its scan.
 */
enum { FV_JPEG_WALK_SLACK = 512 };

/* Set the first two, and zero the rest. */
typedef struct {
    const FvJpegScriptEntry *scan;
    uint8_t *codes; /* gets the scan without its stuffing, and has room for the slack */

    size_t taken;           /* bytes of the scan's data */
    uint32_t position, end; /* bits of `codes`; the end is the present restart interval's */
    int interval_count;
    size_t units_left; /* MCUs or blocks, in that interval */
    int end_run;       /* blocks whose band has ended already */
} FvJpegWalk;

/* All three are false at any fault. */

/* Passes the next `count` blocks, fills their starts and adds to their masks. */
bool fv_jpeg_walk_ac(FvJpegWalk *walk, const FvJpegCodebook *book, uint32_t *starts,
                     uint64_t *masks, size_t count);

/* Decodes a whole scan into the levels of `file`, which lie in `packed`. */
bool fv_jpeg_walk_dc(FvJpegWalk *walk, const FvJpegProgressive *file, uint8_t *packed);

/* Whether the blocks and the data have ended together. */
bool fv_jpeg_walk_is_complete(const FvJpegWalk *walk);

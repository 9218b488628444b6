/* Counts the blocks in a stretch of Huffman codes. */
#pragma once

#include "codec/jpeg/codes.h"

enum { FV_JPEG_WALK_OVERRUN = 16 }; /* bytes past the end that must be readable */

/* Whether the codes, without their stuffing, make exactly this many units. */
bool fv_jpeg_walk(const FvJpegMachine *machine, FvBytes codes, size_t unit_count);

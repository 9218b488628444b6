/* A text file as blocks of whole lines in UTF-8. gzip, UTF-16 and UTF-32 are decoded a block at a
 * time, so their text is never held whole. It belongs to one thread. */
#pragma once

#include "core/error.h"

#define FV_LONGEST_BLOCK (64 * FV_MIB)
#define FV_DECODED_BLOCK (4 * FV_MIB) /* nearly all the memory that it takes */

typedef struct FvTextBlocks FvTextBlocks;

/* The file stays the caller's. gzip may expand to `max_unzipped` bytes. */
FvTextBlocks *fv_blocks_open(FvBytes file, size_t max_unzipped, FvError *error);
void fv_blocks_close(FvTextBlocks *blocks); /* takes NULL */

/* Valid until the next call. Empty at the end, and after a failure. */
FvBytes fv_blocks_next(FvTextBlocks *blocks, FvError *error);

/* Lists of the pixels that a mask marks. */
#pragma once

#include "backend/primitives.h"

/* The non-zero pixels of one channel, as `compact` lists them in I32, or in F64 beside `values`,
 * with none to spare: the list may be 0 wide. Waits. A dry run plans for `most` of them. */
FvImage fv_nonzero(FvExec *x, FvImage mask, FvImage values, size_t most);

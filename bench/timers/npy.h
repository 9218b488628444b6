/* Just enough of NPY to trade pictures with the Python side. The timing programs do without the
 * daemon's codecs, so that they need no libraries where they run. */
#pragma once

#include "core/error.h"
#include "core/image.h"

/* An (H, W) or (H, W, C) array in C order, as an interleaved image whose data the caller frees. */
FvImage bench_read_npy(const char *path, FvError *error);
void bench_write_npy(const char *path, FvImage interleaved, FvError *error);

/* libtiff stops inflating once a strip is full, and so never sees the checksum of a damaged one. */
#pragma once

#include "codec/reader.h"

#include <tiffio.h>

/* Inflates every strip or tile of the present page to its end. Passes other compressions. */
bool fv_tiff_verify_checksums(const FvInput *input, TIFF *tiff, const FvCancelToken *cancel,
                              FvError *error);

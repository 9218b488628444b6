/* The forms that libpng reads for us: interlacing, a tRNS color, and an animation's frames. */
#pragma once

#include "codec/reader.h"

/* Decodes `file` into `pixels`, a gapless image of its size, with the channels that its palette and
 * tRNS chunk expand to. Failures are worded as those of `source`. */
bool fv_png_read_rare(const FvSource *source, FvBytes file, FvImage pixels,
                      const FvCancelToken *cancel, FvError *error);

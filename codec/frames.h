/* What the writers of animations share. Only codec/ includes this. */
#pragma once

#include "codec/writer.h"

struct FvNewFrame {
    FvImage image;       /* a copy of the sink's pixels */
    FvRectangle changed; /* since the frame before. It is never empty, and begins at even numbers */
    FvTiming timing;
    bool is_last;
};

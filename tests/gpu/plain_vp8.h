/* The GPU's VP8 encoder, the plain way: one macroblock after another on whole planes, and the RFC's
 * serial arithmetic coder. It has the same formulas for a single block, and must give the same
 * bytes. */
#pragma once

#include "core/image.h"

#include <vector>

struct Plane {
    int width, height;
    std::vector<uint8_t> samples;
};

struct PlainFrame {
    std::vector<uint8_t> bytes;
    Plane decoded[3]; /* Y, U and V in whole macroblocks, before the loop filter */
};

PlainFrame encode_plainly(FvImage image, int quality);

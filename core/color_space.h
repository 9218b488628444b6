/* The color space of a file's samples. */
#pragma once

#include "core/description.h"

struct FvColorSpace {
    FvBytes profile; /* ICC */
};

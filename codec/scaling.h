/* How a quantity was fitted into an integer file, in words that other programs can read. */
#pragma once

#include "core/description.h"

enum { FV_MAX_SCALING_XMP = 640 };

/* An XMP packet with the properties fovea:scale and fovea:offset. It lies in `room`, and is empty
 * where the file holds no quantity. */
FvBytes fv_scaling_xmp(FvScaling scaling, char room[FV_MAX_SCALING_XMP]);

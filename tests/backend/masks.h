/* Masks on which parallel methods have the most merging to do, or the longest way to go. */
#pragma once

#include "tests/backend/draw.h"

/* What is set has all sorts of non-zero values. */
void fill_mask(Case *c, FvImage view);

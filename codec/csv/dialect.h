/* Finds the delimiter of a CSV file of numbers. Any thread may call it. */
#pragma once

#include "codec/text/sample.h"

/* Samples the first records that are not blank, split by the delimiter that finds the most numbers.
 * `decimal` is the mark, or 0. */
void fv_sample_text(FvSample *sample, FvBytes text, char decimal);

/* Transforms of every row of a view, at any length. Which view is read follows from the direction.
 * The two may lie in the same place. */
#pragma once

#include "gpu/fft/passes.cuh"

/* `points` may be real, as in a pass. */
void complex_rows(FvStream *s, FvImage points, FvImage terms, Direction direction, float scale);

/* `terms` has all of each row's, or the first width / 2 + 1. Two rows may share their roundings. */
void real_rows(FvStream *s, FvImage real, FvImage terms, Direction direction, float scale);

/* Multiplies the first width / 2 + 1 terms of each real row by `filter`, and transforms back, with
 * no spectrum in between. False, with nothing done, unless the rows are long and fold. */
bool filter_long_rows(FvStream *s, FvImage dst, FvImage src, FvImage filter, bool conjugate,
                      float scale);

/* The most scratch that any of these takes, on any GPU. */
size_t rows_scratch(FvImage shape);

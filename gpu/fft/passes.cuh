/* A pass transforms every row of a view, in one launch and one trip through memory. The rows must
 * be short (plan.cuh). Columns are the rows of a transposed view. Each pass may work in place. */
#pragma once

#include "gpu/runtime/prelude.cuh"

enum Direction { FORWARD, INVERSE };

/* The rows to transform. A real view has imaginary parts of 0 going in, and drops them coming out.
 */
struct Points {
    FvImage image;
    /* In the second pass over a long row that is folded into a matrix, that row's length: point x
     * of row y is then turned by x y / folded_length. */
    int folded_length = 0;
};

/* The second pass over something real takes only half of the `period` rows, since the others mirror
 * them. This says where its terms are kept. */
enum Halves {
    OWN_ROWS,    /* each in its row */
    BOTH_HALVES, /* and at its mirror; an inverse takes the mean of the two */
    LOWER_HALF,  /* of a folded row: at whichever of the two comes first in that */
};

struct Terms {
    FvImage image;
    Halves halves = OWN_ROWS;
    int period = 0;
};

void complex_pass(FvStream *s, Points points, Terms terms, Direction direction, float scale);

/* Between real rows, and the first width / 2 + 1 terms of each. */
void real_pass(FvStream *s, FvImage real, FvImage terms, Direction direction, float scale);
/* The same, unscaled, for what solvers have. False, with nothing done, for anything else. */
bool ladder_pass(FvStream *s, FvImage real, FvImage terms, Direction direction);

/* Transforms, multiplies by a filter of F32 or C64, and transforms back. */
void filter_pass(FvStream *s, Points points, Terms filter, bool conjugate, float scale);

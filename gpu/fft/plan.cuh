/* How a line is transformed in shared memory. A plan is a few integers that take a microsecond to
 * work out, so a size never seen before costs nothing extra.
 *
 * The stages work in place, so the terms come out in digit-reversed order, and the way back takes
 * them in that order. A line lies in as many parts as its first radix, an odd number of cells
 * apart. Neighboring threads take different parts, and so meet different banks at any length. */
#pragma once

#include "gpu/runtime/launch.cuh"

enum { LARGEST_RADIX = 16, MOST_STAGES = 6, LONGEST_LINE = 1 << 14 };

/* Divides numbers up to 2^15 by a multiplication. */
struct Divisor {
    int value;
    unsigned reciprocal;

    __device__ int quotient(int dividend) const
    {
        return (int)__umulhi(2 * dividend, reciprocal);
    }
};

/* Butterflies over `radix` points that lie `span` points, or `stride` cells, apart. */
struct Stage {
    int radix, butterflies, stride;
    Divisor span, parts;
    float half_turns; /* of the first twiddle */
};

/* Where the points or the terms of a line lie: i at the sum of i / divisor * weight. Those that are
 * `period` apart differ in their last digit alone, and so lie `step` cells apart. */
struct Order {
    struct {
        Divisor divisor;
        int weight;
    } digits[MOST_STAGES];
    int period, step;
};

struct Plan {
    int length;
    int points; /* more than `length` for Bluestein's method */
    int part_pitch, cells;
    int stage_count;
    Stage stages[MOST_STAGES];
    Order point_order, term_order;
};

/* Whether the length is a product of radices. */
bool is_smooth(int length);
/* The length if it is smooth, and else one that is, and holds Bluestein's convolution. */
int points_for(int length);
/* Whether a line fits in shared memory, and so has a plan. */
bool is_short(FvStream *s, int length);
Plan plan_for(int length);

/* The rule of the `thin` primitive, for 64 pixels at once. Both back ends compile it.
 *
 * A mask is packed into words of 32 pixels, the leftmost in the lowest bit. A pass looks one pixel
 * far, so a tile with a margin of 16 takes 16 passes before it needs its neighbors again. */
#pragma once

#include "core/base.h"

enum {
    FV_THIN_MARGIN = 16,
    FV_THIN_ROWS = 128, /* of a tile, margins included */
    FV_THIN_OWN_ROWS = FV_THIN_ROWS - 2 * FV_THIN_MARGIN,
    FV_THIN_ROUNDS = FV_THIN_MARGIN / 2, /* a round is two passes */
};

typedef struct {
    uint32_t *words;
    int across, height;
} FvBitPlane;

/* Whether each tile is stable: the last turn left it as it was, and this one does. */
typedef struct {
    bool *before, *now;
    int across, down;
} FvStableTiles;

/* A tile can change only if it or a neighbor did in the turn before. Otherwise both planes hold its
 * words already. So the work follows the outlines, and not the area times the thickness. */
FV_FORMULA bool fv_may_change(FvStableTiles stable, int column, int row)
{
    bool may = false;
    for (int y = FV_MAX(row - 1, 0); y <= FV_MIN(row + 1, stable.down - 1); y++)
        for (int x = FV_MAX(column - 1, 0); x <= FV_MIN(column + 1, stable.across - 1); x++)
            may |= !stable.before[(size_t)y * stable.across + x];
    return may;
}

/* A word between its margins. */
FV_FORMULA uint64_t fv_word_with_margins(FvBitPlane plane, int column, int y)
{
    if (y < 0 || y >= plane.height)
        return 0;
    const uint32_t *word = plane.words + (size_t)y * plane.across + column;
    uint64_t left = column > 0 ? word[-1] : 0, right = column + 1 < plane.across ? word[1] : 0;
    return left >> (32 - FV_THIN_MARGIN) | (uint64_t)*word << FV_THIN_MARGIN |
           right << (32 + FV_THIN_MARGIN);
}

FV_FORMULA uint64_t fv_two_or_more(uint64_t a, uint64_t b, uint64_t c, uint64_t d)
{
    return (a & b) | (c & d) | ((a | b) & (c | d));
}

/* What one pass of Guo and Hall's rule leaves of `row`. A pixel goes if its neighbors make one run,
 * it is neither a line's end nor inside, and it lies on the side that this pass peels. */
FV_FORMULA uint64_t fv_thinned(uint64_t n, uint64_t row, uint64_t s, bool second_pass)
{
    uint64_t e = row >> 1, ne = n >> 1, nw = n << 1, w = row << 1, sw = s << 1, se = s >> 1;
    uint64_t early[4] = {e | ne, n | nw, w | sw, s | se},
             late[4] = {ne | n, nw | w, sw | s, se | e};
    uint64_t runs[4] = {~e & late[0], ~n & late[1], ~w & late[2], ~s & late[3]};
    uint64_t one_run = (runs[0] | runs[1] | runs[2] | runs[3]) &
                       ~fv_two_or_more(runs[0], runs[1], runs[2], runs[3]);
    uint64_t no_end = fv_two_or_more(early[0], early[1], early[2], early[3]) &
                      fv_two_or_more(late[0], late[1], late[2], late[3]);
    uint64_t inside =
        early[0] & early[1] & early[2] & early[3] & late[0] & late[1] & late[2] & late[3];
    uint64_t sheltered = second_pass ? (late[2] | ~nw) & w : (late[0] | ~se) & e;
    return row & ~(one_run & no_end & ~inside & ~sheltered);
}

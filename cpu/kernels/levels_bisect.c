/* Finds each bit of the answer in turn, by counting the samples below a guess: a window to each
 * byte of a vector, and no branch. Levels are taken less 128, since x86 compares only signed bytes.
 */
#include "cpu/kernels/levels.h"

enum { SEARCHES = FV_LEVELS_SLACK / FV_VECTOR_BYTES, SIGN = 0x80 };

typedef int8_t Signed __attribute__((vector_size(FV_VECTOR_BYTES)));

FV_INLINE void count_below(const FvLevels *in, const uint8_t *corner, const FvOctets *guesses,
                           FvOctets *counts)
{
    for (int y = 0; y < in->window_height; y++, corner += in->width)
        for (const uint8_t *at = corner; at < corner + in->window_width; at++) {
            FV_UNROLL
            for (ptrdiff_t i = 0; i < SEARCHES; i++)
                counts[i] -=
                    (FvOctets)((Signed)guesses[i] > (Signed)fv_get(at + i * FV_VECTOR_BYTES));
        }
}

static void bisect(const FvLevels *in, FvRanked out, ptrdiff_t at)
{
    uint8_t rank = (uint8_t)in->rank;
    FvOctets found[SEARCHES] = {0}, below[SEARCHES] = {0};
    for (uint8_t bit = SIGN; bit; bit >>= 1) {
        FvOctets guesses[SEARCHES], counts[SEARCHES] = {0};
        FV_UNROLL
        for (int i = 0; i < SEARCHES; i++)
            guesses[i] = (found[i] | bit) ^ SIGN;
        count_below(in, in->levels + at, guesses, counts);
        FV_UNROLL
        for (int i = 0; i < SEARCHES; i++) {
            FvOctets holds = (FvOctets)(counts[i] <= rank);
            found[i] |= holds & bit;
            below[i] = (holds & counts[i]) | (~holds & below[i]);
        }
    }
    uint8_t lower[FV_LEVELS_SLACK];
    memcpy(lower, below, sizeof lower);
    memcpy(out.found + at, found, sizeof found);
    for (int i = 0; i < FV_LEVELS_SLACK; i++)
        out.ties[at + i] = rank - lower[i];
}

/* The tile is taken as one row; the windows that straddle its edges are never looked at. */
void fv_bisect_levels(const FvLevels *in, FvRanked out)
{
    uint8_t *levels = in->levels;
    ptrdiff_t width = in->width, count = width * in->height;
    for (ptrdiff_t i = 0; i < count; i++)
        levels[i] ^= SIGN;
    ptrdiff_t last = count - (in->window_height - 1) * width - in->window_width;
    for (ptrdiff_t at = 0; at <= last; at += FV_LEVELS_SLACK)
        bisect(in, out, at);
}

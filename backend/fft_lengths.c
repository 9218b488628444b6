#include "backend/fft_lengths.h"

enum { GRAIN = 32, FIRST_OCTAVE = 256 };

int fv_fft_length(int length)
{
    if (length <= 1)
        return 1;
    if (length <= FIRST_OCTAVE)
        return FV_ROUND_UP(length, GRAIN);

    /* Each octave has rungs at 9, 10, 12, 14 and 16 eighths of its start. */
    int eighth = FIRST_OCTAVE / 8;
    while (eighth < FV_DIV_UP(length, 16))
        eighth *= 2;
    int eighths = FV_DIV_UP(length, eighth);
    return eighth * (eighths <= 10 ? eighths : FV_ROUND_UP(eighths, 2));
}

#include "codec/bmp/runs.h"

#include "codec/bytes.h"

/* What follows a count of 0. Any greater value is a number of literal pixels. */
enum { END_OF_ROW, END_OF_IMAGE, MOVE };

bool fv_bmp_expand_runs(uint8_t *indices, size_t width, size_t height, FvBytes runs, int bits)
{
    memset(indices, 0, width * height);
    size_t x = 0, y = 0;
    while (y < height && runs.size >= 2) {
        const uint8_t *at = runs.data;
        bool repeats = at[0] > 0;
        size_t count = repeats ? at[0] : at[1];
        size_t size = repeats || count < MOVE ? 2
                      : count == MOVE         ? 4
                                              : 2 + FV_DIV_UP(count * (size_t)bits, 16) * 2;
        if (runs.size < size)
            return false;
        runs = fv_bytes_from(runs, size);

        if (repeats || count > MOVE) {
            for (size_t i = 0; i < count && x < width; i++, x++)
                indices[y * width + x] =
                    (uint8_t)(repeats ? fv_packed_at(at + 1, i % (8 / bits), bits)
                                      : fv_packed_at(at + 2, i, bits));
        } else if (count == END_OF_IMAGE) {
            return true;
        } else {
            x = count == MOVE ? x + at[2] : 0;
            y += count == MOVE ? at[3] : 1;
        }
    }
    return y >= height || (y + 1 == height && x >= width);
}

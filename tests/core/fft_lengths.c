#include "backend/fft_lengths.h"
#include "core/image.h"
#include "tests/core/unit.h"

static bool has_only_small_factors(int length)
{
    for (int factor = 2; factor <= 7; factor++)
        while (length % factor == 0)
            length /= factor;
    return length == 1;
}

TEST(common_sizes_get_their_worked_fft_lengths)
{
    static const int pairs[][2] = {{1, 1},       {2, 32},      {256, 256},   {257, 288},
                                   {1080, 1152}, {1920, 2048}, {2160, 2304}, {3000, 3072}};
    for (int i = 0; i < FV_COUNT(pairs); i++)
        CHECK(fv_fft_length(pairs[i][0]) == pairs[i][1]);
}

TEST(rungs_are_smooth_and_close_together_up_to_the_longest_side)
{
    for (int below = 1; below < FV_MAX_SIDE;) {
        int rung = fv_fft_length(below + 1);
        CHECK(rung > below && rung % 32 == 0 && has_only_small_factors(rung));
        CHECK(below < 256 || rung - below <= below / 5);
        CHECK(fv_fft_length(rung) == rung);
        CHECK(fv_fft_length(below + 1 + random_below(rung - below)) == rung);
        below = rung;
    }
}

#include "core/sample.h"
#include "backend/formulas/resample.h"
#include "tests/core/unit.h"

TEST(every_level_becomes_its_exact_quotient_and_comes_back)
{
    for (int level = 0; level <= 255; level++) {
        CHECK(fv_from_u8(level) == (float)level / 255);
        CHECK(fv_to_u8(fv_from_u8(level)) == level);
        CHECK(fv_to_u16(fv_from_u8(level)) == level * 257);
    }
    for (int level = 0; level <= 65535; level++) {
        CHECK(fv_from_u16(level) == (float)level / 65535);
        CHECK(fv_to_u16(fv_from_u16(level)) == level);
        CHECK(fv_to_u8(fv_from_u16(level)) == (level + 128) / 257);
    }
}

TEST(integer_outputs_round_and_clamp)
{
    CHECK(fv_to_u8(0.5f) == 128 && fv_to_u8(0.499f) == 127 && fv_to_u16(0.25f) == 16384);
    CHECK(fv_to_u8(-0.1f) == 0 && fv_to_u8(1.1f) == 255 && fv_to_u8(NAN) == 0);
    CHECK(fv_to_u16(-INFINITY) == 0 && fv_to_u16(INFINITY) == 65535 && fv_to_u16(NAN) == 0);
    CHECK(fv_to_i32(-2.9f) == -2 && fv_to_i32(3e9f) == 0 && fv_to_i32(NAN) == 0);
}

TEST(borders_continue_a_row_as_scipy_does)
{
    static const char *const rows[] = {
        [FV_BORDER_REFLECT] = "aabccbaabccbaabcc",
        [FV_BORDER_NEAREST] = "aaaaaaaabcccccccc",
        [FV_BORDER_WRAP] = "cabcabcabcabcabca",
        [FV_BORDER_ZERO] = "0000000abc0000000",
    };
    for (int border = 0; border < FV_COUNT(rows); border++)
        for (int at = -7; at < 10; at++)
            CHECK("0abc"[1 + fv_border_index(at, 3, border)] == rows[border][at + 7]);
}

TEST(halving_with_the_linear_filter_weighs_1_3_3_1)
{
    static const float weights[] = {0.25f, 0.75f, 0.75f, 0.25f};
    FvSampling halving = {0, 2, FV_FILTER_LINEAR};
    FvFootprint footprint = fv_footprint(halving, 2, 10);
    CHECK(footprint.first == 3 && footprint.count == 4);
    for (int tap = 0; tap < 4; tap++)
        CHECK(fv_footprint_weight(halving, footprint, tap) == weights[tap]);
}

TEST(footprints_stay_within_the_source_and_their_limit)
{
    for (int turn = 0; turn < 2000; turn++) {
        int from = 1 + random_below(200), to = 1 + random_below(200);
        FvSampling sampling = {0, (double)from / to, random_below(FV_FILTER_POINT + 1)};
        for (int index = 0; index < to; index++) {
            FvFootprint footprint = fv_footprint(sampling, index, from);
            CHECK(footprint.first >= 0 && footprint.first + footprint.count <= from);
            CHECK(footprint.count >= 1 && footprint.count <= fv_footprint_limit(sampling, from));
        }
    }
}

#include "core/image.h"
#include "tests/core/unit.h"

static uint8_t counting[24] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11,
                               12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23};

static int at(FvImage image, int x, int y, int channel)
{
    const uint8_t *origin = image.data;
    return origin[x * image.x_stride + y * image.y_stride + channel * image.c_stride];
}

TEST(views_reach_their_worked_samples)
{
    FvImage shape = fv_shape(4, 2, 3, FV_U8), image = fv_interleaved(shape, counting);
    CHECK(at(image, 1, 1, 2) == 17 && at(fv_planar(shape, counting), 1, 1, 2) == 21);
    CHECK(at(fv_flipped_x(image), 0, 0, 0) == 9 && at(fv_flipped_y(image), 1, 0, 0) == 15);
    CHECK(at(fv_transposed(image), 1, 3, 0) == 21 && fv_transposed(image).width == 2);
    CHECK(at(fv_channel(fv_window(image, 2, 1, 2, 1), 1), 1, 0, 0) == 22);
    CHECK(at(fv_broadcast(fv_channel(fv_window(image, 0, 1, 4, 1), 2), image), 3, 1, 2) == 23);
}

TEST(only_gapless_views_count_as_planar_or_interleaved)
{
    FvImage shape = fv_shape(4, 2, 3, FV_U8);
    FvImage planar = fv_planar(shape, counting), interleaved = fv_interleaved(shape, counting);
    CHECK(fv_is_planar(planar) && !fv_is_interleaved(planar));
    CHECK(fv_is_interleaved(interleaved) && !fv_is_planar(interleaved));
    CHECK(fv_is_planar(fv_channel(planar, 1)) && fv_is_interleaved(fv_channel(planar, 1)));
    CHECK(!fv_is_planar(fv_window(planar, 0, 0, 3, 2)) && !fv_is_planar(fv_flipped_y(planar)));
    CHECK(!fv_is_interleaved(fv_channels(interleaved, 0, 2)));
}

TEST(sizes_past_32_bits_do_not_wrap)
{
    CHECK(fv_image_bytes(fv_shape(100000, 100000, 4, FV_F32)) == 160000000000);
}

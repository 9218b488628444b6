/* Window means. Small ones are a separable filter. */
#include "gpu/kernels/primitives.cuh"
#include "gpu/kernels/wide.cuh"

enum { SMALL_RADIUS = 16 };

static FvTaps uniform_taps(float *weights, int radius)
{
    int count = 2 * radius + 1;
    for (int i = 0; i < count; i++)
        weights[i] = 1.0f / count;
    return {weights, count, radius};
}

void gpu_box(FvStream *s, FvImage dst, FvImage src, int radius_x, int radius_y, FvBorder border)
{
    if (FV_MAX(radius_x, radius_y) > SMALL_RADIUS || src.height == 1)
        return fold_wide_windows(s, dst, src, radius_x, radius_y, FOLD_MEAN, border);
    float across[2 * SMALL_RADIUS + 1], down[2 * SMALL_RADIUS + 1];
    gpu_separable(s, dst, src, uniform_taps(across, radius_x), uniform_taps(down, radius_y),
                  border);
}

/* Separable filters: one fused kernel while the taps fit in a tile, else two column passes. */
#include "gpu/kernels/bytes/bytes.cuh"
#include "gpu/kernels/primitives.cuh"
#include "gpu/kernels/two_pass.cuh"

#include <string.h>

static Pass pass_of(FvTaps taps)
{
    Pass pass = {{}, taps.count, taps.origin};
    memcpy(pass.weights, taps.weights, taps.count * sizeof(float));
    return pass;
}

static void correlate_columns(FvStream *s, FvImage dst, FvImage src, FvTaps taps, FvBorder border)
{
    Scratch<float> weights(s, taps.count);
    gpu_upload(s, weights.get(), taps.weights, taps.count * sizeof(float));
    FvImage kernel = fv_planar(fv_shape(1, taps.count, 1, FV_F32), weights.get());
    gpu_correlate(s, dst, src, kernel, 0, taps.origin, border);
}

void gpu_separable(FvStream *s, FvImage dst, FvImage src, FvTaps along_x, FvTaps along_y,
                   FvBorder border)
{
    if (separable_on_bytes(s, dst, src, along_x, along_y, border))
        return;
    if (FV_MAX(along_x.count, along_y.count) <= TWO_PASS_WEIGHTS &&
        two_pass_bytes(along_x.count, along_y.count) <= shared_memory_limit(s)) {
        launch_two_passes<WeightedSum>(s, {dst, src, pass_of(along_x), pass_of(along_y), border});
        return;
    }
    /* Each pass reads its input transposed, which staging makes free. */
    FvImage shape = fv_shape(src.height, dst.width, dst.channels, FV_F32);
    Scratch<float> samples(s, fv_sample_count(shape));
    FvImage between = fv_planar(shape, samples.get());
    correlate_columns(s, between, fv_transposed(src), along_x, border);
    correlate_columns(s, dst, fv_transposed(between), along_y, border);
}

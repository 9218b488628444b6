/* The scratch that each primitive takes on its costliest route. check-primitives fails a bound that
 * a kernel outgrows. */
#include "gpu/kernels/primitives.cuh"

static size_t floats(int width, int height, int channels)
{
    return sizeof(float) * width * height * channels;
}

/* Bluestein's method holds its chirp, and three lines (or batches) of up to four times that. */
static size_t dft_scratch(int length)
{
    return 3 * FV_MAX(4 * (size_t)length * sizeof(float2), 16 * FV_MIB) + length * sizeof(float2);
}

/* cuFFT's work area, for sides that are too long for our own kernels. */
static size_t rfft_scratch(FvImage real)
{
    return real.width == 1 ? dft_scratch(real.height)
                           : floats(real.width + 2, real.height, real.channels);
}

static size_t bound(const FvCall &call)
{
    FvImage dst = call.dst, src = call.src;
    size_t pixels = fv_pixel_count(src), narrowed = floats(dst.width, src.height, dst.channels);
    switch (call.primitive) {
    case FV_CALL_resample: /* the faster order of the passes may need an eighth more */
        return FV_MIN(narrowed, floats(src.width, dst.height, dst.channels)) / 8 * 9 +
               floats(dst.width, call.window_x + 2, 1) + floats(dst.height, call.window_y + 2, 1);
    case FV_CALL_separable:
        return narrowed + floats(FV_MAX(call.window_x, call.window_y), 1, 1);
    case FV_CALL_box: /* what lies between the passes, and totals of the columns */
        return call.window_y > 1 ? narrowed * 3 / 2 : narrowed;
    case FV_CALL_rank:
        return call.is_extreme && call.window_y > 1 ? narrowed * 3 / 2 : 0;
    case FV_CALL_distance:
        return floats(src.width, src.height + 1, 3);
    case FV_CALL_reconstruct:
    case FV_CALL_watershed: /* a key and a level, and lists of tiles */
        return 13 * pixels;
    case FV_CALL_thin:
        return floats(FV_DIV_UP(src.width, 32), src.height, 3);
    case FV_CALL_label:
    case FV_CALL_enforce_connectivity:
        return 2 * sizeof(int) * pixels + pixels / 256;
    case FV_CALL_trace_contours:
        return pixels + 64 * (size_t)dst.width;
    case FV_CALL_moments:
    case FV_CALL_histogram:
        return FV_MIB;
    case FV_CALL_prefix_sum:
        return fv_sample_count(src) / 3;
    case FV_CALL_compact:
        return pixels / 128;
    case FV_CALL_prominence:
        return fv_image_bytes(src) / 3;
    case FV_CALL_rfft:
    case FV_CALL_fourier_filter:
        return rfft_scratch(src);
    case FV_CALL_irfft:
        return rfft_scratch(dst);
    case FV_CALL_dft:
        return dft_scratch(FV_MAX(dst.width, dst.height));
    case FV_CALL_dft_rows:
        return dft_scratch(dst.width);
    default:
        return 0;
    }
}

size_t gpu_scratch(const FvCall *call)
{
    return bound(*call) + 4 * FV_KIB; /* counters, and the last levels of prefix sums */
}

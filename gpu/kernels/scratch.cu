/* The scratch that each primitive takes on its costliest route. check-primitives fails a bound that
 * a kernel outgrows. */
#include "gpu/fft/rows.cuh"
#include "gpu/kernels/primitives.cuh"

static size_t floats(int width, int height, int channels)
{
    return sizeof(float) * width * height * channels;
}

static size_t fft_scratch(FvImage image)
{
    return FV_MAX(rows_scratch(image), rows_scratch(fv_transposed(image)));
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
    case FV_CALL_lower_envelope:
        return 8 * pixels;
    case FV_CALL_reconstruct:
    case FV_CALL_watershed: /* a key and a level, and lists of tiles */
        return 12 * (pixels +
                     (size_t)FV_DIV_UP(src.width, 32) * FV_DIV_UP(src.height, 32) * src.depth + 1);
    case FV_CALL_thin:
        return floats(FV_DIV_UP(src.width, 32), src.height, 3);
    case FV_CALL_label:
    case FV_CALL_enforce_connectivity:
        return 2 * sizeof(int) * pixels + pixels / 256;
    case FV_CALL_marked_components: /* for each 32 pixels, two words and four links */
        return floats(FV_DIV_UP(src.width, 32), src.height, 6);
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
        return fft_scratch(src);
    case FV_CALL_irfft:
        return fft_scratch(dst);
    case FV_CALL_dft: /* a real result has no room for what lies between the passes */
        return fft_scratch(dst) + (dst.type != FV_C64 && dst.height > 1 ? fv_image_bytes(src) : 0);
    case FV_CALL_dft_rows:
        return rows_scratch(dst);
    default:
        return 0;
    }
}

size_t gpu_scratch(const FvCall *call)
{
    return bound(*call) + 4 * FV_KIB; /* counters, and the last levels of prefix sums */
}

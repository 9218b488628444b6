/* The solvers' real 2-D transforms. Our own kernels take every size whose lines fit in shared
 * memory: they match cuFFT's speed, need no plans, and can filter between the two column passes.
 * Longer sides go to cuFFT. */
#include "gpu/fft/lines.cuh"
#include "gpu/fft/passes.cuh"
#include "gpu/fft/plans.cuh"
#include "gpu/kernels/primitives.cuh"

static bool fits_shared_memory(FvStream *s, FvImage real)
{
    return real.width > 1 && lines_fit(s, real.width / 2, 1) &&
           (real.height == 1 || lines_fit(s, real.height, 1));
}

static FftShape planned(cufftType type, FvImage real)
{
    return {type, real.width, real.height, real.channels};
}

void gpu_rfft(FvStream *s, FvImage spectrum, FvImage src)
{
    if (fits_shared_memory(s, src)) {
        transform_rows(s, spectrum, src, false);
        transform_columns(s, spectrum, false);
    } else if (src.width > 1) {
        fft_execute(s, planned(CUFFT_R2C, src), spectrum.data, src.data, CUFFT_FORWARD);
    } else {
        gpu_dft(s, spectrum, src, false, 1);
    }
}

void gpu_irfft(FvStream *s, FvImage dst, FvImage spectrum)
{
    if (fits_shared_memory(s, dst)) {
        transform_columns(s, spectrum, true);
        transform_rows(s, spectrum, dst, true);
    } else if (dst.width > 1) {
        fft_execute(s, planned(CUFFT_C2R, dst), dst.data, spectrum.data, CUFFT_INVERSE);
    } else {
        gpu_dft(s, spectrum, spectrum, true, 1);
        gpu_extend(s, dst, fv_real_part(spectrum), 0, 0, FV_BORDER_ZERO);
    }
}

void gpu_fourier_filter(FvStream *s, FvImage dst, FvImage src, FvImage spectrum, FvImage filter,
                        bool conjugate, float scale)
{
    if (fits_shared_memory(s, src) && src.height > 1) {
        transform_rows(s, spectrum, src, false);
        filter_columns(s, spectrum, filter, conjugate, scale);
        transform_rows(s, spectrum, dst, true);
    } else {
        gpu_rfft(s, spectrum, src);
        gpu_filter_spectrum(s, spectrum, spectrum, filter, conjugate, scale);
        gpu_irfft(s, dst, spectrum);
    }
}

#include "backend/volumes/volumes.h"
#include "backend/wrappers.h"

FvImage fv_half_spectrum(FvImage real)
{
    return fv_shape(real.width / 2 + 1, real.height, real.channels, FV_C64);
}

/* For each real sample. A large prime factor takes Bluestein's method, which is far slower. */
static double axis_work(int length)
{
    for (int factor = 2; factor <= 7; factor++)
        while (length > 1 && length % factor == 0)
            length /= factor;
    return (length > 1 ? 12 : 2) * PASS;
}

static double real_work(FvImage real)
{
    return samples(real) * (axis_work(real.width) + axis_work(real.height));
}

FvImage fv_rfft(FvExec *x, FvImage spectrum, FvImage src)
{
    if (enqueue(x, FV_CALL_rfft, spectrum, src, real_work(src)))
        run(x)->fourier.rfft(x->stream, spectrum, src);
    return spectrum;
}

FvImage fv_irfft(FvExec *x, FvImage dst, FvImage spectrum)
{
    if (enqueue(x, FV_CALL_irfft, dst, spectrum, real_work(dst)))
        run(x)->fourier.irfft(x->stream, dst, spectrum);
    return dst;
}

FvImage fv_filter_spectrum(FvExec *x, FvImage dst, FvImage src, FvImage filter, bool conjugate,
                           double scale)
{
    if (enqueue(x, FV_CALL_filter_spectrum, dst, src, samples(dst) * 2 * PASS))
        run(x)->fourier.filter_spectrum(x->stream, dst, src, filter, conjugate, (float)scale);
    return dst;
}

FvImage fv_fourier_filter(FvExec *x, FvImage dst, FvImage src, FvImage spectrum, FvImage filter,
                          bool conjugate, double scale)
{
    if (enqueue(x, FV_CALL_fourier_filter, dst, src, 2 * real_work(dst)))
        run(x)->fourier.fourier_filter(x->stream, dst, src, spectrum, filter, conjugate,
                                       (float)scale);
    return dst;
}

FvImage fv_dft(FvExec *x, FvImage dst, FvImage src, bool inverse, double scale)
{
    if (fv_is_volume(src))
        return fv_dft_3d(x, dst, src, inverse, scale);
    if (enqueue(x, FV_CALL_dft, dst, src, 2 * real_work(dst)))
        run(x)->fourier.dft(x->stream, dst, src, inverse, (float)scale);
    return dst;
}

FvImage fv_dft_rows(FvExec *x, FvImage dst, FvImage src)
{
    if (enqueue(x, FV_CALL_dft_rows, dst, src, 2 * samples(dst) * axis_work(dst.width)))
        run(x)->fourier.dft_rows(x->stream, dst, src);
    return dst;
}

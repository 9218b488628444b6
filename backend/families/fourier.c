#include "backend/volumes/volumes.h"
#include "backend/wrappers.h"

FvImage fv_half_spectrum(FvImage real)
{
    return fv_shape(real.width / 2 + 1, real.height, real.channels, FV_C64);
}

FvImage fv_rfft(FvExec *x, FvImage spectrum, FvImage src)
{
    if (enqueue(x, FV_CALL_rfft, spectrum, src, samples(src) * 4 * PASS))
        run(x)->fourier.rfft(x->stream, spectrum, src);
    return spectrum;
}

FvImage fv_irfft(FvExec *x, FvImage dst, FvImage spectrum)
{
    if (enqueue(x, FV_CALL_irfft, dst, spectrum, samples(dst) * 4 * PASS))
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
    if (enqueue(x, FV_CALL_fourier_filter, dst, src, samples(dst) * 8 * PASS))
        run(x)->fourier.fourier_filter(x->stream, dst, src, spectrum, filter, conjugate,
                                       (float)scale);
    return dst;
}

FvImage fv_dft(FvExec *x, FvImage dst, FvImage src, bool inverse, double scale)
{
    if (fv_is_volume(src))
        return fv_dft_3d(x, dst, src, inverse, scale);
    if (enqueue(x, FV_CALL_dft, dst, src, samples(dst) * 60 * PASS))
        run(x)->fourier.dft(x->stream, dst, src, inverse, (float)scale);
    return dst;
}

FvImage fv_dft_rows(FvExec *x, FvImage dst, FvImage src)
{
    if (enqueue(x, FV_CALL_dft_rows, dst, src, samples(dst) * 10 * PASS))
        run(x)->fourier.dft_rows(x->stream, dst, src);
    return dst;
}

#include "ops/fourier/response.h"

#include "backend/volumes/volumes.h"

FvValue fv_frequency(FvProgram *p, FvValue index, int length)
{
    int last_positive = (length - 1) / 2;
    FvValue negative = fv_greater(p, index, fv_const(p, last_positive));
    return fv_scale(p, fv_mul_add(p, negative, fv_const(p, -length), index), 1.0 / length);
}

FvImage fv_spectrum(FvExec *x, FvImage src)
{
    return fv_dft(x, fv_workspace(x, fv_retyped(src, FV_C64)), src, false, 1);
}

FvImage fv_center_spectrum(FvExec *x, FvImage dst, FvImage src)
{
    FvTriple middle = {src.width / 2, src.height / 2, src.depth / 2};
    return fv_is_volume(src) ? fv_pad_3d(x, dst, src, middle, FV_BORDER_WRAP)
                             : fv_extend(x, dst, src, middle.x, middle.y, FV_BORDER_WRAP);
}

FvImage fv_uncenter_spectrum(FvExec *x, FvImage dst, FvImage src)
{
    return fv_extend(x, dst, src, -(src.width / 2), -(src.height / 2), FV_BORDER_WRAP);
}

FvValue fv_squared_magnitude(FvProgram *p, FvImage spectrum, int channel)
{
    FvValue real = fv_sample(p, fv_real_part(spectrum), channel);
    FvValue imaginary = fv_sample(p, fv_imaginary_part(spectrum), channel);
    return fv_mul_add(p, real, real, fv_mul(p, imaginary, imaginary));
}

FvImage fv_map_padded(FvProgram *p, FvImage padded, FvPixel pixel)
{
    int width = pixel.shape.width, height = pixel.shape.height;
    fv_map(p, fv_window(padded, 0, 0, width, height), pixel);
    for (int c = 0; c < padded.channels; c++)
        pixel.at[c] = fv_const(p, 0);
    if (width < padded.width)
        fv_map(p, fv_window(padded, width, 0, padded.width - width, height), pixel);
    if (height < padded.height)
        fv_map(p, fv_window(padded, 0, height, padded.width, padded.height - height), pixel);
    return padded;
}

FvImage fv_filter_and_invert(FvExec *x, FvImage dst, FvImage spectrum, FvImage gains)
{
    fv_filter_spectrum(x, spectrum, spectrum, gains, false, 1 / (double)fv_pixel_count(spectrum));
    return fv_dft(x, dst, spectrum, true, 1);
}

static int padded_length(int length, double margin)
{
    return fv_fft_length(length + 2 * (int)ceil(fmin(margin, length)));
}

FvResponse fv_response(FvExec *x, FvImage src, double margin, FvBorder border)
{
    FvImage period = fv_retyped(src, FV_F32);
    if (border != FV_BORDER_WRAP) {
        period.width = padded_length(src.width, margin);
        period.height = src.kind == FV_SIGNAL ? 1 : padded_length(src.height, margin);
    }
    FvProgram *p = fv_program(x);
    return (FvResponse){
        .program = p,
        .u = fv_frequency(p, fv_column(p), period.width),
        .v = fv_frequency(p, fv_row(p), period.height),
        .src = src,
        .period = period,
        .border = border,
    };
}

FvImage fv_apply_response(const FvResponse *f, FvImage dst, FvValue gain)
{
    FvExec *x = fv_program_exec(f->program);
    FvImage spectrum = fv_workspace(x, fv_half_spectrum(f->period));
    FvImage gains = fv_workspace(x, fv_shape(spectrum.width, spectrum.height, 1, FV_F32));
    fv_map_value(f->program, gains, gain);
    double scale = 1 / (double)fv_pixel_count(f->period);
    if (f->border == FV_BORDER_WRAP)
        return fv_fourier_filter(x, dst, f->src, spectrum, gains, false, scale);

    int left = (f->period.width - dst.width) / 2, top = (f->period.height - dst.height) / 2;
    FvImage padded = fv_extend(x, fv_workspace(x, f->period), f->src, left, top, f->border);
    fv_fourier_filter(x, padded, padded, spectrum, gains, false, scale);
    return fv_copy(x, dst, fv_window(padded, left, top, dst.width, dst.height));
}

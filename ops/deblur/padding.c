#include "ops/deblur/padding.h"

#include "ops/common/pixel.h"

enum { SEAM = 4 }; /* pixels between what opposite edges saw, for the two to meet in */

FvImage fv_padded_shape(FvImage image, int room_x, int room_y)
{
    int height = image.height == 1 ? 1 : fv_fft_length(image.height + room_y + SEAM);
    return fv_shape(fv_fft_length(image.width + room_x + SEAM), height, image.channels, FV_F32);
}

static void fade(FvProgram *p, FvImage gap, FvImage from, FvImage to, FvValue at, int length)
{
    FvValue share = fv_scale(p, fv_add(p, at, fv_const(p, 1)), 1.0 / (length + 1));
    FvPixel pixel = {.shape = gap};
    for (int c = 0; c < gap.channels; c++)
        pixel.at[c] = fv_lerp(p, fv_sample(p, from, c), fv_sample(p, to, c), share);
    fv_map(p, gap, pixel);
}

FvImage fv_padded_fill(FvExec *x, FvImage padded, FvImage image)
{
    int width = image.width, height = image.height;
    int right = padded.width - width, below = padded.height - height;
    fv_copy(x, fv_padded_view(padded, image), image);
    FvProgram *p = fv_program(x);
    fade(p, fv_window(padded, width, 0, right, height), fv_window(padded, width - 1, 0, 1, height),
         fv_window(padded, 0, 0, 1, height), fv_column(p), right);
    if (below > 0)
        fade(p, fv_window(padded, 0, height, padded.width, below),
             fv_window(padded, 0, height - 1, padded.width, 1),
             fv_window(padded, 0, 0, padded.width, 1), fv_row(p), below);
    return padded;
}

FvImage fv_padded_view(FvImage padded, FvImage image)
{
    return fv_window(padded, 0, 0, image.width, image.height);
}

FvValue fv_padded_inside(FvProgram *p, FvImage image)
{
    return fv_mul(p, fv_greater(p, fv_const(p, image.width), fv_column(p)),
                  fv_greater(p, fv_const(p, image.height), fv_row(p)));
}

FvImage fv_new_spectrum(FvExec *x, FvImage padded)
{
    return fv_workspace(x, fv_half_spectrum(padded));
}

FvImage fv_kernel_spectra(FvExec *x, FvImage kernels, FvImage padded)
{
    FvImage planes = fv_shape(padded.width, padded.height, kernels.channels, FV_F32);
    FvImage spectra = fv_new_spectrum(x, planes);
    FvScope scope = fv_scope(x);
    FvImage cornered = fv_extend(x, fv_workspace(x, planes), kernels, 0, 0, FV_BORDER_ZERO);
    FvImage centered = fv_extend(x, fv_workspace(x, planes), cornered, -(kernels.width / 2),
                                 -(kernels.height / 2), FV_BORDER_WRAP);
    fv_rfft(x, spectra, centered);
    fv_scope_end(x, scope);
    return spectra;
}

FvImage fv_transfer_function(FvExec *x, FvPsf psf, FvImage padded)
{
    return fv_kernel_spectra(x, fv_psf_upload(x, psf), padded);
}

FvValue fv_laplacian_gain(FvProgram *p, FvImage padded)
{
    FvValue across = fv_cos(p, fv_scale(p, fv_column(p), 2 * FV_PI / padded.width));
    FvValue down = fv_cos(p, fv_scale(p, fv_row(p), 2 * FV_PI / padded.height));
    return fv_scale(p, fv_sub(p, fv_const(p, 2), fv_add(p, across, down)), 2);
}

FvImage fv_spectrum_floats(FvImage spectrum)
{
    return fv_planar(fv_shape(2 * spectrum.width, spectrum.height, spectrum.channels, FV_F32),
                     spectrum.data);
}

FvImage fv_paired_gain(FvProgram *p, FvImage padded, FvValue gain)
{
    FvImage pairs = fv_new_spectrum(fv_program_exec(p), fv_channel(padded, 0));
    fv_map_value(p, fv_both_parts(pairs, 0), gain);
    return fv_spectrum_floats(pairs);
}

FvValue fv_difference(FvProgram *p, FvImage padded, int channel, int dx, int dy, int at_x, int at_y)
{
    return fv_sub(p, fv_neighbor(p, padded, channel, at_x + dx, at_y + dy, FV_BORDER_WRAP),
                  fv_neighbor(p, padded, channel, at_x, at_y, FV_BORDER_WRAP));
}

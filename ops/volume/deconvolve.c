#include "ops/volume/deconvolve.h"

#include "ops/common/images.h"
#include "ops/common/range.h"

#include <string.h>

#define MICROMETERS_PER_NANOMETER 1e-3
#define USUAL_STOKES_SHIFT 1.06
#define COARSEST_PIXEL 20 /* Airy radii */

bool fv_check_microscope(const FvMicroscope *m, FvError *error)
{
    const char *lacking = !fv_given(m->na)           ? "na"
                          : !fv_given(m->wavelength) ? "wavelength"
                          : !fv_given(m->index)      ? "index"
                                                     : NULL;
    if (lacking)
        return fv_fail_parameter(error, FV_BAD_REQUEST, lacking,
                                 "This model needs %s. Give the optics, as in "
                                 "na=1.4,wavelength=520,index=1.515.",
                                 lacking);
    if (m->na >= m->index)
        return fv_fail_parameter(error, FV_BAD_REQUEST, "na",
                                 "na=%g is impossible with index=%g: an aperture stays under the "
                                 "index of its immersion. That is 1 for air, 1.333 for water and "
                                 "1.515 for oil.",
                                 m->na, m->index);
    const char *stray = fv_given(m->pinhole)      ? "pinhole"
                        : fv_given(m->excitation) ? "excitation"
                                                  : NULL;
    if (stray && !m->is_confocal)
        return fv_fail_parameter(error, FV_BAD_REQUEST, stray,
                                 "%s goes with model=confocal. Write that, or leave it out.",
                                 stray);
    return true;
}

static bool check_count(FvExec *x, const char *name, int count, FvImage in)
{
    return count <= 1 || count == fv_color_count(in) ||
           fv_fail_parameter(
               x->error, FV_UNUSABLE, name,
               "%s is for %d channels, and the image has %d. Give one for all, or one "
               "for each.%s",
               name, count, fv_color_count(in),
               strcmp(name, "psf") == 0 ? " If they are planes, say so with axes=zyx." : "");
}

static double wavelength_of(FvList nanometers, int channel)
{
    return fv_list_value(nanometers, channel, NAN) * MICROMETERS_PER_NANOMETER;
}

bool fv_optics_for(FvExec *x, const FvMicroscope *m, FvImage in, int channel, FvOptics *optics)
{
    const double *spacing = x->description.spacing;
    *optics = (FvOptics){m->na,
                         wavelength_of(m->wavelength, channel),
                         m->index,
                         fv_given(m->sample_index) ? m->sample_index : m->index,
                         fv_given(m->sample_depth) ? m->sample_depth : 0,
                         .spacing = {spacing[0], spacing[1], spacing[2]}};
    if (m->is_confocal) {
        optics->pinhole = fv_given(m->pinhole) ? m->pinhole : 1;
        optics->excitation = fv_given(m->excitation) ? wavelength_of(m->excitation, channel)
                                                     : optics->wavelength / USUAL_STOKES_SHIFT;
    }
    if (!x->description.is_calibrated || !(spacing[FV_ALONG_X] > 0 && spacing[FV_ALONG_Y] > 0) ||
        (fv_is_volume(in) && !(spacing[FV_ALONG_Z] > 0)))
        return fv_fail_parameter(x->error, FV_UNUSABLE, "voxel",
                                 "This model needs the size of a voxel, and the file does not give "
                                 "it. Add it to the query in micrometers, as in "
                                 "voxel=0.3:0.13:0.13 for z, y and x.");
    double pixel = fmax(spacing[FV_ALONG_X], spacing[FV_ALONG_Y]);
    if (pixel > COARSEST_PIXEL * fv_airy_radius(optics))
        return fv_fail_parameter(x->error, FV_UNUSABLE, "voxel",
                                 "A pixel is %g micrometers wide, and these optics blur by only "
                                 "%.2g. Give voxel in micrometers in the sample, not in nanometers "
                                 "or on the camera.",
                                 pixel, fv_airy_radius(optics));
    return check_count(x, "wavelength", m->wavelength.count, in) &&
           check_count(x, "excitation", m->excitation.count, in);
}

static FvVolumePsf psf_for(FvExec *x, const FvVolumeBlur *blur, FvImage in, int channel)
{
    FvOptics optics;
    if (blur->microscope)
        return fv_optics_for(x, blur->microscope, in, channel, &optics)
                   ? fv_modeled_psf(x, &optics, in)
                   : (FvVolumePsf){0};
    if (fv_given(blur->sigma))
        return fv_gaussian_psf(x, blur->sigma, blur->sigma_z, in);
    FvImage beads = fv_colors(blur->bead);
    return check_count(x, "psf", beads.channels, in)
               ? fv_measured_psf(x, fv_channel(beads, FV_MIN(channel, beads.channels - 1)), in)
               : (FvVolumePsf){0};
}

/* Every plane of a widefield image holds all of a point's light, so how much of it lies within the
 * stack depends on where the model is cut. The scale is therefore set by the sum. */
static void restore_sum(FvExec *x, FvImage light, FvImage seen)
{
    FvProgram *p = fv_program(x);
    FvValue before = fv_sample(p, fv_moment(fv_moments(x, seen), FV_MOMENT_SUM), 0);
    FvValue after = fv_sample(p, fv_moment(fv_moments(x, light), FV_MOMENT_SUM), 0);
    FvValue gain = fv_select(p, fv_greater(p, fv_min(p, before, after), fv_const(p, 0)),
                             fv_div(p, before, after), fv_const(p, 1));
    fv_map_value(p, light, fv_mul(p, fv_sample(p, light, 0), gain));
}

static bool check_finite(FvExec *x, FvImage in)
{
    return in.type != FV_F32 || fv_range(x, in).count == (double)fv_sample_count(in) ||
           !fv_is_live(x) ||
           fv_fail(x->error, FV_UNUSABLE,
                   "The volume holds NaN or infinity, which would spread through all of it. Put "
                   "finite values in their place.");
}

FvImage fv_deconvolve_volume(FvExec *x, FvImage in, const FvVolumeBlur *blur, FvVolumeMethod method)
{
    const double *spacing = x->description.spacing;
    bool is_known =
        x->description.is_calibrated && spacing[FV_ALONG_X] > 0 && spacing[FV_ALONG_Z] > 0;
    method.z_ratio = is_known ? FV_CLAMP(spacing[FV_ALONG_X] / spacing[FV_ALONG_Z], 0.01, 100) : 1;
    check_finite(x, in);
    FvImage out = fv_floats(x, in), colors = fv_colors(in);
    double weights[FV_MAX_CHANNELS] = {0};
    for (int c = 0; c < colors.channels && !fv_failed(x->error); c++) {
        FvScope scope = fv_scope(x);
        weights[c] = fv_deconvolve_channel(x, fv_channel(out, c), colors, c,
                                           psf_for(x, blur, in, c), &method);
        fv_scope_end(x, scope);
        if (blur->microscope && !blur->microscope->is_confocal)
            restore_sum(x, fv_channel(out, c), fv_channel(in, c));
    }
    if (isnan(method.weight))
        fv_report(x, "weight", FV_FOUND_REAL, colors.channels > 1 ? FV_FOUND_LIST : FV_FOUND_SCALAR,
                  fv_upload(x, fv_planar(fv_shape(colors.channels, 1, 1, FV_F64), weights)));
    if (in.alpha != FV_NO_ALPHA)
        fv_copy(x, fv_channel(out, colors.channels), fv_channel(in, colors.channels));
    return out;
}

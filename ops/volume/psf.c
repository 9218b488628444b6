#include "ops/volume/psf.h"

#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/common/quantile.h"
#include "ops/linear/gaussian.h"

#define DEVIATIONS_PER_MAD 1.4826
#define SIGNIFICANT 4.0 /* standard deviations */
#define MOST_UNEVENNESS 0.1

enum { FEWEST_PLANES = 3, NARROWEST_WITH_BACKGROUND = 9 };

static FvImage mirrored(FvImage volume)
{
    return fv_swapped_yz(fv_flipped_y(fv_swapped_yz(fv_flipped_y(fv_flipped_x(volume)))));
}

static FvImage normalized(FvExec *x, FvImage weights)
{
    FvProgram *p = fv_program(x);
    FvValue sum = fv_sample(p, fv_moment(fv_moments(x, weights), FV_MOMENT_SUM), 0);
    return fv_map_value(p, fv_workspace(x, weights), fv_div(p, fv_sample(p, weights, 0), sum));
}

/* Floats on the host with their center in the middle. It ends the scope. */
static FvVolumePsf upload(FvExec *x, FvScope scope, float *taps, FvTriple size)
{
    FvImage psf = fv_upload(x, fv_planar(fv_sized(fv_shape(1, 1, 1, FV_F32), size), taps));
    psf = fv_pad_3d(x, fv_workspace(x, psf), mirrored(psf), (FvTriple){0}, FV_BORDER_ZERO);
    return (FvVolumePsf){fv_scope_keep(x, scope, normalized(x, psf)),
                         {size.x / 2, size.y / 2, size.z / 2}};
}

static FvTriple reach_within(FvImage volume)
{
    int most = FV_LONGEST_PSF / 2;
    return (FvTriple){FV_MIN(volume.width - 1, most), FV_MIN(volume.height - 1, most),
                      FV_MIN(volume.depth - 1, most)};
}

FvVolumePsf fv_modeled_psf(FvExec *x, const FvOptics *optics, FvImage volume)
{
    FvScope scope = fv_scope(x);
    FvTriple size = fv_optics_size(optics, reach_within(volume));
    return upload(x, scope, fv_optics_psf(x, optics, size), size);
}

FvVolumePsf fv_gaussian_psf(FvExec *x, double sigma, double sigma_z, FvImage volume)
{
    FvScope scope = fv_scope(x);
    FvTaps across = fv_gaussian_taps(x, sigma), deep = fv_gaussian_taps(x, sigma_z);
    FvTriple reach = reach_within(volume);
    reach = (FvTriple){FV_MIN(reach.x, across.origin), FV_MIN(reach.y, across.origin),
                       FV_MIN(reach.z, deep.origin)};
    FvTriple size = {2 * reach.x + 1, 2 * reach.y + 1, 2 * reach.z + 1};
    float *taps = fv_host_scratch(x, (size_t)size.x * size.y * size.z * sizeof *taps), *tap = taps;
    for (int dz = -reach.z; fv_is_live(x) && dz <= reach.z; dz++)
        for (int dy = -reach.y; dy <= reach.y; dy++)
            for (int dx = -reach.x; dx <= reach.x; dx++)
                *tap++ = deep.weights[deep.origin + dz] * across.weights[across.origin + dy] *
                         across.weights[across.origin + dx];
    return upload(x, scope, taps, size);
}

/* ---- A bead ---- */

/* The centroid of what is brighter than half way from the mean to the peak, along x. */
static int center_along_x(FvExec *x, FvImage smooth, FvImage moments)
{
    FvScope scope = fv_scope(x);
    FvProgram *p = fv_program(x);
    FvValue peak = fv_sample(p, fv_moment(moments, FV_MOMENT_MAX), 0);
    FvValue half =
        fv_lerp(p, fv_sample(p, fv_moment(moments, FV_MOMENT_MEAN), 0), peak, fv_const(p, 0.5));
    FvPixel pixel = {.at = {fv_max(p, fv_sub(p, fv_sample(p, smooth, 0), half), fv_const(p, 0))}};
    pixel.at[1] = fv_mul(p, pixel.at[0], fv_column(p));
    FvImage terms = fv_workspace(x, fv_sized(fv_shape(1, 1, 2, FV_F32), fv_size_of(smooth)));
    const double *sums = fv_read(x, fv_moments(x, fv_map(p, terms, pixel)));
    int middle = smooth.width / 2;
    double center = sums ? sums[FV_MOMENTS + FV_MOMENT_SUM] / sums[FV_MOMENT_SUM] : NAN;
    fv_scope_end(x, scope);
    /* One that lies between two samples keeps the center that kernels have. */
    return fabs(center - middle) > 0.6 ? (int)lround(center) : middle;
}

static double median_of(double *values, int count)
{
    return fv_quantile(fv_sort(values, count), count, 0.5);
}

typedef struct {
    double level, noise;
} Background;

/* Along a rectangle that lies `inset` within a plane. The noise is from the steps between
 * neighbors, so that a slope does not count. */
static Background measure_ring(const double *plane, FvImage shape, int inset, double *room)
{
    int width = shape.width - 2 * inset - 1, height = shape.height - 2 * inset - 1;
    int count = 2 * (width + height);
    const double *at = plane + (ptrdiff_t)inset * shape.width + inset;
    for (int i = 0; i < count; i++) {
        int along = i % (width + height);
        room[i] = *at;
        at += (along < width ? 1 : (ptrdiff_t)shape.width) * (i < width + height ? 1 : -1);
        room[count + i] = fabs(*at - room[i]);
    }
    return (Background){median_of(room, count),
                        median_of(room + count, count) * DEVIATIONS_PER_MAD / sqrt(2)};
}

/* Least of the bead's light reaches the rim of the plane in focus. What still falls towards that
 * rim is the PSF itself, cut short. */
static Background measure_background(FvExec *x, FvImage focus)
{
    if (FV_MIN(focus.width, focus.height) < NARROWEST_WITH_BACKGROUND)
        return (Background){0};
    const double *plane = fv_read(x, focus);
    double *room = fv_host_scratch(x, 4 * ((size_t)focus.width + focus.height) * sizeof *room);
    if (!plane || !room)
        return (Background){0};
    Background rim = measure_ring(plane, focus, 0, room),
               inner = measure_ring(plane, focus, 1, room);
    bool is_even = inner.level - rim.level <= MOST_UNEVENNESS * fabs(rim.level) + rim.noise / 2;
    return is_even ? rim : (Background){0};
}

static FvImage without_background(FvExec *x, FvImage bead, FvImage smooth, Background background)
{
    FvProgram *p = fv_program(x);
    FvValue zero = fv_const(p, 0), level = fv_const(p, background.level);
    FvValue light = fv_max(p, fv_sub(p, fv_sample(p, bead, 0), level), zero);
    /* Noise that is only cut off at 0 would add up to more light than the bead has. */
    double floor = background.level + SIGNIFICANT * background.noise / sqrt(27);
    return fv_map_value(p, fv_workspace(x, smooth),
                        fv_above(p, fv_sample(p, smooth, 0), floor, light, zero));
}

static bool check_bead(FvExec *x, const double *moments, FvImage bead, FvTriple center)
{
    if (bead.depth < FEWEST_PLANES)
        return fv_fail_parameter(x->error, FV_UNUSABLE, "psf",
                                 "The PSF has %d plane%s, and a volume needs one of at least %d, "
                                 "from below the focus to above it. Send a stack of a bead, or "
                                 "write model=widefield or model=confocal.",
                                 bead.depth, bead.depth == 1 ? "" : "s", FEWEST_PLANES);
    if (moments && moments[FV_MOMENT_COUNT] < (double)fv_pixel_count(bead))
        return fv_fail_parameter(x->error, FV_UNUSABLE, "psf",
                                 "The PSF holds NaN or infinity. Send finite values.");
    if (moments && !(moments[FV_MOMENT_MAX] > 0))
        return fv_fail_parameter(x->error, FV_UNUSABLE, "psf",
                                 "The PSF is black. Send an image of a bright point.");
    if (center.z == 0 || center.z == bead.depth - 1)
        return fv_fail_parameter(x->error, FV_UNUSABLE, "psf",
                                 "The PSF is brightest in its %s plane, so it has too few planes "
                                 "on that side. Send one with the focus in the middle.",
                                 center.z == 0 ? "first" : "last");
    return true;
}

/* Where `length` samples begin that have `center` as near to their middle as they can. */
static int start_around(int center, int length, int whole)
{
    return FV_CLAMP(center - length / 2, 0, whole - length);
}

FvVolumePsf fv_measured_psf(FvExec *x, FvImage bead, FvImage volume)
{
    FvScope scope = fv_scope(x);
    FvImage smooth = fv_workspace(x, fv_retyped(bead, FV_F32));
    FvImage moments =
        fv_moments(x, fv_box_3d(x, smooth, bead, (FvTriple){1, 1, 1}, FV_BORDER_REFLECT));
    FvTriple center = {center_along_x(x, smooth, moments),
                       center_along_x(x, fv_transposed(smooth), moments),
                       center_along_x(x, fv_transposed(fv_swapped_yz(smooth)), moments)};
    const double *own = fv_read(x, fv_moments(x, bead)), *smoothed = fv_read(x, moments);
    if (!check_bead(x, own, bead, center))
        return (FvVolumePsf){.flipped = smooth};
    Background background = measure_background(x, fv_plane(bead, center.z));
    double height = smoothed ? smoothed[FV_MOMENT_MAX] - background.level : 1;
    if (background.noise > 0 && height < 2 * SIGNIFICANT * background.noise / sqrt(27))
        fv_fail_parameter(
            x->error, FV_UNUSABLE, "psf",
            "Nothing in the PSF stands out from its noise. Send a stack of one bright bead.");
    if (height <= 1e-5 * background.level) /* a flat kernel */
        background = (Background){0};
    FvImage light = without_background(x, bead, smooth, background);

    FvTriple reach = reach_within(volume);
    FvTriple size = {FV_MIN(bead.width, 2 * reach.x + 1), FV_MIN(bead.height, 2 * reach.y + 1),
                     FV_MIN(bead.depth, 2 * reach.z + 1)};
    FvTriple start = {start_around(center.x, size.x, bead.width),
                      start_around(center.y, size.y, bead.height),
                      start_around(center.z, size.z, bead.depth)};
    FvImage kept = fv_block(light, start, size);
    kept = fv_pad_3d(x, fv_workspace(x, kept), mirrored(kept), (FvTriple){0}, FV_BORDER_ZERO);
    return (FvVolumePsf){fv_scope_keep(x, scope, normalized(x, kept)),
                         {start.x + size.x - 1 - center.x, start.y + size.y - 1 - center.y,
                          start.z + size.z - 1 - center.z}};
}

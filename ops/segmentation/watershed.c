/* Watersheds: of an image from markers or from its own minima, and of a mask's distances. */
#include "backend/formulas/flood.h"
#include "ops/common/components.h"
#include "ops/common/images.h"
#include "ops/common/labels.h"
#include "ops/common/pixel.h"
#include "ops/common/range.h"
#include "ops/morphology/distance.h"

/* The h-minima transform. A minimum shallower than `prominence` then drains into the next. */
static FvImage h_minima(FvExec *x, FvImage relief, double prominence, bool diagonals)
{
    FvProgram *p = fv_program(x);
    FvImage raised =
        fv_map_value(p, fv_floats(x, relief), fv_affine(p, fv_sample(p, relief, 0), 1, prominence));
    return fv_reconstruct(x, fv_floats(x, relief), raised, relief, false, diagonals);
}

/* Lowers each plane of `least` to the planes before and after it in `beside`. */
static void lower_along_z(FvExec *x, FvImage least, FvImage beside)
{
    for (int first = 0; first < 2; first++) {
        FvProgram *p = fv_program(x);
        FvImage own = fv_planes(least, first, least.depth - 1);
        FvValue other = fv_sample(p, fv_planes(beside, 1 - first, least.depth - 1), 0);
        fv_map_value(p, own, fv_min(p, other, fv_sample(p, own, 0)));
    }
}

/* The least of each pixel and its neighbors. Walls do not count. */
static FvValue least_around(FvProgram *p, FvImage relief, bool diagonals)
{
    FvExec *x = fv_program_exec(p);
    FvValue least = fv_min(p, fv_sample(p, relief, 0), fv_const(p, INFINITY));
    for (int k = 0; k < (diagonals ? 8 : 4); k++)
        least = fv_min(
            p, fv_neighbor(p, relief, 0, fv_neighbor_x(k), fv_neighbor_y(k), FV_BORDER_NEAREST),
            least);
    if (!fv_is_volume(relief))
        return least;
    FvImage in_plane = fv_map_value(p, fv_floats(x, relief), least);
    FvImage all = diagonals ? fv_copy(x, fv_floats(x, relief), in_plane) : in_plane;
    lower_along_z(x, all, diagonals ? in_plane : relief);
    return fv_sample(p, all, 0);
}

/* A mask of the plateaus that have no lower neighbor. Water let in at each pixel that has one stays
 * at the relief's level on all other plateaus. */
static FvImage regional_minima(FvExec *x, FvImage relief, bool diagonals)
{
    FvScope scope = fv_scope(x);
    FvProgram *p = fv_program(x);
    FvValue own = fv_sample(p, relief, 0),
            is_slope = fv_greater(p, own, least_around(p, relief, diagonals));
    FvImage slopes = fv_scope_keep(
        x, scope,
        fv_map_value(p, fv_floats(x, relief), fv_select(p, is_slope, own, fv_const(p, NAN))));
    FvImage water = fv_reconstruct(x, fv_floats(x, relief), slopes, relief, false, diagonals);
    p = fv_program(x);
    return fv_mask_where(p, relief, fv_greater(p, fv_sample(p, water, 0), fv_sample(p, relief, 0)));
}

static FvImage minima_markers(FvExec *x, FvImage relief, double prominence, bool diagonals)
{
    FvScope scope = fv_scope(x);
    if (prominence > 0)
        relief = fv_scope_keep(x, scope, h_minima(x, relief, prominence, diagonals));
    return fv_numbered(x, fv_scope_keep(x, scope, regional_minima(x, relief, diagonals)),
                       diagonals);
}

/* Whether all that is not 0 in one channel has the same value. */
static bool is_mask(FvExec *x, FvImage gray)
{
    FvScope scope = fv_scope(x);
    FvProgram *p = fv_program(x);
    FvValue value = fv_sample(p, gray, 0);
    FvImage marks =
        fv_map_value(p, fv_floats(x, gray), fv_select(p, value, value, fv_const(p, NAN)));
    const double *moments = fv_read(x, fv_moments(x, marks));
    bool has_two = moments && moments[FV_MOMENT_MIN] < moments[FV_MOMENT_MAX];
    fv_scope_end(x, scope);
    return !has_two;
}

/* A drawn stroke is one mark, though its pixels may meet only at their corners. */
static FvImage given_markers(FvExec *x, FvImage markers)
{
    if (markers.type == FV_I32 && markers.channels == 1)
        return markers;
    FvImage gray = fv_luma_image(x, markers);
    if (fv_color_count(markers) > 1 || is_mask(x, gray))
        return fv_numbered(x, gray, true);
    double unit = markers.type == FV_U8 ? UINT8_MAX : markers.type == FV_U16 ? UINT16_MAX : 1;
    FvProgram *p = fv_program(x);
    return fv_map_value(p, fv_new(x, fv_labels_shape(gray)),
                        fv_floor(p, fv_affine(p, fv_sample(p, gray, 0), unit, 0.5)));
}

typedef struct {
    FvImage markers, mask;
    double prominence;
    FvConnectivity connectivity;
} Watershed;

static const FvParam watershed_params[] = {
    FV_OPTIONAL_IMAGE(Watershed, markers, FV_PLAIN,
                      "Where the water begins: labels, or grays that stand for their numbers. In a "
                      "mask or a color image, each connected mark gets its own number. Without "
                      "it, the luma's regional minima"),
    FV_OPTIONAL_IMAGE(Watershed, mask, FV_PLAIN,
                      "Where this is 0, no water goes and the label is 0"),
    FV_REAL(Watershed, prominence, 0, 0, FV_MAX_VALUE,
            "Without markers, a minimum must be deeper than this; more gives fewer regions"),
    FV_CONNECTIVITY(Watershed, FV_FOUR),
};

/* `height` where `inside` is not 0, and walls elsewhere. */
static FvImage masked_relief(FvProgram *p, FvImage like, FvValue inside, FvValue height)
{
    return fv_map_value(p, fv_floats(fv_program_exec(p), fv_mask_shape(like)),
                        fv_select(p, inside, height, fv_const(p, NAN)));
}

static FvImage run_watershed(FvExec *x, FvImage in, const void *args)
{
    const Watershed *a = args;
    bool diagonals = a->connectivity == FV_EIGHT;
    if ((fv_given(a->markers) && !fv_check_size(x, in, a->markers, "markers")) ||
        (fv_given(a->mask) && !fv_check_size(x, in, a->mask, "mask")))
        return in;
    fv_check_level(x, in, "prominence", a->prominence);
    FvProgram *p = fv_program(x);
    FvImage relief = fv_given(a->mask)
                         ? masked_relief(p, in, fv_load_luma(p, a->mask), fv_load_luma(p, in))
                         : fv_luma_image(x, in);
    FvImage markers = fv_given(a->markers) ? given_markers(x, a->markers)
                                           : minima_markers(x, relief, a->prominence, diagonals);
    return fv_watershed(x, fv_new(x, fv_labels_shape(in)), relief, markers, diagonals);
}

typedef struct {
    double prominence;
    FvConnectivity connectivity;
} Split;

static const FvParam split_params[] = {
    FV_REAL(Split, prominence, 1, 0, FV_MAX_VALUE,
            "A part's radius must pass half the width of its neck by more than this, in pixels "
            "along x; "
            "more splits less"),
    FV_CONNECTIVITY(Split, FV_EIGHT),
};

static FvImage run_split(FvExec *x, FvImage in, const void *args)
{
    const Split *a = args;
    bool diagonals = a->connectivity == FV_EIGHT;
    FvScope scope = fv_scope(x);
    FvVoxel voxel = fv_distance_voxel(x, in);
    for (int axis = FV_SPATIAL_AXES - 1; axis >= 0; axis--)
        voxel.sides[axis] /= voxel.sides[FV_ALONG_X];
    FvImage distances =
        fv_distances(x, fv_floats(x, fv_mask_shape(in)), fv_luma_image(x, in), voxel);
    FvProgram *p = fv_program(x);
    FvValue distance = fv_sample(p, distances, 0);
    FvImage relief =
        fv_scope_keep(x, scope, masked_relief(p, in, distance, fv_scale(p, distance, -1)));
    FvImage markers = minima_markers(x, relief, a->prominence, diagonals);
    return fv_watershed(x, fv_new(x, fv_labels_shape(in)), relief, markers, diagonals);
}

const FvOpDef fv_op_watershed = {
    .name = "watershed",
    .summary = "Floods the luma from markers, and labels each pixel by the one that gets there "
               "first. Reports the count of markers that it numbered itself",
    FV_PARAMS(Watershed, watershed_params),
    FV_EXAMPLES("gaussian:sigma=2/sobel/watershed:prominence=0.02",
                "watershed:mask=image,prominence=0.1"),
    .recolors = true,
    .alpha = FV_WANTS_EITHER,
    .gives = FV_GIVES_IMAGE,
    .volumes = FV_IN_3D,
    .run = run_watershed,
};

const FvOpDef fv_op_split = {
    .name = "split",
    .summary = "Like label, but parts shapes at their necks, such as cells that touch, by a "
               "watershed of their distance transform. Reports the count",
    FV_PARAMS(Split, split_params),
    FV_EXAMPLES("threshold/fillholes/split", "threshold/split:prominence=2/regions"),
    .recolors = true,
    .alpha = FV_WANTS_EITHER,
    .gives = FV_GIVES_IMAGE,
    .volumes = FV_IN_3D,
    .run = run_split,
};

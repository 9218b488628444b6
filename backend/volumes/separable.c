/* Separable filters on volumes, from the primitives for planes. Along z, each plane is one long
 * row.
 */
#include "backend/volumes/volumes.h"

typedef struct Filter Filter;

struct Filter {
    /* Filters the rows and columns of 2-D views along these axes of the volume. */
    void (*apply)(FvExec *x, const Filter *filter, FvImage dst, FvImage src, int row_axis,
                  int column_axis);
    FvType between;
    FvBorder border;
    bool greatest;

    /* For each axis, and last for none. */
    FvTaps taps[FV_SPATIAL_AXES + 1];
    int radii[FV_SPATIAL_AXES + 1];
    FvSampling samplings[FV_SPATIAL_AXES + 1];
};

enum { NO_AXIS = FV_SPATIAL_AXES };
/* A call may take as much scratch as it writes, so a large volume goes in several. */
enum { PLANES_A_CALL = 64, SAMPLES_A_CALL = 1 << 25 };

static bool has_gapless_planes(FvImage volume)
{
    return volume.y_stride == volume.width * volume.x_stride &&
           (int64_t)volume.width * volume.height <= FV_MAX_SIDE;
}

/* A GPU takes many planes in one launch, as so many channels. */
static void within_planes(FvExec *x, const Filter *filter, FvImage dst, FvImage src)
{
    bool one_by_one = x->device->backend->uses_host_memory;
    for (int z = 0; one_by_one && z < dst.depth && !fv_failed(x->error); z++)
        filter->apply(x, filter, fv_plane(dst, z), fv_plane(src, z), FV_ALONG_X, FV_ALONG_Y);
    for (int z = 0; !one_by_one && z < dst.depth && !fv_failed(x->error); z += PLANES_A_CALL) {
        int count = FV_MIN(PLANES_A_CALL, dst.depth - z);
        for (int c = 0; c < dst.channels; c++)
            filter->apply(x, filter, fv_planes_as_channels(fv_channel(fv_planes(dst, z, count), c)),
                          fv_planes_as_channels(fv_channel(fv_planes(src, z, count), c)),
                          FV_ALONG_X, FV_ALONG_Y);
    }
}

static void across_planes(FvExec *x, const Filter *filter, FvImage dst, FvImage src)
{
    if (has_gapless_planes(dst) && has_gapless_planes(src)) {
        dst = fv_planes_as_rows(dst);
        src = fv_planes_as_rows(src);
        int step = FV_ROUND_UP(SAMPLES_A_CALL / FV_MAX(dst.height, src.height) + 1, 1024);
        for (int left = 0; left < dst.width; left += step) {
            int width = FV_MIN(step, dst.width - left);
            filter->apply(x, filter, fv_window(dst, left, 0, width, dst.height),
                          fv_window(src, left, 0, width, src.height), NO_AXIS, FV_ALONG_Z);
        }
        return;
    }
    for (int y = 0; y < dst.height && !fv_failed(x->error); y++)
        filter->apply(x, filter, fv_plane(fv_swapped_yz(dst), y), fv_plane(fv_swapped_yz(src), y),
                      NO_AXIS, FV_ALONG_Z);
}

static FvImage run_filter(FvExec *x, const Filter *filter, FvImage dst, FvImage src, bool uses_z)
{
    if (!uses_z) {
        within_planes(x, filter, dst, src);
        return dst;
    }
    FvScope scope = fv_scope(x);
    FvImage between = fv_workspace(x, fv_retyped(fv_deepened(dst, src.depth), filter->between));
    within_planes(x, filter, between, src);
    if (!fv_failed(x->error))
        across_planes(x, filter, dst, between);
    fv_scope_end(x, scope);
    return dst;
}

static void apply_taps(FvExec *x, const Filter *f, FvImage dst, FvImage src, int row, int column)
{
    fv_separable(x, dst, src, f->taps[row], f->taps[column], f->border);
}

FvImage fv_separable_3d(FvExec *x, FvImage dst, FvImage src, const FvTaps taps[FV_SPATIAL_AXES],
                        FvBorder border)
{
    static const float one = 1;
    Filter filter = {apply_taps, FV_F32, border, .taps = {taps[0], taps[1], taps[2], {&one, 1, 0}}};
    return run_filter(x, &filter, dst, src, taps[2].count > 1 || taps[2].weights[0] != 1);
}

static void apply_box(FvExec *x, const Filter *f, FvImage dst, FvImage src, int row, int column)
{
    fv_box(x, dst, src, f->radii[row], f->radii[column], f->border);
}

FvImage fv_box_3d(FvExec *x, FvImage dst, FvImage src, FvTriple radius, FvBorder border)
{
    Filter filter = {apply_box, FV_F32, border, .radii = {radius.x, radius.y, radius.z}};
    return run_filter(x, &filter, dst, src, radius.z > 0);
}

static void apply_extreme(FvExec *x, const Filter *f, FvImage dst, FvImage src, int row, int column)
{
    int count = (2 * f->radii[row] + 1) * (2 * f->radii[column] + 1);
    fv_rank(x, dst, src, f->radii[row], f->radii[column], f->greatest ? count - 1 : 0, f->border);
}

FvImage fv_extreme_3d(FvExec *x, FvImage dst, FvImage src, FvTriple radius, bool greatest,
                      FvBorder border)
{
    Filter filter = {apply_extreme, src.type == FV_I32 ? FV_F32 : src.type, border, greatest,
                     .radii = {radius.x, radius.y, radius.z}};
    return run_filter(x, &filter, dst, src, radius.z > 0);
}

static void apply_sampling(FvExec *x, const Filter *f, FvImage dst, FvImage src, int row,
                           int column)
{
    fv_resample(x, dst, src, f->samplings[row], f->samplings[column]);
}

FvImage fv_resample_3d(FvExec *x, FvImage dst, FvImage src,
                       const FvSampling samplings[FV_SPATIAL_AXES])
{
    Filter filter = {
        apply_sampling, dst.type == FV_I32 ? FV_I32 : FV_F32,
        .samplings = {samplings[0], samplings[1], samplings[2], {0, 1, FV_FILTER_POINT}}};
    return run_filter(x, &filter, dst, src, dst.depth != src.depth);
}

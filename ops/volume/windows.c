#include "ops/volume/windows.h"

enum { MOST_DIRECT_TAPS = 250 }; /* beyond, three transforms cost less */

/* Floats for one channel of src, with room for a window of this size around each sample. */
static FvImage padded_workspace(FvExec *x, FvImage src, FvTriple window)
{
    FvTriple size = {src.width + window.x - 1, src.height + window.y - 1, src.depth + window.z - 1};
    return fv_workspace(x, fv_sized(fv_shape(1, 1, 1, FV_F32), size));
}

static FvTriple window_of(FvTriple radius)
{
    return (FvTriple){2 * radius.x + 1, 2 * radius.y + 1, 2 * radius.z + 1};
}

static int32_t offset_in(FvImage padded, FvTriple at)
{
    return (int32_t)(at.x + at.y * padded.y_stride + at.z * padded.z_stride);
}

static const FvStencilTap *upload_taps(FvExec *x, const FvStencilTap *taps, int count)
{
    FvImage words = fv_shape(FV_MAX(count, 1), 1, 2, FV_I32);
    return fv_upload(x, fv_interleaved(words, (void *)taps)).data;
}

static FvTriple position_of(int index, FvTriple size)
{
    return (FvTriple){index % size.x, index / size.x % size.y, index / size.x / size.y};
}

static bool fits_a_transform(FvImage padded)
{
    return padded.width <= 2 * FV_LONGEST_LINE &&
           FV_MAX(padded.height, padded.depth) <= FV_LONGEST_LINE;
}

FvImage fv_convolve_3d(FvExec *x, FvImage dst, FvImage src, const double *weights, FvTriple size,
                       double gain, FvBorder border)
{
    FvScope scope = fv_scope(x);
    int count = size.x * size.y * size.z;
    FvImage padded = padded_workspace(x, src, size), transfer = {0}, work = {0};
    FvStencilTap *taps = fv_host_scratch(x, count * sizeof *taps);
    if (fv_failed(x->error))
        return dst;
    for (int i = 0; weights && i < count; i++)
        taps[i] = (FvStencilTap){offset_in(padded, position_of(i, size)),
                                 (float)(weights[count - 1 - i] * gain)};
    FvStencil stencil = {upload_taps(x, taps, count), count, .reducer = FV_REDUCE_SUM};
    if (count > MOST_DIRECT_TAPS && fits_a_transform(padded)) {
        FvImage pairs =
            fv_interleaved(fv_sized(fv_shape(1, 1, 2, FV_F32), size), (void *)stencil.taps);
        FvImage kernel = fv_channel(pairs, 1);
        transfer = fv_workspace(x, fv_spectrum_shape(fv_size_of(padded)));
        work = fv_workspace(x, transfer);
        fv_transform_3d(x, transfer, fv_copy(x, fv_workspace(x, kernel), kernel));
    }

    FvTriple margin = {(size.x - 1) / 2, (size.y - 1) / 2, (size.z - 1) / 2};
    FvImage inner = fv_sized(padded, fv_size_of(dst));
    for (int c = 0; c < dst.channels; c++) {
        fv_pad_3d(x, padded, fv_channel(src, c), margin, border);
        if (!transfer.channels) {
            fv_stencil(x, fv_channel(dst, c), padded, stencil);
            continue;
        }
        fv_filter_3d(x, inner, padded, work, transfer, true);
        fv_pad_3d(x, fv_channel(dst, c), inner, (FvTriple){0}, border);
    }
    fv_scope_end(x, scope);
    return dst;
}

static bool check_radius(FvExec *x, FvTriple radius, int most)
{
    const char *name = radius.x > most ? "radius" : "radius_z";
    return FV_MAX(radius.x, radius.z) <= most ||
           fv_fail_parameter(x->error, FV_UNUSABLE, name, "In a volume, this %s can be at most %d.",
                             name, most);
}

FvImage fv_percentile_3d(FvExec *x, FvImage dst, FvImage src, FvTriple radius, double percent,
                         FvBorder border)
{
    if (!check_radius(x, radius, FV_MAX_WINDOW_RADIUS))
        return dst;
    FvScope scope = fv_scope(x);
    FvTriple window = window_of(radius);
    int count = window.x * window.y * window.z,
        rank = FV_MIN((int)(count * percent / 100), count - 1);
    FvImage padded = padded_workspace(x, src, window);
    for (int c = 0; c < dst.channels; c++)
        fv_select_rank(x, fv_channel(dst, c),
                       fv_pad_3d(x, padded, fv_channel(src, c), radius, border), window, rank);
    fv_scope_end(x, scope);
    return dst;
}

/* How far the ellipsoid reaches along x at this offset from its center, or -1 if not at all. */
static int reach_at(FvTriple radius, int dy, int dz)
{
    int64_t across = FV_MAX(radius.x, 1), deep = FV_MAX(radius.z, 1);
    int64_t room = (across * across - (int64_t)dy * dy) * deep * deep - across * across * dz * dz;
    return room < 0 ? -1 : FV_MIN((int)(sqrt((double)room) / (double)deep + 1e-9), radius.x);
}

/* A ball is a bundle of rows, and a row that reaches r is a point widened r times. So the rows join
 * from the longest to the shortest, and what has been gathered is widened by one before each
 * length: a pass for each length, and only one tap for each row. */
FvImage fv_ball_extreme(FvExec *x, FvImage dst, FvImage src, FvTriple radius, bool greatest,
                        FvBorder border)
{
    if (!check_radius(x, radius, FV_MAX_BALL_RADIUS))
        return dst;
    FvScope scope = fv_scope(x);
    FvTriple window = window_of(radius);
    int rows = window.y * window.z, ends[FV_MAX_BALL_RADIUS + 2] = {0}, count = 0;
    FvImage padded = padded_workspace(x, src, window);
    FvImage gathered = padded_workspace(x, src, (FvTriple){window.x, 1, 1});
    FvImage turns[] = {gathered, radius.x > 1 ? fv_workspace(x, gathered) : gathered};
    FvStencilTap *taps = fv_host_scratch(x, rows * sizeof *taps);
    if (fv_failed(x->error))
        return dst;
    for (int reach = radius.x; reach >= 0; ends[reach--] = count)
        for (int i = 0; i < rows; i++) {
            FvTriple at = {radius.x - reach, i % window.y, i / window.y};
            if (reach_at(radius, at.y - radius.y, at.z - radius.z) == reach)
                taps[count++].offset = offset_in(padded, at);
        }
    const FvStencilTap *uploaded = upload_taps(x, taps, count);

    for (int c = 0; c < dst.channels; c++) {
        fv_pad_3d(x, padded, fv_channel(src, c), radius, border);
        FvImage carried = {0};
        for (int reach = radius.x; reach >= 0; reach--) {
            FvStencil stencil = {uploaded + ends[reach + 1], ends[reach] - ends[reach + 1],
                                 greatest ? FV_REDUCE_MAX : FV_REDUCE_MIN, carried};
            FvImage out = fv_resized(turns[reach % 2], dst.width + 2 * reach, dst.height);
            carried = fv_stencil(x, reach > 0 ? out : fv_channel(dst, c), padded, stencil);
        }
    }
    fv_scope_end(x, scope);
    return dst;
}

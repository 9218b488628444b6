#include "backend/wrappers.h"

#define MOST_VOTES_A_CALL 2e9

FvImage fv_prefix_sum(FvExec *x, FvImage dst, FvImage src)
{
    if (enqueue(x, FV_CALL_prefix_sum, dst, src, samples(dst) * 3 * PASS))
        run(x)->measures.prefix_sum(x->stream, dst, src);
    return dst;
}

FvImage fv_prefix_sum_down(FvExec *x, FvImage dst, FvImage src)
{
    fv_prefix_sum(x, fv_transposed(dst), fv_transposed(src));
    return dst;
}

FvImage fv_compact(FvExec *x, FvImage dst, FvImage count, FvImage mask, FvImage values)
{
    if (enqueue(x, FV_CALL_compact, dst, mask, (samples(mask) + samples(dst)) * 2 * PASS))
        run(x)->measures.compact(x->stream, dst, count, mask, values);
    return dst;
}

FvImage fv_prominence(FvExec *x, FvImage dst, FvImage src)
{
    if (enqueue(x, FV_CALL_prominence, dst, src, samples(dst) * 10 * PASS))
        run(x)->measures.prominence(x->stream, dst, src);
    return dst;
}

/* A volume as one tall image, for what does not care where a sample lies. */
static FvImage all_planes(FvExec *x, FvImage src)
{
    if (!fv_can_stack_planes(src))
        src = fv_copy(x, fv_workspace(x, src), src);
    return fv_failed(x->error) ? src : fv_stacked_planes(src);
}

FvImage fv_moments(FvExec *x, FvImage src)
{
    FvImage table = fv_workspace(x, fv_shape(FV_MOMENTS, src.channels, 1, FV_F64));
    FvScope scope = fv_scope(x);
    src = all_planes(x, src);
    if (enqueue(x, FV_CALL_moments, table, src, samples(src) * PASS))
        run(x)->measures.moments(x->stream, table, src);
    fv_scope_end(x, scope);
    return table;
}

FvImage fv_min_max_loc(FvExec *x, FvImage src)
{
    FvImage table = fv_workspace(x, fv_shape(FV_EXTREME_COLUMNS, FV_EXTREMES, 1, FV_F64));
    if (fv_pixel_count(src) > UINT32_MAX)
        fv_fail(x->error, FV_TOO_LARGE, "The image is too large to search. Send it in pieces.");
    if (enqueue(x, FV_CALL_min_max_loc, table, src, samples(src) * PASS))
        run(x)->measures.min_max_loc(x->stream, table, src);
    return table;
}

FvImage fv_histogram(FvExec *x, FvImage src, int bins, double low, double high)
{
    FvImage table = fv_workspace(x, fv_shape(bins + 2, src.channels, 1, FV_F64));
    FvScope scope = fv_scope(x);
    src = all_planes(x, src);
    if (enqueue(x, FV_CALL_histogram, table, src, samples(src) * PASS))
        run(x)->measures.histogram(x->stream, table, src, low, high);
    fv_scope_end(x, scope);
    return table;
}

FvImage fv_hough(FvExec *x, FvImage dst, FvImage points, FvHoughAngles angles)
{
    int band = (int)FV_CLAMP(MOST_VOTES_A_CALL / (points.width + 1), 1, dst.height);
    for (int top = 0; top < dst.height; top += band) {
        FvImage part = fv_window(dst, 0, top, dst.width, FV_MIN(band, dst.height - top));
        FvHoughAngles turned = {angles.first + top * angles.step, angles.step, angles.origin,
                                angles.shears};
        if (enqueue(x, FV_CALL_hough, part, points,
                    samples(part) * PASS + 20.0 * points.width * part.height))
            run(x)->measures.hough(x->stream, part, points, turned);
    }
    return dst;
}

#include "backend/fold.h"
#include "backend/wrappers.h"

#include <string.h>

static bool goes_transposed(const FvExec *x, FvImage dst)
{
    return x->device->backend->uses_host_memory && fv_is_narrow(dst);
}

/* An offset of at most `length` that reads the same as this one, from any sample of a line. */
static int near_offset(int offset, int length, FvBorder border)
{
    int period = border == FV_BORDER_WRAP      ? length
                 : border == FV_BORDER_REFLECT ? 2 * length
                 : border == FV_BORDER_MIRROR  ? FV_MAX(2 * length - 2, 1)
                                               : 0;
    if (!period)
        return FV_CLAMP(offset, -length, length);
    return (offset % period + period + period / 2) % period - period / 2;
}

/* Taps that reach past both ends of a line, summed into as few as give the same result. Otherwise a
 * wide blur of a thin image would cost the square of its radius for each sample. */
static FvTaps shortened(FvExec *x, FvTaps taps, int length, FvBorder border)
{
    int count = 2 * length + 1;
    if (FV_MIN(taps.origin, taps.count - 1 - taps.origin) <= 2 * length)
        return taps;
    float *weights = fv_host_scratch(x, count * sizeof *weights);
    if (!weights)
        return taps;
    memset(weights, 0, count * sizeof *weights);
    for (int i = 0; taps.weights && i < taps.count; i++)
        weights[length + near_offset(i - taps.origin, length, border)] += taps.weights[i];
    return (FvTaps){weights, count, length};
}

static FvImage separable(FvExec *x, FvImage dst, FvImage src, FvTaps along_x, FvTaps along_y,
                         FvBorder border)
{
    FvFold fold;
    if (along_y.count == 1 && along_y.origin == 0 &&
        fv_fold(x, &fold, dst, src, along_x.count, along_x.origin, border)) {
        separable(x, fold.dst, fold.src, along_x, along_y, FV_BORDER_NEAREST);
        return fv_unfold(x, &fold);
    }
    double work = samples(dst) * (PASS + along_x.count + along_y.count);
    if (enqueue_window(x, FV_CALL_separable, dst, src, along_x.count, along_y.count, work))
        run(x)->filters.separable(x->stream, dst, src, along_x, along_y, border);
    return dst;
}

FvImage fv_separable(FvExec *x, FvImage dst, FvImage src, FvTaps along_x, FvTaps along_y,
                     FvBorder border)
{
    FvScope scope = fv_scope(x);
    if (dst.width <= src.width && dst.height <= src.height && !fv_failed(x->error)) {
        along_x = shortened(x, along_x, src.width, border);
        along_y = shortened(x, along_y, src.height, border);
    }
    if (goes_transposed(x, dst))
        separable(x, fv_transposed(dst), fv_transposed(src), along_y, along_x, border);
    else
        separable(x, dst, src, along_x, along_y, border);
    fv_scope_end(x, scope);
    return dst;
}

FvImage fv_box(FvExec *x, FvImage dst, FvImage src, int radius_x, int radius_y, FvBorder border)
{
    if (goes_transposed(x, dst))
        return fv_transposed(
            fv_box(x, fv_transposed(dst), fv_transposed(src), radius_y, radius_x, border));
    if (src.height == 1 && border != FV_BORDER_ZERO) /* every row beyond it is the same */
        radius_y = 0;
    if (enqueue_window(x, FV_CALL_box, dst, src, 2 * radius_x + 1, 2 * radius_y + 1,
                       samples(dst) * 3 * PASS))
        run(x)->filters.box(x->stream, dst, src, radius_x, radius_y, border);
    return dst;
}

FvImage fv_correlate(FvExec *x, FvImage dst, FvImage src, FvImage kernel, int origin_x,
                     int origin_y, FvBorder border)
{
    FvFold fold;
    if (kernel.height == 1 && origin_y == 0 &&
        fv_fold(x, &fold, dst, src, kernel.width, origin_x, border)) {
        fv_correlate(x, fold.dst, fold.src, kernel, origin_x, 0, FV_BORDER_NEAREST);
        return fv_unfold(x, &fold);
    }
    if (enqueue_window(x, FV_CALL_correlate, dst, src, kernel.width, kernel.height,
                       samples(dst) * (PASS + samples(kernel))))
        run(x)->filters.correlate(x->stream, dst, src, kernel, origin_x, origin_y, border);
    return dst;
}

FvImage fv_rank(FvExec *x, FvImage dst, FvImage src, int radius_x, int radius_y, int rank,
                FvBorder border)
{
    if (goes_transposed(x, dst))
        return fv_transposed(
            fv_rank(x, fv_transposed(dst), fv_transposed(src), radius_y, radius_x, rank, border));
    FvFold fold;
    if (radius_y == 0 && fv_fold(x, &fold, dst, src, 2 * radius_x + 1, radius_x, border)) {
        fv_rank(x, fold.dst, fold.src, radius_x, 0, rank, FV_BORDER_NEAREST);
        return fv_unfold(x, &fold);
    }
    int width = 2 * radius_x + 1, height = 2 * radius_y + 1;
    bool is_extreme = rank == 0 || rank == width * height - 1; /* those go one axis at a time */
    if (enqueue_call(x, (FvCall){FV_CALL_rank, dst, src, width, height, is_extreme},
                     samples(dst) * (PASS + (is_extreme ? 2 * PASS : 10.0 * width * height))))
        run(x)->filters.rank(x->stream, dst, src, radius_x, radius_y, rank, border);
    return dst;
}

FvImage fv_bilateral(FvExec *x, FvImage dst, FvImage src, FvBilateral window)
{
    if (goes_transposed(x, dst)) {
        FvBilateral swapped = {window.radius_y, window.radius_x, window.sigma, window.range,
                               window.border};
        return fv_transposed(fv_bilateral(x, fv_transposed(dst), fv_transposed(src), swapped));
    }
    int width = 2 * window.radius_x + 1, height = 2 * window.radius_y + 1;
    if (enqueue_window(x, FV_CALL_bilateral, dst, src, width, height,
                       samples(dst) * (PASS + 10.0 * width * height)))
        run(x)->filters.bilateral(x->stream, dst, src, window);
    return dst;
}

FvImage fv_nlmeans(FvExec *x, FvImage dst, FvImage src, FvNlmeans window)
{
    if (goes_transposed(x, dst))
        return fv_transposed(fv_nlmeans(x, fv_transposed(dst), fv_transposed(src), window));
    double offsets = (2.0 * window.radius + 1) * (2.0 * window.radius + 1);
    int side = 2 * (window.radius + window.patch) + 1;
    if (enqueue_window(x, FV_CALL_nlmeans, dst, src, side, side,
                       samples(dst) * (PASS + 20 * offsets)))
        run(x)->filters.nlmeans(x->stream, dst, src, window);
    return dst;
}

FvImage fv_ridges(FvExec *x, FvImage dst, FvImage src, float low, float high)
{
    if (enqueue(x, FV_CALL_ridges, dst, src, samples(src) * 3 * PASS))
        run(x)->filters.ridges(x->stream, dst, src, low, high);
    return dst;
}

FvImage fv_biharmonic_step(FvExec *x, FvImage dst, FvImage src, FvImage points,
                           FvBiharmonicStep step)
{
    if (enqueue(x, FV_CALL_biharmonic_step, dst, src, 3 * PASS * points.width * dst.channels))
        run(x)->filters.biharmonic_step(x->stream, dst, src, points, step);
    return dst;
}

#include "backend/fold.h"
#include "backend/wrappers.h"

FvImage fv_separable(FvExec *x, FvImage dst, FvImage src, FvTaps along_x, FvTaps along_y,
                     FvBorder border)
{
    FvFold fold;
    if (along_y.count == 1 && along_y.origin == 0 &&
        fv_fold(x, &fold, dst, src, along_x.count, along_x.origin, border)) {
        fv_separable(x, fold.dst, fold.src, along_x, along_y, FV_BORDER_NEAREST);
        return fv_unfold(x, &fold);
    }
    double work = samples(dst) * (PASS + along_x.count + along_y.count);
    if (enqueue_window(x, FV_CALL_separable, dst, src, along_x.count, along_y.count, work))
        run(x)->filters.separable(x->stream, dst, src, along_x, along_y, border);
    return dst;
}

FvImage fv_box(FvExec *x, FvImage dst, FvImage src, int radius_x, int radius_y, FvBorder border)
{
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
    int width = 2 * window.radius_x + 1, height = 2 * window.radius_y + 1;
    if (enqueue_window(x, FV_CALL_bilateral, dst, src, width, height,
                       samples(dst) * (PASS + 10.0 * width * height)))
        run(x)->filters.bilateral(x->stream, dst, src, window);
    return dst;
}

FvImage fv_nlmeans(FvExec *x, FvImage dst, FvImage src, FvNlmeans window)
{
    double offsets = (2.0 * window.radius + 1) * (2.0 * window.radius + 1);
    int side = 2 * (window.radius + window.patch) + 1;
    if (enqueue_window(x, FV_CALL_nlmeans, dst, src, side, side,
                       samples(dst) * (PASS + 20 * offsets)))
        run(x)->filters.nlmeans(x->stream, dst, src, window);
    return dst;
}

FvImage fv_biharmonic_step(FvExec *x, FvImage dst, FvImage src, FvImage points,
                           FvBiharmonicStep step)
{
    if (enqueue(x, FV_CALL_biharmonic_step, dst, src, 3 * PASS * points.width * dst.channels))
        run(x)->filters.biharmonic_step(x->stream, dst, src, points, step);
    return dst;
}

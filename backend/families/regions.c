#include "backend/wrappers.h"

static void check_label_count(FvExec *x, FvImage dst)
{
    if (samples(dst) >= 2e9)
        fv_fail(x->error, FV_TOO_LARGE, "Labels need an image of under 2 billion pixels.");
}

FvImage fv_label(FvExec *x, FvImage dst, FvImage count, FvImage src, bool diagonals)
{
    check_label_count(x, dst);
    if (enqueue(x, FV_CALL_label, dst, src, samples(dst) * 10 * PASS))
        run(x)->regions.label(x->stream, dst, count, src, diagonals);
    return dst;
}

FvImage fv_marked_components(FvExec *x, FvImage dst, FvImage mask, FvImage marks, bool diagonals)
{
    if (samples(dst) >= 2e9)
        fv_fail(x->error, FV_TOO_LARGE, "This step needs an image of under 2 billion pixels.");
    if (enqueue(x, FV_CALL_marked_components, dst, mask, samples(dst) * 5 * PASS))
        run(x)->regions.marked_components(x->stream, dst, mask, marks, diagonals);
    return dst;
}

FvImage fv_enforce_connectivity(FvExec *x, FvImage dst, FvImage count, FvImage labels,
                                int least_area)
{
    check_label_count(x, dst);
    if (enqueue(x, FV_CALL_enforce_connectivity, dst, labels, samples(dst) * 15 * PASS))
        run(x)->regions.enforce_connectivity(x->stream, dst, count, labels, least_area);
    return dst;
}

FvImage fv_slic_assign(FvExec *x, FvImage dst, FvImage features, FvImage centers, FvSlicGrid cells)
{
    if (enqueue(x, FV_CALL_slic_assign, dst, features, samples(dst) * 8 * PASS))
        run(x)->regions.slic_assign(x->stream, dst, features, centers, cells);
    return dst;
}

FvImage fv_region_stats(FvExec *x, FvImage dst, FvImage labels, FvImage values, double unit)
{
    if (values.channels)
        values = fv_broadcast(values, labels);
    if (enqueue(x, FV_CALL_region_stats, dst, labels,
                (3 * samples(labels) + 2 * samples(dst)) * PASS))
        run(x)->regions.region_stats(x->stream, dst, labels, values, unit);
    return dst;
}

FvImage fv_watershed(FvExec *x, FvImage dst, FvImage ground, FvImage markers, bool diagonals)
{
    markers = fv_broadcast(markers, dst);
    if (enqueue_flood(x, FV_CALL_watershed, dst))
        run(x)->regions.watershed(x->stream, dst, ground, markers, diagonals);
    return dst;
}

FvImage fv_trace_contours(FvExec *x, FvImage polygons, FvImage points, const FvContours *job)
{
    FvImage counts = fv_workspace(x, fv_shape(FV_CONTOUR_COUNTS, 1, 1, FV_F64));
    if (enqueue(x, FV_CALL_trace_contours, points, job->labels,
                (4 * samples(job->labels) + 20 * samples(points)) * PASS))
        run(x)->regions.trace_contours(x->stream, polygons, points, counts, job);
    return counts;
}

/* The wrappers of the primitives that work on shapes. The work of those that run to a fixed point
 * is that of an ordinary picture; they watch the deadline themselves. */
#include "backend/wrappers.h"

#define MOST_VOTES_A_CALL 2e9

FvImage fv_disk_morphology(FvExec *x, FvImage dst, FvImage src, int radius, bool greatest,
                           FvBorder border)
{
    if (fv_enqueue(x, samples(dst) * (2 * PASS + 16.0 * radius), 0))
        run(x)->disk_morphology(x->stream, dst, src, radius, greatest, border);
    return dst;
}

/* Both back ends keep a key and a level for each pixel. The CPU adds a heap, and the GPU lists. */
static bool enqueue_flood(FvExec *x, FvImage shape)
{
    size_t pixels = fv_pixel_count(shape);
    if (pixels > FV_MAX_FLOOD_PIXELS)
        fv_fail(x->error, FV_TOO_LARGE, "This step needs a picture of under a billion pixels.");
    size_t each = x->device->backend->uses_host_memory ? 36 : 13;
    return fv_enqueue(x, (double)pixels * 100 * PASS, pixels * each + 2 * FV_KIB);
}

FvImage fv_reconstruct(FvExec *x, FvImage dst, FvImage seed, FvImage bound, bool dilates,
                       bool diagonals)
{
    seed = fv_broadcast(seed, dst);
    bound = fv_broadcast(bound, dst);
    for (int c = 0; c < dst.channels; c++)
        if (enqueue_flood(x, dst))
            run(x)->reconstruct(x->stream, fv_channel(dst, c), fv_channel(seed, c),
                                fv_channel(bound, c), dilates, diagonals);
    return dst;
}

FvImage fv_watershed(FvExec *x, FvImage dst, FvImage ground, FvImage markers, bool diagonals)
{
    if (enqueue_flood(x, dst))
        run(x)->watershed(x->stream, dst, ground, markers, diagonals);
    return dst;
}

FvImage fv_thin(FvExec *x, FvImage dst, FvImage src, int rounds)
{
    size_t words = (size_t)FV_DIV_UP(src.width, 32) * src.height;
    if (fv_enqueue(x, samples(dst) * 20 * PASS, 2 * words * sizeof(uint32_t) + FV_KIB))
        run(x)->thin(x->stream, dst, src, rounds);
    return dst;
}

FvImage fv_trace_contours(FvExec *x, FvImage polygons, FvImage points, const FvContours *job)
{
    FvImage counts = fv_workspace(x, fv_shape(FV_CONTOUR_COUNTS, 1, 1, FV_F64));
    size_t scratch = fv_pixel_count(job->labels) + 64 * (size_t)points.width + 4 * FV_KIB;
    if (fv_enqueue(x, (4 * samples(job->labels) + 20 * samples(points)) * PASS, scratch))
        run(x)->trace_contours(x->stream, polygons, points, counts, job);
    return counts;
}

FvImage fv_hough(FvExec *x, FvImage dst, FvImage places, FvHoughAngles fan)
{
    int band = (int)FV_CLAMP(MOST_VOTES_A_CALL / (places.width + 1), 1, dst.height);
    for (int top = 0; top < dst.height; top += band) {
        FvImage part = fv_window(dst, 0, top, dst.width, FV_MIN(band, dst.height - top));
        FvHoughAngles turned = {fan.first + top * fan.step, fan.step, fan.origin, fan.shears};
        if (fv_enqueue(x, samples(part) * PASS + 20.0 * places.width * part.height, 0))
            run(x)->hough(x->stream, part, places, turned);
    }
    return dst;
}

FvImage fv_biharmonic_step(FvExec *x, FvImage dst, FvImage src, FvImage places,
                           FvBiharmonicStep step)
{
    if (fv_enqueue(x, 3 * PASS * places.width * dst.channels, 0))
        run(x)->biharmonic_step(x->stream, dst, src, places, step);
    return dst;
}

#include "backend/wrappers.h"

FvImage fv_distance(FvExec *x, FvImage dst, FvImage src)
{
    /* Both back ends search whole rows, so very long ones are taken as columns. */
    bool turn = src.width > FV_MAX(src.height, 1 << 16);
    FvImage from = turn ? fv_transposed(src) : src;
    if (enqueue(x, FV_CALL_distance, dst, from, samples(dst) * 15 * PASS))
        run(x)->morphology.distance(x->stream, turn ? fv_transposed(dst) : dst, from);
    return dst;
}

FvImage fv_lower_envelope(FvExec *x, FvImage image, double step)
{
    if (enqueue(x, FV_CALL_lower_envelope, image, image, samples(image) * 10 * PASS))
        run(x)->morphology.lower_envelope(x->stream, image, step);
    return image;
}

FvImage fv_disk_morphology(FvExec *x, FvImage dst, FvImage src, int radius, bool greatest,
                           FvBorder border)
{
    if (enqueue(x, FV_CALL_disk_morphology, dst, src, samples(dst) * (2 * PASS + 16.0 * radius)))
        run(x)->morphology.disk_morphology(x->stream, dst, src, radius, greatest, border);
    return dst;
}

FvImage fv_reconstruct(FvExec *x, FvImage dst, FvImage seed, FvImage bound, bool dilates,
                       bool diagonals)
{
    seed = fv_broadcast(seed, dst);
    bound = fv_broadcast(bound, dst);
    for (int c = 0; c < dst.channels; c++)
        if (enqueue_flood(x, FV_CALL_reconstruct, dst))
            run(x)->morphology.reconstruct(x->stream, fv_channel(dst, c), fv_channel(seed, c),
                                           fv_channel(bound, c), dilates, diagonals);
    return dst;
}

FvImage fv_thin(FvExec *x, FvImage dst, FvImage src, int rounds)
{
    if (enqueue(x, FV_CALL_thin, dst, src, samples(dst) * 20 * PASS))
        run(x)->morphology.thin(x->stream, dst, src, rounds);
    return dst;
}

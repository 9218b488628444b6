/* Which samples the `warp` primitive reads, and their weights. Both back ends compile these. */
#pragma once

#include "backend/backend.h"

enum { FV_WARP_TAPS = 4 };

/* Along one axis. An index of -1 stands for the fill. */
typedef struct {
    int index[FV_WARP_TAPS];
    float weight[FV_WARP_TAPS];
} FvReach;

typedef struct {
    FvReach x, y;
} FvStencil;

/* Four taps are the Catmull-Rom spline. */
FV_FORMULA FvReach fv_reach(double at, int length, int taps, FvBorder border)
{
    bool is_near = fabs(at) < FV_MAX_SIDE;
    double whole = is_near ? floor(taps == 1 ? at + 0.5 : at) : 0;
    float t = is_near ? (float)(at - whole) : 0, u = 1 - t;
    FvReach reach = {{0}, {taps == 1 ? 1 : u, t}};
    if (taps == FV_WARP_TAPS) {
        reach.weight[0] = -0.5f * t * u * u;
        reach.weight[1] = (1.5f * t - 2.5f) * t * t + 1;
        reach.weight[2] = (1.5f * u - 2.5f) * u * u + 1;
        reach.weight[3] = -0.5f * u * t * t;
    }
    int first = (int)whole - (taps - 1) / 2;
    for (int k = 0; k < taps; k++)
        reach.index[k] = is_near ? fv_border_index(first + k, length, border) : -1;
    return reach;
}

FV_FORMULA FvStencil fv_stencil(const FvWarp *warp, const FvImage *src, double x, double y,
                                int taps)
{
    const double *m = warp->matrix;
    double scale = 1 / (m[6] * x + m[7] * y + m[8]);
    FvStencil stencil = {
        fv_reach((m[0] * x + m[1] * y + m[2]) * scale, src->width, taps, warp->border),
        fv_reach((m[3] * x + m[4] * y + m[5]) * scale, src->height, taps, warp->border),
    };
    return stencil;
}

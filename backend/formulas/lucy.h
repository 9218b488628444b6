/* A round of Richardson-Lucy deconvolution, for each sample. Both back ends compile these. */
#pragma once

#include "core/base.h"

/* How far the blurred estimate falls short of what was seen, as a share of itself. The bound keeps
 * the FFT's rounding in black areas from being amplified. */
FV_FORMULA float fv_lucy_shortfall(float seen, float reblurred)
{
    float least = seen * 1e-3f + 1e-30f;
    float divisor = reblurred > least ? reblurred : least;
#ifdef __CUDA_ARCH__
    return __fdividef(seen, divisor) - 1;
#else
    return seen / divisor - 1;
#endif
}

FV_FORMULA float fv_lucy_corrected(float estimate, float change)
{
    float next = estimate * change + estimate;
    return next > 0 ? next : 0;
}

/* A sample that reached 0 would stay there, so momentum at most halves it. */
FV_FORMULA float fv_lucy_carried(float estimate, float previous, float momentum)
{
    float ahead = (estimate - previous) * momentum + estimate;
    return ahead > 0.5f * estimate ? ahead : 0.5f * estimate;
}

/* How much of a restoration is taken. Softness may be the subject's own, as a cloud's is, and
 * nothing tells that for sure. So a result that is in doubt may differ from its image only a
 * little, and a wrong verdict costs little. */
#pragma once

#include "backend/primitives.h"

typedef struct {
    FvImage shares; /* on the host: the restoration's in each cell of a grid */
    double freedom; /* bounds the change: 1 keeps it within 36 dB, and INFINITY not at all */
} FvBlend;

/* Of `restored` all over. Lives until the scope ends. */
FvBlend fv_even_blend(FvExec *x, double share, double freedom);

/* The shares fade smoothly from cell to cell. Returns dst. */
FvImage fv_blend_restored(FvExec *x, FvImage dst, FvImage image, FvImage restored, FvBlend blend);

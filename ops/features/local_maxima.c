#include "ops/features/local_maxima.h"

#include "backend/formulas/flood.h"
#include "ops/common/components.h"
#include "ops/common/images.h"
#include "ops/common/nonzero.h"
#include "ops/morphology/extreme.h"

#include <stdlib.h>
#include <string.h>

/* Of equal neighbors only the first counts, so that a plateau does not fill the list. */
static FvImage candidates(FvExec *x, FvImage field, FvMaximaRules rules)
{
    FvImage greatest = fv_moment(fv_moments(x, field), FV_MOMENT_MAX);
    FvImage around =
        fv_dilate_rectangle(x, fv_floats(x, field), field, rules.radius_x, rules.radius_y);
    FvProgram *p = fv_program(x);
    FvValue own = fv_sample(p, field, 0);
    FvValue threshold =
        fv_max(p, fv_const(p, rules.floor), fv_scale(p, fv_sample(p, greatest, 0), rules.share));
    for (int k = 0; k < 8; k++) {
        int dx = fv_neighbor_x(k), dy = fv_neighbor_y(k);
        if (3 * dy + dx < 0)
            threshold = fv_max(p, threshold, fv_neighbor(p, field, 0, dx, dy, FV_BORDER_ZERO));
    }
    FvValue has_higher = fv_greater(p, fv_sample(p, around, 0), own);
    return fv_mask_where(p, field,
                         fv_select(p, has_higher, fv_const(p, 0), fv_greater(p, own, threshold)));
}

static bool precedes(FvPeak a, FvPeak b)
{
    return a.value != b.value ? a.value > b.value : a.y != b.y ? a.y < b.y : a.x < b.x;
}

static void sift_down(FvPeak *heap, int count, int at)
{
    FvPeak moved = heap[at];
    for (int child = 2 * at + 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && precedes(heap[child + 1], heap[child]);
        if (!precedes(heap[child], moved))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

/* Only equals can be too near each other, and those come in raster order. So of each band of
 * radius_x + 1 columns, only the last that was kept can be near. `band` is the peak's own. */
static bool is_suppressed(FvPeak peak, const FvPeak *band, FvMaximaRules rules)
{
    for (const FvPeak *last = band - 1; last <= band + 1; last++)
        if (last->value == peak.value && peak.y - last->y <= rules.radius_y &&
            abs(peak.x - last->x) <= rules.radius_x)
            return true;
    return false;
}

FvMaxima fv_local_maxima(FvExec *x, FvImage field, FvMaximaRules rules)
{
    int top = rules.margin_y, height = field.height - 2 * top;
    FvImage list =
        fv_nonzero(x, fv_window(candidates(x, field, rules), 0, top, field.width, height),
                   fv_window(field, 0, top, field.width, height),
                   (size_t)FV_DIV_UP(field.width, 2) * FV_DIV_UP(height, 2));
    int left = list.width, most = FV_MIN(left, rules.limit), count = 0;
    if (left == 0)
        return (FvMaxima){0};
    const double *xs = fv_read(x, list);
    int band_count = field.width / (rules.radius_x + 1) + 3; /* with an empty one at each end */
    FvPeak *heap = fv_host_scratch(x, ((size_t)left + most + band_count) * sizeof *heap);
    if (!xs || !heap)
        return (FvMaxima){NULL, most, false};

    FvPeak *kept = heap + left, *bands = memset(kept + most, 0, band_count * sizeof *bands);
    const double *ys = xs + left, *values = ys + left;
    for (int i = left - 1; i >= 0; i--) {
        heap[i] = (FvPeak){(int)xs[i], (int)ys[i], values[i]};
        sift_down(heap, left, i);
    }
    while (left > 0 && (left % 1024 || fv_checkpoint(x, 0.9))) {
        FvPeak *band = bands + 1 + heap[0].x / (rules.radius_x + 1);
        if (!is_suppressed(heap[0], band, rules)) {
            if (count == most)
                return (FvMaxima){kept, count, true};
            kept[count++] = *band = heap[0];
        }
        heap[0] = heap[--left];
        sift_down(heap, left, 0);
    }
    return (FvMaxima){kept, count, false};
}

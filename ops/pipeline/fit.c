#include "ops/pipeline/fit.h"

#include "ops/common/range.h"

/* A quantity that spans fewer levels than this at its own scale is stretched. */
enum { FEWEST_LEVELS = 4 };
/* Counts are kept only where rounding them costs little, which rules out ratios and logarithms. */
enum { FEWEST_COUNTS = 64 };

/* With page=all, the first round over the pages gathers their range, and the second uses it. */
static FvRange range_to_hold(FvFlow *flow, FvSharedRange *shared)
{
    if (shared && shared->is_final)
        return (FvRange){.low = shared->low, .high = shared->high};
    fv_flow_settle(flow);
    FvRange range = fv_visible_range(flow->x, flow->image);
    FvDescription *description = &flow->x->description;
    if (description->meaning == FV_UNDETERMINED)
        description->meaning =
            fv_is_image_range(flow->x, range, fv_white(description)) ? FV_INTENSITY : FV_QUANTITY;
    if (shared && fv_is_live(flow->x)) {
        shared->low = fmin(shared->low, range.low);
        shared->high = fmax(shared->high, range.high);
        shared->has_quantity |= description->meaning == FV_QUANTITY;
    }
    return range;
}

/* False where the range is unknown, since stretching is the costlier way. */
static bool lies_within(FvRange range, double top, double levels)
{
    double step = top / levels;
    bool is_resolved =
        range.high >= (top > 1 ? FEWEST_COUNTS : FEWEST_LEVELS) * step || range.high == 0;
    return range.low >= -step / 2 && range.high <= top + step / 2 && is_resolved &&
           (range.high > 0 || range.low == 0);
}

void fv_flow_fit(FvFlow *flow, FvDelivery delivery)
{
    FvExec *x = flow->x;
    const FvDescription *description = &x->description;
    FvSharedRange *shared = delivery.shared_range;
    double levels = delivery.type == FV_U8 ? UINT8_MAX : UINT16_MAX;
    /* Counts are stored as they are, where the file has enough levels. */
    double low = 0, high = description->holds_counts ? fmax(description->full_scale, levels) : 1;
    FvRange range = {0};
    if (shared || description->meaning != FV_INTENSITY)
        range = range_to_hold(flow, shared);
    bool is_quantity =
        shared && shared->is_final ? shared->has_quantity : description->meaning == FV_QUANTITY;
    if (is_quantity && !lies_within(range, high, levels)) {
        low = isnan(range.low) ? 0 : range.low;
        high = range.high > low ? range.high : low + fmax(levels, fabs(low));
    }
    if (is_quantity || (description->holds_counts && high != levels))
        x->scaling = (FvScaling){(high - low) / levels, low};
    if (is_quantity || high != 1) {
        fv_flow_defer(flow);
        flow->pixel = fv_stretch(flow->program, flow->pixel, low, high);
    }
    x->description.holds_counts = false;
}

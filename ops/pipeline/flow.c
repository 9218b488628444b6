#include "ops/pipeline/flow.h"

#include "ops/common/pixel.h"

FvImage *fv_flow_shape(FvFlow *flow)
{
    return flow->program ? &flow->pixel.shape : &flow->image;
}

void fv_flow_defer(FvFlow *flow)
{
    if (flow->program && fv_program_is_long(flow->program))
        fv_flow_settle(flow);
    if (flow->program)
        return;
    flow->scope = fv_scope(flow->x);
    flow->program = fv_program(flow->x);
    flow->pixel = fv_load(flow->program, flow->image);
}

/* Whether the pending work leaves every sample as it is stored. */
static bool is_idle(FvFlow *flow)
{
    FvPixel stored = fv_load(flow->program, flow->image);
    bool same = flow->pixel.shape.channels == stored.shape.channels;
    for (int c = 0; c < stored.shape.channels; c++)
        same &= flow->pixel.at[c].node == stored.at[c].node;
    return same;
}

/* The stored image, with the kind and alpha that the pending work has given it. */
static FvImage relabeled(const FvFlow *flow)
{
    FvImage image = flow->image;
    image.kind = flow->pixel.shape.kind;
    image.alpha = flow->pixel.shape.alpha;
    return image;
}

FvPixel fv_flow_pixel(FvFlow *flow)
{
    fv_flow_defer(flow);
    FvPixel pixel = flow->pixel;
    FvImage pending = fv_planar(fv_retyped(pixel.shape, FV_F32), NULL);
    pixel.shape = is_idle(flow) ? relabeled(flow) : pending;
    return pixel;
}

void fv_flow_settle(FvFlow *flow)
{
    if (!flow->program)
        return;
    if (is_idle(flow)) {
        fv_flow_advance(flow, flow->scope, relabeled(flow));
        return;
    }
    FvImage floats = fv_floats(flow->x, flow->pixel.shape);
    fv_flow_advance(flow, flow->scope, fv_map(flow->program, floats, flow->pixel));
}

void fv_flow_advance(FvFlow *flow, FvScope scope, FvImage image)
{
    fv_scope_keep(flow->x, scope, image);
    fv_release(flow->x, flow->image, image);
    flow->image = image;
    flow->program = NULL;
}

void fv_flow_set_alpha(FvFlow *flow, FvAlphaNeed need)
{
    FvImage shape = *fv_flow_shape(flow);
    FvAlpha alpha = shape.type == FV_C64 ? FV_NO_ALPHA : shape.alpha; /* a spectrum is no opacity */
    if (need == FV_WANTS_PREMULTIPLIED && alpha == FV_STRAIGHT) {
        fv_flow_defer(flow);
        flow->pixel = fv_premultiply(flow->program, flow->pixel);
    } else if (need == FV_WANTS_STRAIGHT && alpha == FV_PREMULTIPLIED) {
        fv_flow_defer(flow);
        flow->pixel = fv_unpremultiply(flow->program, flow->pixel);
    }
}

void fv_flow_set_scale(FvFlow *flow, FvScaleNeed need)
{
    FvDescription *description = &flow->x->description;
    bool to_counts = need == FV_WANTS_COUNTS && description->wants_counts;
    if (need == FV_WANTS_ANY_SCALE || to_counts == description->holds_counts)
        return;
    FvPixel pixel = fv_flow_pixel(flow);
    flow->pixel = fv_rescale(flow->program, pixel, fv_white(description),
                             to_counts ? description->full_scale : 1);
    description->is_integer = to_counts && pixel.shape.type != FV_F32;
    description->holds_counts = to_counts;
}

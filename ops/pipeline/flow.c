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

void fv_flow_settle(FvFlow *flow)
{
    if (!flow->program)
        return;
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
    FvAlpha alpha = fv_flow_shape(flow)->alpha;
    if (need == FV_WANTS_PREMULTIPLIED && alpha == FV_STRAIGHT) {
        fv_flow_defer(flow);
        flow->pixel = fv_premultiply(flow->program, flow->pixel);
    } else if (need == FV_WANTS_STRAIGHT && alpha == FV_PREMULTIPLIED) {
        fv_flow_defer(flow);
        flow->pixel = fv_unpremultiply(flow->program, flow->pixel);
    }
}

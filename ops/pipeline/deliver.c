/* From the last step's result to what an encoder takes. */
#include "ops/chart/chart.h"
#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/pipeline/draw.h"

static FvImage new_interleaved(FvExec *x, FvImage shape, FvType type)
{
    FvImage planar = fv_new(x, fv_retyped(shape, type));
    return fv_interleaved(planar, planar.data);
}

/* Runs what is pending straight into the encoder's layout. What has that already is not copied. */
static FvImage pack(FvFlow *flow, FvType type)
{
    FvExec *x = flow->x;
    if (flow->program) {
        FvImage packed = new_interleaved(x, flow->pixel.shape, type);
        fv_flow_advance(flow, flow->scope, fv_map(flow->program, packed, flow->pixel));
    } else if (flow->image.type != type || !fv_is_interleaved(flow->image)) {
        FvScope scope = fv_scope(x);
        FvImage packed = new_interleaved(x, flow->image, type);
        fv_flow_advance(flow, scope, fv_copy(x, packed, flow->image));
    }
    return flow->image;
}

static FvImage deliver_samples(FvFlow *flow, FvType type, bool keeps_alpha)
{
    fv_flow_set_alpha(flow, FV_WANTS_STRAIGHT);
    if (!keeps_alpha && fv_flow_shape(flow)->alpha != FV_NO_ALPHA) {
        fv_flow_defer(flow);
        flow->pixel = fv_flatten(flow->program, flow->pixel, 1);
    }
    return pack(flow, type);
}

static FvImage deliver_numbers(FvFlow *flow, FvDelivery delivery)
{
    FvImage shape = *fv_flow_shape(flow);
    if (fv_is_spectrum(shape))
        return pack(flow, FV_C64);
    if (shape.kind == FV_LABELS)
        return pack(flow, FV_I32);
    return deliver_samples(flow, delivery.type, delivery.keeps_alpha);
}

static FvImage deliver_picture(FvFlow *flow, FvDelivery delivery)
{
    FvImage shape = *fv_flow_shape(flow);
    if (shape.channels > 4) {
        fv_fail_parameter(flow->x->error, FV_UNUSABLE, "format",
                          "The result has %d channels, and a picture holds at most 4. Ask for "
                          "format=npy, or end with the step gray.",
                          shape.channels);
        return shape;
    }
    if (shape.kind == FV_LABELS)
        fv_draw_labels(flow);
    else if (fv_is_spectrum(shape))
        fv_draw_spectrum(flow);
    else if (shape.kind == FV_KERNEL)
        fv_draw_kernel(flow);
    if (shape.kind != FV_PICTURE)
        flow->x->description.color = NULL;

    FvImage *drawn = fv_flow_shape(flow);
    drawn->kind = FV_PICTURE;
    /* In a picture file, the last of two or four channels can only be alpha. */
    if (drawn->channels % 2 == 0 && drawn->alpha == FV_NO_ALPHA)
        drawn->alpha = FV_STRAIGHT;
    FvType type = shape.kind == FV_KERNEL ? delivery.kernel_type : delivery.type;
    return deliver_samples(flow, type, delivery.keeps_alpha);
}

static FvImage deliver_chart(FvFlow *flow)
{
    fv_flow_settle(flow);
    FvScope scope = fv_scope(flow->x);
    FvChart chart = {FV_CHART_WIDTH, FV_CHART_HEIGHT, 0};
    fv_flow_advance(flow, scope, fv_chart(flow->x, flow->image, chart));
    flow->x->description = (FvDescription){0};
    return flow->image;
}

FvImage fv_flow_deliver(FvFlow *flow, FvDelivery delivery)
{
    FvImage shape = *fv_flow_shape(flow);
    if (fv_failed(flow->x->error))
        return shape;
    if (delivery.charts && fv_needs_chart(shape))
        return deliver_chart(flow);
    if (delivery.form == FV_DELIVER_PICTURE)
        return deliver_picture(flow, delivery);
    if (delivery.form == FV_DELIVER_NUMBERS || fv_is_signal_or_its_spectrum(shape))
        return deliver_numbers(flow, delivery);
    fv_flow_advance(flow, flow->program ? flow->scope : fv_scope(flow->x), (FvImage){0});
    return fv_planar(shape, NULL);
}

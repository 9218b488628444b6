/* From the last step's result to what an encoder takes. */
#include "core/axes.h"
#include "ops/chart/chart.h"
#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/common/range.h"
#include "ops/pipeline/color.h"
#include "ops/pipeline/digits.h"
#include "ops/pipeline/draw.h"
#include "ops/pipeline/fit.h"
#include "ops/signal/axis.h"

/* Settles the description's axes as those of what is delivered, and gives its layout. */
static FvAxes choose_layout(FvExec *x, FvImage shape, FvStacking stacking, bool is_planar)
{
    FvAxes *axes = &x->description.axes;
    if (fv_is_volume(shape) && !fv_has_axis(*axes, 'z'))
        *axes = (FvAxes){"zyx"};
    if (stacking == FV_HOLDS_ONE_PLANE || (stacking == FV_HOLDS_ANY_ORDER && !fv_is_stack(*axes))) {
        *axes = (FvAxes){""};
        return is_planar ? (FvAxes){"czyx"} : (FvAxes){"zyxc"};
    }
    if (shape.channels > 1)
        *axes = fv_with_axis(*axes, 'c');
    bool is_rgb = shape.type == FV_U8 && fv_color_count(shape) == 3 &&
                  fv_axis_index(*axes, 'c') == fv_axis_count(*axes) - 1;
    if (stacking == FV_HOLDS_PAGES)
        *axes = is_rgb ? (FvAxes){"zyxc"} : (FvAxes){"zcyx"};
    return *axes;
}

static FvImage new_packed(FvExec *x, FvImage shape, FvAxes layout)
{
    return fv_laid_out(shape, layout.letters, fv_new(x, shape).data);
}

/* Runs what is pending straight into the encoder's layout. What has that already is not copied. */
static FvImage pack(FvFlow *flow, FvType type, bool is_planar)
{
    FvExec *x = flow->x;
    FvImage shape = fv_retyped(*fv_flow_shape(flow), type);
    FvAxes layout = choose_layout(x, shape, flow->stacking, is_planar);
    if (flow->program) {
        FvImage packed = new_packed(x, shape, layout);
        fv_flow_advance(flow, flow->scope, fv_map(flow->program, packed, flow->pixel));
    } else if (flow->image.type != type || !fv_is_laid_out(flow->image, layout.letters)) {
        FvScope scope = fv_scope(x);
        FvImage packed = new_packed(x, shape, layout);
        fv_flow_advance(flow, scope, fv_copy(x, packed, flow->image));
    }
    return flow->image;
}

static FvImage pack_halves(FvFlow *flow, bool is_planar)
{
    fv_flow_defer(flow);
    for (int c = 0; c < flow->pixel.shape.channels; c++)
        flow->pixel.at[c] = fv_half(flow->program, flow->pixel.at[c]);
    return pack(flow, FV_U16, is_planar);
}

static FvImage deliver_samples(FvFlow *flow, FvDelivery delivery)
{
    fv_flow_set_alpha(flow, FV_WANTS_STRAIGHT);
    fv_deliver_colors(flow, delivery);
    if (delivery.type != FV_F32)
        fv_flow_fit(flow, delivery);
    FvImage shape = *fv_flow_shape(flow);
    double white = fv_white(&flow->x->description);
    if (shape.alpha != FV_NO_ALPHA && !delivery.keeps_alpha) {
        fv_flow_defer(flow);
        flow->pixel = fv_flatten(flow->program, flow->pixel);
    } else if (shape.alpha != FV_NO_ALPHA && white != 1) {
        /* Steps have alpha from 0 to 1, and a reply in counts has it in counts. */
        fv_flow_defer(flow);
        FvValue *alpha = &flow->pixel.at[shape.channels - 1];
        *alpha = fv_floor(flow->program, fv_affine(flow->program, *alpha, white, 0.5));
    }
    return delivery.is_half ? pack_halves(flow, delivery.is_planar)
                            : pack(flow, delivery.type, delivery.is_planar);
}

/* Labels, or an int32 file that was only moved, and so still has the digits that float32 lacks. */
static bool holds_int32(const FvFlow *flow)
{
    return !flow->program && flow->image.type == FV_I32 && flow->image.channels == 1;
}

static FvImage deliver_numbers(FvFlow *flow, FvDelivery delivery)
{
    FvImage shape = *fv_flow_shape(flow);
    if (shape.kind != FV_IMAGE_2D)
        flow->x->description.color = NULL;
    if (delivery.is_half && (fv_is_spectrum(shape) || shape.kind == FV_LABELS))
        fv_fail_parameter(flow->x->error, FV_UNUSABLE, "dtype",
                          "float16 cannot hold %s. Leave dtype out.",
                          shape.kind == FV_LABELS ? "labels" : "a spectrum");
    if (fv_is_spectrum(shape))
        return pack(flow, FV_C64, delivery.is_planar);
    if (holds_int32(flow) && shape.kind == FV_IMAGE_2D && delivery.type == FV_F32 &&
        !delivery.is_half)
        shape.kind = flow->image.kind = FV_LABELS;
    if (shape.kind == FV_LABELS)
        return pack(flow, FV_I32, delivery.is_planar);
    if (delivery.type == FV_F32)
        fv_check_digits(flow->x);
    return deliver_samples(flow, delivery);
}

/* A 16-bit TIFF is how other programs take labels. Those of an int32 file may be any quantity, and
 * are fitted where they are too large. */
static bool keeps_label_numbers(FvFlow *flow, FvDelivery delivery)
{
    FvImage shape = flow->image;
    if (delivery.charts || delivery.type != FV_U16 || delivery.shared_range || !holds_int32(flow))
        return false;
    FvRange range = fv_range(flow->x, shape);
    bool fits = range.low >= 0 && range.high <= UINT16_MAX;
    if (shape.kind == FV_LABELS && fv_is_live(flow->x) && !fits)
        fv_fail_parameter(
            flow->x->error, FV_UNUSABLE, "depth",
            "The labels run from %.0f to %.0f, and 16 bits hold 0 to 65535. Ask for depth=32.",
            range.low, range.high);
    return fits || shape.kind == FV_LABELS;
}

static FvImage deliver_label_numbers(FvFlow *flow)
{
    fv_flow_defer(flow);
    flow->pixel = fv_stretch(flow->program, flow->pixel, 0, UINT16_MAX);
    flow->pixel.shape.kind = FV_IMAGE_2D;
    flow->x->description.color = NULL;
    return pack(flow, FV_U16, false);
}

static FvImage deliver_image(FvFlow *flow, FvDelivery delivery)
{
    if (keeps_label_numbers(flow, delivery))
        return deliver_label_numbers(flow);
    fv_drop_spares(flow);
    FvImage shape = *fv_flow_shape(flow);
    if (shape.channels > 4) {
        fv_fail_parameter(flow->x->error, FV_UNUSABLE, "format",
                          "The result has %d channels, and an image holds at most 4. Ask for "
                          "format=npy, or end with the step gray.",
                          shape.channels);
        return shape;
    }
    if (fv_color_count(shape) % 2 == 0) {
        fv_fail_parameter(flow->x->error, FV_UNUSABLE, "has_alpha",
                          "The result has %d channels, and this format would take the last for "
                          "alpha. If it is, add has_alpha=true to the query. If it is data, ask "
                          "for format=tiff or npy.",
                          shape.channels);
        return shape;
    }
    if (shape.kind == FV_LABELS)
        fv_draw_labels(flow);
    else if (fv_is_spectrum(shape))
        fv_draw_spectrum(flow);
    else if (shape.kind == FV_KERNEL)
        fv_draw_kernel(flow);
    if (shape.kind != FV_IMAGE_2D)
        flow->x->description.color = NULL;
    if (shape.kind == FV_LABELS || shape.kind == FV_KERNEL || fv_is_spectrum(shape))
        fv_describe_image(&flow->x->description);

    fv_flow_shape(flow)->kind = FV_IMAGE_2D;
    if (shape.kind == FV_KERNEL)
        delivery.type = delivery.kernel_type;
    return deliver_samples(flow, delivery);
}

static FvImage deliver_chart(FvFlow *flow)
{
    fv_flow_settle(flow);
    FvScope scope = fv_scope(flow->x);
    FvImage signal = fv_as_signal(flow->x, flow->image);
    FvChart chart = {FV_CHART_WIDTH, FV_CHART_HEIGHT, 0};
    fv_flow_advance(flow, scope, fv_chart(flow->x, signal, chart));
    flow->x->description = (FvDescription){0};
    return flow->image;
}

static FvImage deliver_sound(FvFlow *flow)
{
    FvExec *x = flow->x;
    fv_flow_set_scale(flow, FV_WANTS_UNIT);
    FvImage shape = *fv_flow_shape(flow);
    if (shape.kind != FV_SIGNAL || x->description.bins.length)
        fv_fail_parameter(x->error, FV_UNUSABLE, "format",
                          "Sound is a real signal in time, and this result is not one. Ask for "
                          "format=npy, or png to see it. An (N, C) array is a signal with ?rate=.");
    else if (!fv_is_sound(shape, &x->description))
        fv_fail_parameter(x->error, FV_UNUSABLE, "rate",
                          "A sound file needs a rate from 1 to 2147483647 samples a second. Add "
                          "it to the query, as in ?rate=48000.");
    return fv_failed(x->error) ? shape : pack(flow, FV_F32, false);
}

FvImage fv_flow_deliver(FvFlow *flow, FvDelivery delivery)
{
    flow->x->scaling = (FvScaling){0};
    flow->stacking = delivery.stacking;
    fv_flow_set_scale(flow, FV_WANTS_COUNTS);
    FvImage shape = *fv_flow_shape(flow);
    if (fv_failed(flow->x->error))
        return shape;
    if (delivery.form == FV_DELIVER_SOUND)
        return deliver_sound(flow);
    /* Unsigned columns get PNG by default, which must hold their samples. */
    const FvDescription *description = &flow->x->description;
    bool has_columns = description->has_columns && fv_has_columns(flow->x, shape);
    if (delivery.charts && ((has_columns && !description->full_scale) || fv_needs_chart(shape)))
        return deliver_chart(flow);
    if (delivery.form == FV_DELIVER_IMAGE)
        return deliver_image(flow, delivery);
    if (delivery.form == FV_DELIVER_NUMBERS || fv_is_signal_or_its_spectrum(shape))
        return deliver_numbers(flow, delivery);
    if (has_columns) { /* findings come with a signal's values */
        FvImage rows = deliver_numbers(flow, delivery);
        rows.kind = FV_SIGNAL;
        return rows;
    }
    fv_flow_advance(flow, flow->program ? flow->scope : fv_scope(flow->x), (FvImage){0});
    return fv_planar(shape, NULL);
}
